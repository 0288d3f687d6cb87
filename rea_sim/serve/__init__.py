"""The adapters that put episodes on a wire: MCP, AgentEnv, the episode API and the HTTP mirror."""
