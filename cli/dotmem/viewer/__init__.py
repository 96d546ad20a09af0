"""The viewer: memory as web pages on loopback, for as long as `dotmem view` runs."""
