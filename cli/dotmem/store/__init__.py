"""The .memory repository: where it is, git, locks, history and merging."""
