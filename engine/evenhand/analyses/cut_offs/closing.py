"""The nearest cut-off that would close a group's gap, read from the saved curves."""

from dataclasses import dataclass

from evenhand.analyses.cut_offs.results import CutOffCurves, RatioCurve
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of
from evenhand.settings.field_types import exact

# Any gap closes once everyone is approved, so a cut-off that approves more than this is no remedy.
NEARLY_EVERYONE = 0.95
# Nor is one that keeps less than this share of today's approvals.
HARDLY_ANYONE = 0.1


@dataclass(frozen=True)
class ClosingCutOff:
    """A cut-off at which a group's ratio reaches the screen, beside the one in use."""

    cut_off: float
    # Its position in the curves' tuples.
    index: int
    ratio: Estimate
    # The group that the ratio is taken against there.
    reference: str
    # Over all rows.
    approval_rate: float
    approval_rate_now: float
    # The share of the approved with an unfavourable outcome. None where it is unknown.
    bad_rate: float | None
    bad_rate_now: float | None
    # The mean cost for each row with an outcome. None where it is unknown.
    cost: float | None
    cost_now: float | None


def closing_cut_off(audit: Audit, grouping: str, group: str) -> ClosingCutOff | None:
    """Find the nearest of the cut-offs tried at which the group's ratio reaches the screen.

    Returns None if none does short of approving nearly everyone or hardly anyone, and also where
    the curves cannot tell. `was_searched` tells the two apart.
    """
    curves = audit.cut_offs
    curve = _curve_of(audit, grouping, group)
    if curves is None or curve is None or not was_searched(audit, grouping, group):
        return None
    start = _starting_index(audit, curves)
    rate_now = _approval_rate_now(audit, curves)
    screen = _screen(audit)
    closing = {
        index: ratio
        for index, ratio in enumerate(curve.ratios)
        if ratio is not None
        and ratio.value >= screen
        and HARDLY_ANYONE * rate_now <= curves.approval_rates[index] <= NEARLY_EVERYONE
    }
    if not closing:
        return None

    def distance(index: int) -> tuple[float, float]:
        # Rounded, so that two that are equally far tie. Then the one that approves more wins.
        gap = abs(curves.thresholds[index] - curves.thresholds[start])
        return round(gap, 12), -curves.approval_rates[index]

    nearest = min(closing, key=distance)
    is_own = curves.own is not None
    return ClosingCutOff(
        cut_off=curves.thresholds[nearest],
        index=nearest,
        ratio=closing[nearest],
        reference=curve.reference_at(nearest),
        approval_rate=curves.approval_rates[nearest],
        approval_rate_now=rate_now,
        bad_rate=curves.bad_rates[nearest] if curves.bad_rates else None,
        bad_rate_now=curves.bad_rates[start] if curves.bad_rates and is_own else None,
        cost=curves.costs[nearest] if curves.costs else None,
        cost_now=curves.costs[start] if curves.costs and is_own else None,
    )


def was_searched(audit: Audit, grouping: str, group: str) -> bool:
    """Whether the curves show this group's gap, and so can say if another cut-off closes it.

    They do not for a group with too few rows, nor for a gap that is in recorded decisions alone.
    """
    curve = _curve_of(audit, grouping, group)
    if audit.cut_offs is None or curve is None or audit.scope.approved is None:
        return False
    ratio_now = curve.ratios[_starting_index(audit, audit.cut_offs)]
    return ratio_now is not None and ratio_now.value < _screen(audit)


def _curve_of(audit: Audit, grouping: str, group: str) -> RatioCurve | None:
    curves = audit.cut_offs.groups if audit.cut_offs else ()
    return next((one for one in curves if (one.grouping, one.group) == (grouping, group)), None)


def _screen(audit: Audit) -> float:
    return float(exact(definition_of(audit).screen))


def _approval_rate_now(audit: Audit, curves: CutOffCurves) -> float:
    if curves.own is None:
        return (audit.scope.approved or 0) / audit.scope.rows
    return curves.approval_rates[curves.thresholds.index(curves.own)]


def _starting_index(audit: Audit, curves: CutOffCurves) -> int:
    """The position of the cut-off in use, or else of the one that approves most nearly as many."""
    if curves.own is not None:
        return curves.thresholds.index(curves.own)
    rate_now = _approval_rate_now(audit, curves)
    gaps = [abs(rate - rate_now) for rate in curves.approval_rates]
    return gaps.index(min(gaps))
