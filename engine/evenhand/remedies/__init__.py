"""From a finding to action: drivers, reasons, cut-offs, alternatives and comparisons."""
