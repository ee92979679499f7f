"""Files that are copied out to run in the project's own Python, 3.8 or later. We never import them."""
