"""Finding notes and presenting them: search, staleness and the context for a new session."""
