"""Gathering the findings into the few matters that a reviewer reads first."""
