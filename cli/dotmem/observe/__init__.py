"""Events to notes."""
