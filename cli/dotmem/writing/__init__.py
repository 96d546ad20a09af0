"""The write transaction: locking, taking in what people changed, committing, and MEMORY.md."""
