"""The parts that a definition is made of."""
