"""Policy tests: modeltest's suites, and limits on Evenhand's own results."""
