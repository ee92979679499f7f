"""`mcp` and `export`."""
