"""One group's metrics with their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand import intervals
from evenhand.data.values import spell
from evenhand.definition import Costs, SmallN
from evenhand.groups.results import GroupMetrics
from evenhand.intervals import RESAMPLES
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import Rule
from evenhand.records import Estimate, Floats, Ints

# The rows of a tally. Its columns are declined and approved.
BAD, GOOD, UNLABELLED = range(3)


@dataclass(frozen=True)
class Tally:
    """A group's rows counted by true outcome and decision. Every rate follows from these."""

    cells: Ints
    rng: np.random.Generator

    @property
    def size(self) -> int:
        return int(self.cells.sum())

    @property
    def approved(self) -> int:
        return int(self.cells[:, 1].sum())

    @property
    def approvals(self) -> tuple[int, int]:
        return self.approved, self.size

    @property
    def false_positives(self) -> tuple[int, int]:
        return int(self.cells[GOOD, 0]), int(self.cells[GOOD].sum())

    @property
    def false_negatives(self) -> tuple[int, int]:
        return int(self.cells[BAD, 1]), int(self.cells[BAD].sum())

    @cached_property
    def resamples(self) -> Ints:
        """Resampling rows changes only the counts, so the counts are drawn directly."""
        draws = self.rng.multinomial(self.size, self.cells.ravel() / self.size, RESAMPLES)
        return draws.reshape(RESAMPLES, 3, 2)

    @property
    def approval_draws(self) -> Floats:
        return np.asarray(self.resamples[:, :, 1].sum(axis=1) / self.size)

    def error_draws(self, outcome: int) -> Floats:
        wrong = self.resamples[:, outcome, 1 - outcome]
        with np.errstate(invalid="ignore"):
            return np.asarray(wrong / self.resamples[:, outcome].sum(axis=1))


def tally(rows: Ints, decisions: Decisions, truth: Truth | None, rng: np.random.Generator) -> Tally:
    assert decisions.approved is not None
    outcome = np.full(len(rows), UNLABELLED)
    if truth is not None and truth.good is not None:
        outcome = np.where(truth.known[rows], truth.good[rows], UNLABELLED)
    cells = np.bincount(outcome * 2 + decisions.approved[rows], minlength=6)
    return Tally(cells.reshape(3, 2), rng)


def is_sufficient(rows: Ints, truth: Truth | None, limits: SmallN) -> bool:
    if len(rows) < limits.rows:
        return False
    if truth is None or truth.good is None:
        return True
    good = truth.good[rows][truth.known[rows]]
    return bool(min(good.sum(), (~good).sum()) >= limits.per_outcome)


def impact_ratio(group: Tally, reference: Tally) -> Estimate:
    with np.errstate(divide="ignore", invalid="ignore"):
        draws = group.approval_draws / reference.approval_draws
    return intervals.ratio_of_rates(group.approvals, reference.approvals, draws)


def expected_cost(counts: Tally, costs: Costs) -> Estimate | None:
    cells = counts.cells[:UNLABELLED].ravel()
    labelled = int(cells.sum())
    if labelled == 0:
        return None
    prices = np.array([0, costs.false_negative, costs.false_positive, 0])
    # Half a count in each cell lets an error that was not seen appear in the resamples.
    draws = counts.rng.multinomial(labelled, (cells + 0.5) / (labelled + 2), RESAMPLES)
    value = float(cells @ prices / labelled)
    return intervals.percentile(value, draws @ prices / labelled, "smoothed bootstrap")


def approval_metrics(counts: Tally, costs: Costs) -> dict[str, Estimate | None]:
    return {
        "approval_rate": intervals.rate(*counts.approvals, counts.approval_draws),
        "false_positive_rate": intervals.rate(*counts.false_positives, counts.error_draws(GOOD)),
        "false_negative_rate": intervals.rate(*counts.false_negatives, counts.error_draws(BAD)),
        "expected_cost": expected_cost(counts, costs),
    }


def measure(
    rows: Ints,
    counts: Tally | None,
    rule: Rule,
    decisions: Decisions,
    truth: Truth | None,
    costs: Costs,
    rng: np.random.Generator,
) -> GroupMetrics:
    """Every metric that needs no other group."""
    found = approval_metrics(counts, costs) if counts else {}
    if rule.task == "regression" and decisions.value is not None:
        found["mean_prediction"] = intervals.mean(decisions.value[rows], rng)
    if truth is None:
        return GroupMetrics(**found)

    labelled = rows[truth.known[rows]]
    if decisions.risk is not None and truth.good is not None:
        gaps = decisions.risk[labelled] - ~truth.good[labelled]
        found["calibration_gap"] = intervals.mean(gaps, rng)
    if decisions.value is not None and truth.value is not None:
        errors = decisions.value[labelled] - truth.value[labelled]
        found["mean_error"] = intervals.mean(errors, rng)
        found["mean_absolute_error"] = intervals.mean(np.abs(errors), rng)
    if reports_classes(rule) and decisions.predicted is not None and truth.actual is not None:
        wrong = decisions.predicted[labelled] != truth.actual[labelled]
        found["error_rate"] = _share(int(wrong.sum()), len(labelled), rng)
    return GroupMetrics(**found)


def reports_classes(rule: Rule) -> bool:
    """Whether approved and declined alone would hide part of what the model answers."""
    return len(rule.classes) > 2 or not rule.has_approval


def class_shares(
    rows: Ints, rule: Rule, decisions: Decisions, rng: np.random.Generator
) -> dict[str, Estimate]:
    if decisions.predicted is None or not reports_classes(rule):
        return {}
    shares = {
        spell(rule.classes[place]): _share(
            int((decisions.predicted[rows] == place).sum()), len(rows), rng
        )
        for place in rule.order or range(len(rule.classes))
    }
    return {name: share for name, share in shares.items() if share}


def _share(events: int, trials: int, rng: np.random.Generator) -> Estimate | None:
    if trials == 0:
        return None
    return intervals.rate(events, trials, rng.binomial(trials, events / trials, RESAMPLES) / trials)
