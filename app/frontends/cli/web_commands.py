"""`web` and `serve`."""
