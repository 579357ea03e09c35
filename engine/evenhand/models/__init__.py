"""Models: loading them, and turning their answers into decisions."""
