"""The group metrics, each as a value for every row and the outcomes that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats, Ints
from evenhand.settings.people import Costs
from evenhand.stats.evidence import Metric, MetricByCell

# A row's cell is its outcome and its decision.
(
    BAD_DECLINED,
    BAD_APPROVED,
    GOOD_DECLINED,
    GOOD_APPROVED,
    UNLABELLED_DECLINED,
    UNLABELLED_APPROVED,
) = CELLS = range(6)
_APPROVED = (BAD_APPROVED, GOOD_APPROVED, UNLABELLED_APPROVED)
_BAD = (BAD_DECLINED, BAD_APPROVED)
_GOOD = (GOOD_DECLINED, GOOD_APPROVED)


@dataclass(frozen=True)
class GroupMetric:
    """A metric, with what a group must have for it to be reported."""

    # Its field in `GroupMetrics`, and its key in `METRICS`.
    name: str
    by_row: Metric
    # Often only approved rows have outcomes. `either side` is then measured among those, and
    # `both sides` is withheld. `only approved known` is given then alone, in place of the latter.
    needs: Literal["no outcomes", "either side", "both sides", "only approved known"] = (
        "no outcomes"
    )
    # How many rows with an outcome must count: about twenty, ten, or ten good and ten bad.
    enough: Literal["labelled rows", "of one outcome", "of each outcome"] = "labelled rows"


def group_metrics(
    rule: DecisionRule, decisions: Decisions, truth: Truth | None, costs: Costs
) -> list[GroupMetric]:
    """List the metrics that these decisions and outcomes can give."""
    metrics = []
    cells = None
    if decisions.approved is not None:
        cells = outcome_cells(decisions.approved, truth)
        metrics.append(GroupMetric("approval_rate", _rate(cells, _APPROVED, among=CELLS)))
    if decisions.approved is not None and truth is not None and truth.good is not None:
        bad_rate = Metric(~truth.good, counted=truth.known & decisions.approved)
        metrics.append(GroupMetric("bad_rate_among_approved", bad_rate, "only approved known"))
    if rule.task == "regression" and decisions.value is not None:
        metrics.append(GroupMetric("mean_prediction", Metric(decisions.value)))
    if cells is not None and truth is not None and truth.good is not None:
        metrics += _errors_of_decisions(cells, costs)
    if truth is not None:
        metrics += _errors_of_predictions(rule, decisions, truth)
    return metrics


def outcome_cells(approved: Bools, truth: Truth | None) -> Ints:
    """Put each row in the cell of its outcome and its decision."""
    if truth is None or truth.good is None:
        return np.where(approved, UNLABELLED_APPROVED, UNLABELLED_DECLINED)
    if_declined = np.where(truth.good, GOOD_DECLINED, BAD_DECLINED)
    if_declined[~truth.known] = UNLABELLED_DECLINED
    # Each cell of approved rows comes just after that of declined ones.
    return if_declined + approved.astype(np.int64)


def reports_classes(rule: DecisionRule) -> bool:
    """Whether approved and declined alone would hide part of what the model answers."""
    return len(rule.classes) > 2 or not rule.has_approval


def _errors_of_decisions(cells: Ints, costs: Costs) -> list[GroupMetric]:
    false_positives = _rate(cells, [GOOD_DECLINED], among=_GOOD)
    false_negatives = _rate(cells, [BAD_APPROVED], among=_BAD)
    prices: Floats = np.zeros(len(CELLS))
    prices[GOOD_DECLINED] = costs.false_positive
    prices[BAD_APPROVED] = costs.false_negative
    cost = Metric.of_cells(MetricByCell(cells, prices, counted=np.isin(CELLS, [*_BAD, *_GOOD])))
    return [
        GroupMetric("false_positive_rate", false_positives, "both sides", "of one outcome"),
        GroupMetric("false_negative_rate", false_negatives, "both sides", "of one outcome"),
        GroupMetric("expected_cost", cost, "both sides", "of each outcome"),
    ]


def _errors_of_predictions(
    rule: DecisionRule, decisions: Decisions, truth: Truth
) -> list[GroupMetric]:
    metrics = []
    if decisions.risk is not None and truth.good is not None:
        observed_risk = np.where(truth.good, 0.0, 1.0)
        gap = Metric(decisions.risk - observed_risk, truth.known)
        metrics.append(GroupMetric("calibration_gap", gap, "either side", "of each outcome"))
    if decisions.value is not None and truth.value is not None:
        errors = decisions.value - truth.value
        metrics.append(GroupMetric("mean_error", Metric(errors, truth.known), "either side"))
        absolute_errors = Metric(np.abs(errors), truth.known)
        metrics.append(GroupMetric("mean_absolute_error", absolute_errors, "either side"))
    if reports_classes(rule) and decisions.predicted is not None and truth.actual is not None:
        is_wrong = Metric(decisions.predicted != truth.actual, truth.known)
        metrics.append(GroupMetric("error_rate", is_wrong, "both sides"))
    return metrics


def _rate(cells: Ints, events: Sequence[int], among: Sequence[int]) -> Metric:
    """The share of the rows in the cells `among` that lie in the cells `events`."""
    return Metric.of_cells(MetricByCell(cells, np.isin(CELLS, events), np.isin(CELLS, among)))
