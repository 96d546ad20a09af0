"""The gate that all text passes before it reaches a model, a note, a commit, a log or the cache."""
