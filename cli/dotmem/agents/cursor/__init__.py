"""Cursor. This follows its documentation, and has not been tried with the editor itself."""
