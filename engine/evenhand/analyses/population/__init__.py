"""Who is in the data, and how complete it is."""
