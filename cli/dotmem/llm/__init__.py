"""The model back ends and their budget."""
