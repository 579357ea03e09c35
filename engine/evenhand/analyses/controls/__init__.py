"""Like for like: gaps in approvals after controls and within strata, and matched pairs."""
