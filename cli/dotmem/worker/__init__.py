"""The background process that hooks start: it writes up waiting events, does the upkeep that is due, and exits."""
