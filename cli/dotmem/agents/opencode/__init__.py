"""OpenCode: what its plugin sends, and its set-up."""
