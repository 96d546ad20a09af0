"""Each agent's hook payloads to one Event type, and the spool that holds events until they are written up."""
