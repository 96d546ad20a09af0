"""Gemini CLI: its hook payloads and its set-up."""
