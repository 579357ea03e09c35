"""What every search over rows shares: the space of changes, and the goals."""
