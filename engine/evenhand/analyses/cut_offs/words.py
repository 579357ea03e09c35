"""Cut-offs, and what they apply to, in a reviewer's words."""

import numpy as np

from evenhand.analyses.cut_offs.results import CutOffCurves
from evenhand.result import Audit, definition_of, words_of

# As saved audits name them.
_QUANTITIES = {
    "the probability of a bad outcome": "the probability of an unfavourable outcome",
    "the probability of a good outcome": "the probability of a favourable outcome",
}


def cut_off_text(threshold: float, digits: int = 4) -> str:
    """A cut-off to so many digits, or in full if it is large: 40,500 and not 4.05e+04."""
    if abs(threshold) >= 1000:
        return f"{threshold:,.{max(digits, 10)}g}"
    return np.format_float_positional(threshold, digits, fractional=False, trim="-")


def rule_in_words(audit: Audit, curves: CutOffCurves) -> str:
    """How a cut-off decides, up to the place of its number: `declined when ... is above`."""
    words = words_of(audit)
    quantity = _QUANTITIES.get(curves.quantity, curves.quantity)
    if definition_of(audit).score:
        quantity = words.column(curves.quantity)
    if curves.key == "decline_above":
        return f"{words.terms.declined} when {quantity} is above"
    return f"{words.terms.approved} when {quantity} is at least"
