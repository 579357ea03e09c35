"""What is audited: the rows, their groups, the model and its decisions."""
