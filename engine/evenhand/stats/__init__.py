"""Estimates, their intervals and their tests."""
