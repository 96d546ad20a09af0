"""Aging and reflection."""
