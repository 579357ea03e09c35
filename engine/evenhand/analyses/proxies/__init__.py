"""Whether protected attributes reach the model, directly or through other columns."""
