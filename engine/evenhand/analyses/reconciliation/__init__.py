"""Recorded decisions or scores, held against the model that should have made them."""
