"""Finding notes and presenting them: the catalog, search, staleness, injected context and MEMORY.md."""
