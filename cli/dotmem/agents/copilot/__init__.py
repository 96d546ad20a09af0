"""GitHub Copilot: its CLI, and VS Code, which runs the same hooks."""
