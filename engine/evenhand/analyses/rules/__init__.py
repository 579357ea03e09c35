"""Proving that a model keeps a rule for every input, or finding the input that breaks it.

A `Rule` is a rule as written (formulas), read from JSON (rule_files) or typed text (typed).
Binding it to a model's features gives a `BoundRule`, which can test rows (binding, bound_rules).
The verifier then looks for a row that breaks it: in the data, then in the whole domain if the
model has a lowered form (prover), and otherwise at random (falsifier).

Throughout, `index` is a feature's column in the matrix, and an entry is its number there.
"""
