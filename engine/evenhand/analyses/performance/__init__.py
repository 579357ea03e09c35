"""How well the model predicts what really happened."""
