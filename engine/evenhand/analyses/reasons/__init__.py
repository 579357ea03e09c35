"""The principal reasons for each decline."""
