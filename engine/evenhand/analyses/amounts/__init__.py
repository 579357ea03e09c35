"""Gaps in rates, premiums, limits and salaries."""
