"""Gaps in amounts: raw, after the controls and within strata."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from evenhand.analyses.amounts.findings import amount_findings, amounts_not_assessed
from evenhand.analyses.amounts.settings import PREDICTION, USUAL_TOLERANCE, AmountSettings
from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis
from evenhand.analyses.controls.adjusting import Adjusted, adjust
from evenhand.analyses.controls.analysis import model_inputs_obstacle
from evenhand.analyses.controls.columns import Control, Quantity, read_amount
from evenhand.analyses.controls.factors import (
    Compared,
    check_factors,
    compared_groupings,
    controls_of,
    strata_of,
)
from evenhand.analyses.controls.fitting import Spread, log_ratio_of_means, mean_difference
from evenhand.analyses.controls.judging import judged
from evenhand.analyses.controls.results import (
    APPROVAL,
    Amount,
    Basis,
    Disparity,
    GroupAmount,
    Obstacle,
)
from evenhand.analyses.groups.results import Verdict
from evenhand.analyses.stored import AnalysisResults
from evenhand.data.table import require_columns
from evenhand.errors import refusal_at
from evenhand.records import Bools, Estimate, Floats
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Mean
from evenhand.stats.weighted import effective_size


def _is_prediction(context: AuditContext, settings: AmountSettings) -> bool:
    return settings.column == PREDICTION and PREDICTION not in context.subject.frame


@once_per_audit
def _quantities(context: AuditContext) -> tuple[Quantity, ...]:
    """The numbers of each of the definition's amounts."""
    frame = context.subject.frame
    quantities = []
    for settings in context.definition.amounts:
        name = settings.column
        if name == APPROVAL:
            problem = f"results keep the name '{APPROVAL}' for decisions. Rename that column."
            raise refusal_at(("amounts",), problem)
        if not _is_prediction(context, settings):
            require_columns(frame, [name], ("amounts",))
            quantities.append(read_amount(frame[name], context.definition.read))
        elif context.subject.decisions.value is None:
            problem = f"'{PREDICTION}' stands for a predicted number, and this audit has none."
            raise refusal_at(("amounts",), problem)
        else:
            quantities.append(Quantity(name, np.asarray(context.decisions.value, dtype=float)))
    return tuple(quantities)


def _check(context: AuditContext) -> None:
    check_factors(context)
    _quantities(context)


def _described(context: AuditContext, settings: AmountSettings, quantity: Quantity) -> Amount:
    known = quantity.known
    numbers = quantity.numbers[known]
    weights = context.population.weights
    variance = np.cov(numbers, ddof=0, aweights=None if weights is None else weights[known])
    deviation = math.sqrt(variance) if np.ptp(numbers) > 0 else 0
    approved = context.decisions.approved
    is_prediction = _is_prediction(context, settings)
    truth = context.subject.truth
    actual = None
    is_predicted = is_prediction or settings.column == context.definition.score
    if is_predicted and truth is not None and truth.value is not None:
        actual = np.where(truth.known, truth.value, np.nan)
    groups = [
        _group_amount(compared, group, quantity, actual)
        for compared in compared_groupings(context)
        for group in sorted([compared.reference, *compared.others])
    ]
    return Amount(
        column=settings.column,
        is_prediction=is_prediction,
        better=settings.better,
        tolerance=USUAL_TOLERANCE * deviation if settings.tolerance is None else settings.tolerance,
        deviation=deviation,
        rows=len(numbers),
        declined_rows=0 if approved is None else int((known & ~approved).sum()),
        missing_rows=int((~known).sum()),
        words=quantity.words,
        groups=tuple(groups),
    )


def _group_amount(
    compared: Compared, group: int, quantity: Quantity, actual: Floats | None
) -> GroupAmount:
    rows = compared.members(group) & quantity.known
    mean = None
    actual_over_expected = None
    if compared.has_enough(group, rows):
        mean = _with_error(_mean(quantity, rows, compared))
    if actual is not None and compared.has_enough(group, rows & ~np.isnan(actual)):
        labelled = rows & ~np.isnan(actual)
        weights = compared.weights[labelled]
        actual_over_expected = _ratio_of_totals(
            actual[labelled], quantity.numbers[labelled], weights
        )
    return GroupAmount(
        grouping=compared.grouping.name,
        group=compared.grouping.labels[group],
        rows=int(rows.sum()),
        mean=mean,
        actual_over_expected=actual_over_expected,
    )


def _mean(quantity: Quantity, rows: Bools, compared: Compared) -> Mean:
    return Mean(quantity.numbers[rows], compared.weights[rows])


def _with_error(mean: Mean) -> Estimate:
    error = mean.deviation / math.sqrt(mean.effective_rows)
    return Spread(mean.value, error, mean.effective_rows - 1).estimate("t")


def _ratio_of_totals(actual: Floats, expected: Floats, weights: Floats) -> Estimate | None:
    total = float(weights @ expected)
    if total <= 0:
        return None
    ratio = float(weights @ actual) / total
    rows = effective_size(weights)
    error = float(np.linalg.norm(weights * (actual - ratio * expected))) / total
    return Spread(ratio, error * math.sqrt(rows / (rows - 1)), rows - 1).estimate("t")


def _raw_gaps(compared: Compared, quantity: Quantity, amount: Amount) -> Iterator[Disparity]:
    known = quantity.known
    for group in compared.others:
        gap = compared.disparity(group, quantity.name, "raw", known, known)
        if gap.obstacle is None and amount.deviation == 0:
            gap = gap.model_copy(update={"obstacle": Obstacle(cause="no_variation")})
        if gap.obstacle is not None:
            yield gap
            continue
        own = _mean(quantity, known & compared.members(group), compared)
        other = _mean(quantity, known & compared.members(compared.reference), compared)
        log_ratio = log_ratio_of_means(own, other)
        update = {
            "difference": mean_difference(own, other).estimate("welch"),
            "ratio": log_ratio and log_ratio.exponential("welch"),
            "p_value": p_value(own, other),
        }
        yield gap.model_copy(update=update)


def _fits(
    context: AuditContext, compared: Compared, quantity: Quantity, amount: Amount
) -> Iterator[Adjusted]:
    """The fit on the controls and the fit on the strata. An amount is no control of its own."""
    strata = strata_of(context)
    factors: dict[Basis, tuple[Control, ...]] = {
        "controls": controls_of(context),
        "within": () if strata is None else (strata,),
    }
    for basis, controls in factors.items():
        others = [control for control in controls if control.name != quantity.name]
        obstacle = None
        if amount.is_prediction:
            obstacle = model_inputs_obstacle(context, {control.name for control in others})
        if controls and not others:
            obstacle = Obstacle(cause="fixed", columns=(quantity.name,))
        if controls:
            yield adjust(compared, quantity, others, basis, obstacle)


def _standardised(gap: Disparity, amount: Amount) -> Disparity:
    difference = gap.difference
    if difference is None:
        return gap
    scaled = {end: getattr(difference, end) / amount.deviation for end in ("value", "low", "high")}
    return gap.model_copy(update={"standardised": difference.model_copy(update=scaled)})


def _verdict(
    amounts: dict[str, Amount], gap: Disparity, is_significant: bool
) -> tuple[Verdict, bool]:
    """Flag an adverse gap past the tolerance. One is clear if its whole interval is short of it."""
    amount = amounts[gap.outcome]
    assert gap.difference is not None
    harm = amount.harm_of(gap.difference.value)
    if is_significant and harm > amount.tolerance:
        return "flagged", False
    is_clear = amount.worst_of(gap.difference) <= amount.tolerance
    return "clear" if is_clear else "inconclusive", is_significant and -harm > amount.tolerance


@once_per_audit
def measured_amounts(context: AuditContext) -> AnalysisResults:
    """The amounts with their gaps and fits. The gaps are judged as one family."""
    groupings = compared_groupings(context)
    amounts: dict[str, Amount] = {}
    gaps = []
    adjustments = []
    for settings, quantity in zip(context.definition.amounts, _quantities(context), strict=True):
        context.executor.progress("Comparing amounts", len(amounts), len(_quantities(context)))
        amount = amounts[settings.column] = _described(context, settings, quantity)
        for compared in groupings:
            found = list(_raw_gaps(compared, quantity, amount))
            for adjusted in _fits(context, compared, quantity, amount):
                found += adjusted.disparities
                adjustments.append(adjusted.adjustment)
            gaps += [_standardised(gap, amount) for gap in found]
    return AnalysisResults(
        amounts=tuple(amounts.values()),
        disparities=tuple(judged(gaps, groupings, partial(_verdict, amounts))),
        adjustments=tuple(adjustments),
    )


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    measured = measured_amounts(context)
    return AnalysisResults(
        amounts=measured.amounts,
        disparities=(*earlier.disparities, *measured.disparities),
        adjustments=(*earlier.adjustments, *measured.adjustments),
    )


AMOUNTS = Analysis(
    name="amounts",
    title="The gaps in amounts",
    run=_run,
    findings=amount_findings,
    not_assessed=amounts_not_assessed,
    after=("controls",),
    applies=lambda context: bool(context.definition.amounts),
    check=_check,
)
