"""One package for each analysis, all in the same shape."""
