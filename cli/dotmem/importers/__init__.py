"""Other tools' data in, ours out."""
