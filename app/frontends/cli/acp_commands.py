"""`acp` and `connect`."""
