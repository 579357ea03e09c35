"""Which of the model's inputs stand for a protected attribute."""
