"""The features that carry a group's gap."""
