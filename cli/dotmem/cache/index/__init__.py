"""The search engine. It knows a document only by an integer key, and nothing of notes' files or of git."""
