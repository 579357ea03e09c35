"""The smallest change that would alter each decision, and the scores built on it."""
