"""Approvals, cost and impact ratios at other cut-offs."""
