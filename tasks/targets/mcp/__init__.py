"""An MCP server as the target of proposals. Only `client` imports the SDK, which is an extra."""
