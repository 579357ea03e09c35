"""Gaps in amounts: raw, after the controls and within strata."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.analyses.amounts.findings import amount_findings, amounts_not_assessed
from evenhand.analyses.amounts.settings import PREDICTION, USUAL_TOLERANCE, AmountSettings
from evenhand.analyses.amounts.spread import deviation_of, deviation_within, resistant_deviation
from evenhand.analyses.amounts.strata import AmountStratifier
from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis
from evenhand.analyses.controls.adjusting import Adjusted, adjust, adjust_for_both
from evenhand.analyses.controls.analysis import model_inputs_obstacle
from evenhand.analyses.controls.columns import Control, Quantity, read_amount
from evenhand.analyses.controls.factors import (
    Compared,
    check_factors,
    compared_groupings,
    controls_of,
    family_size,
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

# A value stands for "no amount" where this share of the declined have it, and they are this many.
_NEARLY_ALL = 0.9
_FEWEST_PLACEHOLDERS = 5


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


def _placeholder(
    context: AuditContext, settings: AmountSettings, quantity: Quantity
) -> float | None:
    """The one value that nearly all the declined have in place of an amount, if there is one."""
    approved = context.decisions.approved
    is_score = _is_prediction(context, settings) or settings.column == context.definition.score
    if approved is None or is_score:
        return None
    declined = quantity.numbers[quantity.known & ~approved]
    granted = quantity.numbers[quantity.known & approved]
    if len(declined) < _FEWEST_PLACEHOLDERS or len(granted) == 0:
        return None
    value = float(np.median(declined))
    # A flat fee that most of the approved pay too is a real amount.
    is_usual = (granted == value).mean() > 0.5
    return value if (declined == value).mean() >= _NEARLY_ALL and not is_usual else None


def _tolerances(
    context: AuditContext, quantity: Quantity, weights: Floats, deviation: float
) -> tuple[float, float | None]:
    """The default tolerance, and the one within strata where there are any."""
    rows = quantity.known & ~quantity.is_far
    if groupings := compared_groupings(context):
        rows &= np.any([compared.known for compared in groupings], axis=0)
    spread = min(deviation, resistant_deviation(quantity.numbers[rows], weights[rows]))
    strata = strata_of(context)
    within = 0 if strata is None else deviation_within(quantity.numbers, weights, rows, strata)
    return USUAL_TOLERANCE * spread, USUAL_TOLERANCE * min(spread, within) if within else None


def _read(
    context: AuditContext, settings: AmountSettings, quantity: Quantity
) -> tuple[Amount, Quantity]:
    """Describe an amount, and give the numbers of it that are compared."""
    placeholder = _placeholder(context, settings, quantity)
    if placeholder is None:
        return _described(context, settings, quantity), quantity
    granted = quantity.without(~np.asarray(context.decisions.approved))
    update = {
        "placeholder": placeholder,
        "placeholder_rows": int((quantity.known & ~granted.known).sum()),
        "missing_rows": int((~quantity.known).sum()),
    }
    return _described(context, settings, granted).model_copy(update=update), granted


def _described(context: AuditContext, settings: AmountSettings, quantity: Quantity) -> Amount:
    known = quantity.known
    numbers = quantity.numbers[known]
    population = context.population
    weights = np.ones(population.size) if population.weights is None else population.weights
    deviation = deviation_of(numbers, weights[known])
    tolerance, within_tolerance = settings.tolerance, None
    if tolerance is None:
        tolerance, within_tolerance = _tolerances(context, quantity, weights, deviation)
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
        tolerance=tolerance,
        within_tolerance=within_tolerance,
        far_values=quantity.far_values,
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


def _raw_without_far(compared: Compared, quantity: Quantity, amount: Amount) -> Iterator[Disparity]:
    """The raw gaps again without far values, for the groups whose gaps rest on any."""
    if amount.far_values is None:
        return
    with_far = set(compared.grouping.codes[quantity.is_far].tolist())
    again = _raw_gaps(compared, quantity.without(quantity.is_far), amount)
    for group, gap in zip(compared.others, again, strict=True):
        if with_far & {group, compared.reference}:
            yield gap


def _fits(
    context: AuditContext, compared: Compared, quantity: Quantity, amount: Amount
) -> list[Adjusted]:
    """The fits on the controls, on the strata and on both."""
    fits = []
    if controls := controls_of(context):
        fits.append(_fit(context, compared, quantity, amount, controls, "controls"))
    strata = strata_of(context)
    if strata is None:
        return fits
    pooled = _fit(context, compared, quantity, amount, (strata,), "within")
    family = family_size(compared_groupings(context)) * len(context.definition.amounts)
    stratifier = AmountStratifier(compared, strata, amount, family)
    gaps = stratifier.with_strata(pooled.disparities, quantity)
    again = stratifier.with_strata(pooled.without_far, quantity.without(quantity.is_far))
    fits.append(replace(pooled, disparities=gaps, without_far=again))
    others = [control for control in controls if control.name != quantity.name]
    apart = [gap for fit in fits for gap in fit.disparities]
    together = adjust_for_both(compared, quantity, others, strata, apart)
    return fits if together is None else [*fits, together]


def _fit(
    context: AuditContext,
    compared: Compared,
    quantity: Quantity,
    amount: Amount,
    controls: Sequence[Control],
    basis: Basis,
) -> Adjusted:
    """Adjust an amount, which is no control of its own."""
    others = [control for control in controls if control.name != quantity.name]
    obstacle = None
    if amount.is_prediction:
        obstacle = model_inputs_obstacle(context, {control.name for control in others})
    if not others:
        obstacle = Obstacle(cause="fixed", columns=(quantity.name,))
    return adjust(compared, quantity, others, basis, obstacle)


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
    tolerance = amount.tolerance_for(gap.basis)
    if is_significant and harm > tolerance:
        return "flagged", False
    is_clear = amount.worst_of(gap.difference) <= tolerance and not gap.strata_behind
    return "clear" if is_clear else "inconclusive", is_significant and -harm > tolerance


def _leans_against(amounts: dict[str, Amount], gap: Disparity) -> bool:
    return amounts[gap.outcome].is_exceeded_by(gap)


@once_per_audit
def measured_amounts(context: AuditContext) -> AnalysisResults:
    """The amounts with their gaps and fits. The gaps are judged as one family."""
    groupings = compared_groupings(context)
    amounts: dict[str, Amount] = {}
    gaps = []
    without_far: list[Disparity] = []
    adjustments = []
    for settings, column in zip(context.definition.amounts, _quantities(context), strict=True):
        context.executor.progress("Comparing amounts", len(amounts), len(_quantities(context)))
        amount, quantity = _read(context, settings, column)
        amounts[settings.column] = amount
        for compared in groupings:
            found = list(_raw_gaps(compared, quantity, amount))
            without_far += _raw_without_far(compared, quantity, amount)
            for adjusted in _fits(context, compared, quantity, amount):
                found += adjusted.disparities
                without_far += adjusted.without_far
                adjustments.append(adjusted.adjustment)
            gaps += [_standardised(gap, amount) for gap in found]
    judge = partial(_verdict, amounts)
    leans_against = partial(_leans_against, amounts)
    return AnalysisResults(
        amounts=tuple(amounts.values()),
        disparities=tuple(judged(gaps, without_far, groupings, judge, leans_against)),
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
