"""One grouping's gaps in one outcome, adjusted by a regression."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from evenhand.analyses.controls.columns import Categories, Control, Quantity
from evenhand.analyses.controls.design import NoFitError, Selection, Term, build_design
from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.fitting import Fit, mean_difference
from evenhand.analyses.controls.rates import evidence_among, rate_difference
from evenhand.analyses.controls.results import (
    APPROVAL,
    Adjustment,
    Basis,
    Coefficient,
    ControlProxy,
    Disparity,
    Obstacle,
)
from evenhand.analyses.proxies.results import NOTABLE_AUROC
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats.auroc import binary_auroc
from evenhand.stats.evidence import Mean
from evenhand.stats.intervals import Z

_SAMPLED_ROWS = 10_000
# A rule has at most this many cases, each borne out by this many rows of the rarer decision.
_MOST_CASES = 32
_ROWS_PER_CASE = 15


@dataclass(frozen=True)
class Adjusted:
    adjustment: Adjustment
    disparities: tuple[Disparity, ...]
    used: Bools
    # Each column of the fit, with its coefficient. Empty where there is no fit.
    effects: tuple[tuple[Term, float], ...] = ()


def adjust(
    compared: Compared,
    outcome: Quantity,
    controls: Sequence[Control],
    basis: Basis,
    obstacle: Obstacle | None = None,
) -> Adjusted:
    """Regress an outcome on the groups and the controls, unless there is an `obstacle`."""
    selection = Selection(compared, outcome, controls)
    fit = None
    try:
        if obstacle is None:
            fit = _fit(compared, outcome, controls, selection)
    except NoFitError as error:
        obstacle = error.obstacle
    used = selection.used
    disparities = []
    for group in compared.others:
        gap = compared.disparity(group, outcome.name, basis, outcome.known, used)
        own_obstacle = _obstacle_of(group, compared, selection, obstacle) or gap.obstacle
        if fit is not None and own_obstacle is None and group in fit.design.confounded:
            own_obstacle = Obstacle(cause="collinear", columns=fit.design.confounded[group])
        update: dict[str, Any] = {"obstacle": own_obstacle}
        if fit is not None and own_obstacle is None:
            sides = (used & compared.members(group), used & compared.members(compared.reference))
            update = _figures(fit, fit.design.group_columns[group])
            update["unadjusted"] = _unadjusted(outcome, sides, compared)
            if basis == "controls":
                update["proxies"] = tuple(_proxies(controls, *sides))
        disparities.append(gap.model_copy(update=update))
    banded = [one for one in controls if isinstance(one, Categories) and one.middles is not None]
    adjustment = Adjustment(
        grouping=compared.grouping.name,
        outcome=outcome.name,
        basis=basis,
        rows=int(used.sum()),
        left_out=tuple(selection.left_out),
        obstacle=obstacle,
        banded=tuple(control.name for control in banded),
    )
    if fit is None:
        return Adjusted(adjustment, tuple(disparities), used)
    fitted = {term.control.name for term in fit.design.terms if term.control}
    update = {"redundant": tuple(one.name for one in controls if one.name not in fitted)}
    if basis == "controls" and any(gap.difference for gap in disparities):
        update["coefficients"] = tuple(_coefficients(fit))
    effects = tuple(zip(fit.design.terms, fit.parameters.tolist(), strict=True))
    return Adjusted(adjustment.model_copy(update=update), tuple(disparities), used, effects)


def _fit(
    compared: Compared, outcome: Quantity, controls: Sequence[Control], selection: Selection
) -> Fit:
    if protected := [control.name for control in controls if control.name in compared.columns]:
        raise NoFitError("is_protected", protected)
    reference = compared.members(compared.reference)
    if not (selection.used & reference).any():
        raise NoFitError("few_reference_rows")
    if np.ptp(outcome.numbers[selection.used]) == 0:
        raise NoFitError("no_variation")
    is_logit = outcome.name == APPROVAL
    if is_logit:
        _require_no_rule(controls, outcome.numbers, np.flatnonzero(selection.used))
        selection.drop_separated(compared, outcome.numbers, controls)
        if compared.reference in selection.separated:
            raise NoFitError("separated_reference")
        if not (selection.used & reference).any():
            raise NoFitError("fixed", [one.column for one in selection.left_out if one.column])
    used = selection.used
    design = build_design(compared, controls, used)
    return Fit.of(design, outcome.numbers[used], compared.weights[used], is_logit)


def _require_no_rule(controls: Sequence[Control], approved: Floats, rows: Ints) -> None:
    """Refuse decisions that a few thresholds on the controls reproduce.

    A logit cannot follow such a rule, and would put what it misses down to the groups.
    """
    rows = _spaced(rows)
    decisions = approved[rows]
    cases = min(int(min(decisions.sum(), (1 - decisions).sum())) // _ROWS_PER_CASE, _MOST_CASES)
    if cases < 2:
        return
    columns = [one.numbers if isinstance(one, Quantity) else one.codes for one in controls]
    # Ranks, since the tree rounds its inputs to single precision.
    ranks = [np.unique(column[rows], return_inverse=True)[1] for column in columns]
    values = np.column_stack(ranks)
    tree = DecisionTreeClassifier(max_leaf_nodes=cases, random_state=0).fit(values, decisions)
    if tree.score(values, decisions) == 1:
        shares = zip(controls, tree.feature_importances_, strict=True)
        raise NoFitError("fixed", [control.name for control, share in shares if share > 0])


def _obstacle_of(
    group: int, compared: Compared, selection: Selection, of_fit: Obstacle | None
) -> Obstacle | None:
    if not compared.is_sufficient[group]:
        return Obstacle(cause="few_rows")
    if group in selection.separated:
        return Obstacle(cause="separated_group")
    return of_fit


def _figures(fit: Fit, column: int) -> dict[str, Any]:
    method = "logit" if fit.is_logit else "least squares"
    coefficient = fit.coefficient(column)
    margins = fit.margins(column)
    return {
        "rows": len(fit.outcome),
        "difference": margins.difference.estimate(method),
        "ratio": margins.log_ratio and margins.log_ratio.exponential(method),
        "odds_ratio": coefficient.exponential(method) if fit.is_logit else None,
        "p_value": coefficient.p_value,
    }


def _unadjusted(outcome: Quantity, sides: tuple[Bools, Bools], compared: Compared) -> Estimate:
    """The raw difference among the rows that the fit uses."""
    if outcome.name != APPROVAL:
        means = (Mean(outcome.numbers[side], compared.weights[side]) for side in sides)
        return mean_difference(*means).estimate("welch")
    weights = compared.weights if compared.is_weighted else None
    rates = (evidence_among(outcome.numbers == 1, side, weights) for side in sides)
    return rate_difference(*(rate.effective_counts for rate in rates))


def _coefficients(fit: Fit) -> Iterator[Coefficient]:
    for column, term in enumerate(fit.design.terms):
        control = term.control
        if control is None:
            continue
        estimate = fit.coefficient(column).estimate("robust", unit=term.deviation)
        if isinstance(control, Quantity):
            yield Coefficient(control=control.name, estimate=estimate, deviation=term.deviation)
        elif term.code is not None and term.base is not None:
            level, against = control.levels[term.code], control.levels[term.base]
            yield Coefficient(control=control.name, level=level, against=against, estimate=estimate)


def _proxies(controls: Sequence[Control], own: Bools, other: Bools) -> Iterator[ControlProxy]:
    """The controls that alone tell the group from the reference, beyond chance."""
    sides = [_spaced(np.flatnonzero(side)) for side in (own, other)]
    rows = np.concatenate(sides)
    is_member = own[rows]
    error = math.sqrt((len(rows) + 1) / (12 * len(sides[0]) * len(sides[1])))
    for control in controls:
        if isinstance(control, Quantity):
            auroc = binary_auroc(is_member, control.numbers[rows])
            auroc = max(auroc, 1 - auroc)
        else:
            auroc = binary_auroc(is_member, _held_out_shares(control.codes[rows], is_member))
        if auroc - Z * error > NOTABLE_AUROC:
            yield ControlProxy(control=control.name, auroc=auroc)


def _held_out_shares(codes: Ints, is_member: Bools) -> Floats:
    """The group's share of each row's category, counted in the other half of the rows."""
    shares = np.empty(len(codes))
    size = codes.max() + 1
    for counted, scored in ((0, 1), (1, 0)):
        members = np.bincount(codes[counted::2], is_member[counted::2], size) + is_member.mean()
        rows = np.bincount(codes[counted::2], minlength=size) + 1
        shares[scored::2] = (members / rows)[codes[scored::2]]
    return shares


def _spaced(rows: Ints) -> Ints:
    """All the rows, or an evenly spaced sample of many."""
    return rows[:: math.ceil(len(rows) / _SAMPLED_ROWS)]
