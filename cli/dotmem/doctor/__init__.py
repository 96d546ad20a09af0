"""Self-diagnosis: `checks` runs the checks, and each of the other modules holds a few."""
