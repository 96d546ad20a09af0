"""Whole operations, shared by every front end."""
