"""AgentEnv bundles: an environment that can be built anywhere, and tasks with their verifiers."""
