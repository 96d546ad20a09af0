"""Persistent memory for coding agents, kept as markdown in git."""

__version__ = "0.1.0"
