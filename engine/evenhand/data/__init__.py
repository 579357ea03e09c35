"""Tables: reading them, and describing their columns."""
