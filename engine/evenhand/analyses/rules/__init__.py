"""Proving that a model keeps a rule for every input, or finding the input that breaks it."""
