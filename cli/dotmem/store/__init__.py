"""A store as a git repository: its layout, locks, history, mirror and remote."""
