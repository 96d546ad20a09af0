"""Running as an agent's plugin, where the package is not installed until the first session."""
