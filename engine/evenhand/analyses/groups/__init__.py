"""Who is approved, and how often the model errs, group by group."""
