"""Registering dotmem with each agent, and taking that back."""
