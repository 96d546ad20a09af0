"""Relevance: a keyword index, note vectors, and the ranking over both. Knows nothing of files or git."""
