"""Telling when controls or strata fix the decision, or do so but for a few slips."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from evenhand.analyses.controls.columns import Control, Quantity
from evenhand.analyses.controls.design import NoFitError
from evenhand.records import Bools, Floats, Ints

_SAMPLED_ROWS = 10_000
# A rule has at most this many cases, each borne out by this many rows of the rarer decision.
_MOST_CASES = 32
_ROWS_PER_CASE = 15
# With more cases, a rule could follow chance closely enough to seem to have only slips.
_MOST_CASES_WITH_SLIPS = 4
# Slips are few up to this share of the rarer decision.
_FEW_OF_RARER = 0.05
# Where one decision is rare, they are also few within both of these shares.
_FEW_OF_ALL = 0.005
_MOST_OF_RARER = 0.25


def spaced(rows: Ints) -> Ints:
    """All the rows, or an evenly spaced sample of many."""
    return rows[:: math.ceil(len(rows) / _SAMPLED_ROWS)]


def require_no_rule(controls: Sequence[Control], approved: Floats, used: Bools) -> None:
    """Refuse decisions that a few thresholds on the controls reproduce.

    A logit cannot follow such a rule, and would put what it misses down to the groups.
    """
    slips, names = _best_rule(controls, approved, spaced(np.flatnonzero(used)), _MOST_CASES)
    if slips == 0:
        raise NoFitError("fixed", names)


def require_more_than_slips(
    controls: Sequence[Control], approved: Floats, eligible: Bools, used: Bools
) -> None:
    """Refuse controls that all but tell the decision, since they would explain any gap away."""
    if names := [one.name for one in controls if all_but_tells(one, approved, eligible)]:
        raise NoFitError("nearly_fixed", names)
    rows = spaced(np.flatnonzero(used))
    slips, names = _best_rule(controls, approved, rows, _MOST_CASES_WITH_SLIPS)
    if _are_few(slips, approved[rows]):
        raise NoFitError("nearly_fixed", names)


def all_but_tells(control: Control, approved: Bools | Floats, rows: Bools) -> bool:
    """Whether a column's values, or the lack of one, tell the decision but for a few slips."""
    decisions = approved[rows]
    cells = _ranks(control, rows)
    sizes = np.bincount(cells)
    approvals = np.bincount(cells, decisions)
    # A value that only one row has tells nothing.
    slips = np.minimum(approvals, sizes - approvals).sum() + (sizes == 1).sum()
    unlike_presence = (control.known[rows] != decisions).sum()
    return _are_few(min(slips, unlike_presence, len(decisions) - unlike_presence), decisions)


def _are_few(slips: float, decisions: Bools | Floats) -> bool:
    rarer = _rarer(decisions)
    allowed = max(_FEW_OF_RARER * rarer, min(_FEW_OF_ALL * len(decisions), _MOST_OF_RARER * rarer))
    return rarer > 0 and bool(slips <= allowed)


def _rarer(decisions: Bools | Floats) -> int:
    approvals = int(decisions.sum())
    return min(approvals, len(decisions) - approvals)


def _ranks(control: Control, rows: Bools | Ints) -> Ints:
    column = control.numbers if isinstance(control, Quantity) else control.codes
    return np.unique(column[rows], return_inverse=True)[1]


def _best_rule(
    controls: Sequence[Control], approved: Floats, rows: Ints, most_cases: int
) -> tuple[float, list[str]]:
    """The rows that a small tree decides wrongly, and the controls that it reads."""
    decisions = approved[rows]
    cases = min(_rarer(decisions) // _ROWS_PER_CASE, most_cases)
    if cases < 2:
        return math.inf, []
    # Ranks, since the tree rounds its inputs to single precision.
    values = np.column_stack([_ranks(control, rows) for control in controls])
    tree = DecisionTreeClassifier(max_leaf_nodes=cases, random_state=0).fit(values, decisions)
    # Cases beyond those that the rule needs are spent on its slips.
    least_share = 0 if tree.score(values, decisions) == 1 else _FEW_OF_RARER
    shares = zip(controls, tree.feature_importances_, strict=True)
    names = [control.name for control, share in shares if share > least_share]
    return float((tree.predict(values) != decisions).sum()), names
