"""The search index: a lexical layer in SQLite that is ready at once, and Chroma vectors behind it."""
