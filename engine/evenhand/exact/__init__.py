"""A model and its preprocessing restated over the user's own features, for exact reasoning."""
