"""Claude Code: its hook payloads, its set-up and its transcripts."""
