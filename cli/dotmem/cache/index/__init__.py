"""Which notes bear on a text. The engine knows a note only by an integer key, and nothing of files or git."""
