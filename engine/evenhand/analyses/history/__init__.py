"""Each group's ratio over time."""
