"""The dashboard: one file for each page, and shared parts."""
