"""What changed since the last audit, and why."""
