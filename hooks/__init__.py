"""What agents and git run."""
