"""All that runs inside an agent's hook, and the plugin's way of installing itself."""
