"""The write transaction: locking, taking in what people changed, committing, and the generated pages."""
