"""The Note type and its file format."""
