"""Segments where the model is wrong more than its scores admit, or a gap is much wider."""
