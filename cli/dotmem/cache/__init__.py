"""The catalog and the search index. Both can be rebuilt from a store, and only this package holds SQL."""
