"""Results put into sentences."""
