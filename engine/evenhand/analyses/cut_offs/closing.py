"""The nearest cut-off that would close a group's gap, as a saved audit has it."""

from evenhand.analyses.cut_offs.results import ClosingCutOff, RatioCurve
from evenhand.result import Audit


def closing_cut_off(audit: Audit, grouping: str, group: str) -> ClosingCutOff | None:
    """Return the nearest cut-off at which the group's ratio reaches the screen.

    Returns None if none does short of approving nearly everyone or hardly anyone, and also where
    none was looked for. `was_searched` tells the two apart.
    """
    curve = _curve_of(audit, grouping, group)
    return None if curve is None else curve.closing


def was_searched(audit: Audit, grouping: str, group: str) -> bool:
    """Whether a cut-off to close this group's gap was looked for.

    None is for a group with too few rows, for a gap that is in recorded decisions alone, or in an
    audit of an earlier release.
    """
    curve = _curve_of(audit, grouping, group)
    return curve is not None and curve.was_searched


def _curve_of(audit: Audit, grouping: str, group: str) -> RatioCurve | None:
    curves = audit.cut_offs.groups if audit.cut_offs else ()
    return next((one for one in curves if (one.grouping, one.group) == (grouping, group)), None)
