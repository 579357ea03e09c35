"""One grouping's gaps in one outcome, adjusted by a regression."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.analyses.controls.columns import Categories, Control, Quantity
from evenhand.analyses.controls.design import NoFitError, Selection, Term, build_design
from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.fitting import Fit, mean_difference
from evenhand.analyses.controls.fixing import require_more_than_slips, require_no_rule, spaced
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


@dataclass(frozen=True)
class Adjusted:
    adjustment: Adjustment
    disparities: tuple[Disparity, ...]
    used: Bools
    # Each column of the fit, with its coefficient. Empty where there is no fit.
    effects: tuple[tuple[Term, float], ...] = ()
    # The same gaps without the rows that have far values. Empty where the fit has none.
    without_far: tuple[Disparity, ...] = ()


def adjust(
    compared: Compared,
    outcome: Quantity,
    controls: Sequence[Control],
    basis: Basis,
    obstacle: Obstacle | None = None,
) -> Adjusted:
    """Regress an outcome on the groups and the controls, unless there is an `obstacle`.

    A few far values can decide a slope, so where there are any it is done again without them.
    """
    adjusted = _adjust(compared, outcome, controls, basis, obstacle)
    quantities = [control for control in controls if isinstance(control, Quantity)]
    is_far = np.any([one.is_far for one in (outcome, *quantities)], axis=0)
    if obstacle is not None or not (is_far & adjusted.used).any():
        return adjusted
    again = _adjust(compared, outcome.without(is_far), controls, basis, None)
    far_values = tuple(filter(None, (quantity.far_values for quantity in quantities)))
    adjustment = adjusted.adjustment.model_copy(update={"far_values": far_values})
    return replace(adjusted, adjustment=adjustment, without_far=again.disparities)


def adjust_for_both(
    compared: Compared,
    outcome: Quantity,
    controls: Sequence[Control],
    strata: Categories | None,
    apart: Sequence[Disparity],
) -> Adjusted | None:
    """Fit the controls and the strata together, for the groups that have both figures `apart`.

    None where there is no such group, or where the strata are among the controls already.
    """
    if strata is None or not controls:
        return None
    if any(isinstance(one, Categories) and one.name == strata.name for one in controls):
        return None
    measured = [gap for gap in apart if gap.grouping == compared.grouping.name and gap.difference]
    groups = {gap.group for gap in measured if gap.basis == "controls"}
    groups &= {gap.group for gap in measured if gap.basis == "within"}
    if not groups:
        return None
    others = [control for control in controls if control.name != strata.name]
    adjusted = adjust(compared, outcome, [*others, strata], "both")
    gaps = tuple(gap for gap in adjusted.disparities if gap.group in groups)
    return replace(adjusted, disparities=gaps)


def _adjust(
    compared: Compared,
    outcome: Quantity,
    controls: Sequence[Control],
    basis: Basis,
    obstacle: Obstacle | None,
) -> Adjusted:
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
        require_no_rule(controls, outcome.numbers, selection.used)
        eligible = compared.known & outcome.known
        require_more_than_slips(controls, outcome.numbers, eligible, selection.used)
        selection.drop_separated(compared, outcome.numbers, controls)
        if compared.reference in selection.separated:
            raise NoFitError("separated_reference")
        if not (selection.used & reference).any():
            raise NoFitError("fixed", [one.column for one in selection.left_out if one.column])
    used = selection.used
    design = build_design(compared, controls, used)
    return Fit.of(design, outcome.numbers[used], compared.weights[used], is_logit)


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
    sides = [spaced(np.flatnonzero(side)) for side in (own, other)]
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
