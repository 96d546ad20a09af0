"""Codex: its hook payloads and its set-up."""
