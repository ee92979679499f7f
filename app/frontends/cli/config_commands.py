"""`init`, `config`, `mcp-config` and `completion`."""
