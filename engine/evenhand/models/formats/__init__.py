"""One module for each way in which a model arrives."""
