"""The one Event type for all agents, helpers that read payloads, and the spool where events wait for the worker."""
