"""What a user can ask for, with one module for each verb."""
