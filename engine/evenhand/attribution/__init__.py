"""Shapley values of the model's score, for drivers, reasons and policy tests."""
