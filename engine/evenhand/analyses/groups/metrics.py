"""One group's metrics with their intervals."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evenhand.analyses.groups.contrasts import Evidence, Mean, Share
from evenhand.analyses.groups.results import Group, GroupMetrics
from evenhand.definition import Definition
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import DecisionRule
from evenhand.records import Estimate, Floats, Ints
from evenhand.settings.people import Costs
from evenhand.stats import intervals
from evenhand.stats.intervals import RESAMPLES
from evenhand.stats.randomness import stream
from evenhand.subject.outcomes import (
    Side,
    fewest_labelled,
    has_both_outcomes,
    is_sufficient,
    only_side_known,
)
from evenhand.text.wording import spell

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


@dataclass(frozen=True)
class Measured:
    group: Group
    # For each metric that is contrasted between groups, what its estimate rests on.
    evidence: dict[str, Evidence]


@dataclass
class _Estimates:
    """One group's estimates and their evidence, as they are gathered."""

    rng: np.random.Generator
    found: dict[str, Estimate | None] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)

    def add_mean(self, metric: str, values: Floats) -> None:
        if len(values):
            self.found[metric] = intervals.mean(values, self.rng)
            self.evidence[metric] = Mean.of(values)

    def add_share(self, metric: str, events: int, rows: int) -> None:
        self.found[metric] = _share(events, rows, self.rng)
        self.evidence[metric] = Share(events, rows)


@dataclass(frozen=True)
class Measurer:
    """Measures everything about a group that needs no other group."""

    rule: DecisionRule
    decisions: Decisions
    truth: Truth | None
    definition: Definition

    @cached_property
    def side_known_overall(self) -> Side | None:
        return only_side_known(self.decisions, self.truth)

    def measure(self, grouping: str, label: str, rows: Ints) -> Measured:
        rng = stream(self.definition.seed, "group", grouping, label)
        counts = None
        if self.decisions.approved is not None:
            counts = tally(rows, self.decisions, self.truth, rng)
        side_known = self.side_known_overall or only_side_known(self.decisions, self.truth, rows)
        group = Group(
            grouping=grouping,
            group=label,
            n=len(rows),
            approved=counts.approved if counts else None,
            verdict="insufficient_n",
            labelled=None if self.truth is None else int(self.truth.known[rows].sum()),
            outcomes_known_for=side_known,
        )
        if counts is not None and self.truth is not None:
            group = _with_outcome_counts(group, counts)
        if not is_sufficient(rows, self.truth, self.definition.small_n):
            return Measured(group, {})

        estimates = _Estimates(rng)
        if counts is not None:
            self._add_rates(estimates, counts, side_known)
        if self.rule.task == "regression" and self.decisions.value is not None:
            estimates.add_mean("mean_prediction", self.decisions.value[rows])
        if self.truth is not None:
            self._add_errors(estimates, rows[self.truth.known[rows]], self.truth, side_known)
        measured = {
            "verdict": "not_evaluable",
            "metrics": GroupMetrics(**estimates.found),
            "class_shares": class_shares(rows, self.rule, self.decisions, rng),
        }
        return Measured(group.model_copy(update=measured), estimates.evidence)

    def _add_rates(self, estimates: _Estimates, counts: Tally, side_known: Side | None) -> None:
        """Add the approval rate, and each error rate that the outcomes can support."""
        rates = approval_metrics(counts, self.definition.costs)
        estimates.found["approval_rate"] = rates["approval_rate"]
        if side_known == "approved":
            bad = int(counts.cells[BAD, 1])
            labelled = bad + int(counts.cells[GOOD, 1])
            if labelled >= fewest_labelled(self.definition.small_n):
                estimates.add_share("bad_rate_among_approved", bad, labelled)
        if side_known is not None:
            return
        errors = {
            "false_positive_rate": Share(*counts.false_positives),
            "false_negative_rate": Share(*counts.false_negatives),
        }
        fewest = self.definition.small_n.per_outcome
        for metric, share in errors.items():
            if share.rows >= max(fewest, 1):
                estimates.found[metric] = rates[metric]
                estimates.evidence[metric] = share
        if all(share.rows >= fewest for share in errors.values()):
            estimates.found["expected_cost"] = rates["expected_cost"]

    def _add_errors(
        self, estimates: _Estimates, labelled: Ints, truth: Truth, side_known: Side | None
    ) -> None:
        """Add calibration, and the errors of predicted numbers and classes."""
        decisions = self.decisions
        limits = self.definition.small_n
        if side_known is not None and decisions.approved is not None:
            labelled = labelled[decisions.approved[labelled] == (side_known == "approved")]
        is_calibrated = decisions.risk is not None and truth.good is not None
        if is_calibrated and has_both_outcomes(labelled, truth, limits):
            assert decisions.risk is not None
            assert truth.good is not None
            estimates.add_mean("calibration_gap", decisions.risk[labelled] - ~truth.good[labelled])
        if len(labelled) < fewest_labelled(limits):
            return
        if decisions.value is not None and truth.value is not None:
            errors = decisions.value[labelled] - truth.value[labelled]
            estimates.add_mean("mean_error", errors)
            estimates.found["mean_absolute_error"] = intervals.mean(np.abs(errors), estimates.rng)
        has_classes = reports_classes(self.rule) and side_known is None
        if has_classes and decisions.predicted is not None and truth.actual is not None:
            wrong = decisions.predicted[labelled] != truth.actual[labelled]
            estimates.add_share("error_rate", int(wrong.sum()), len(labelled))


def _with_outcome_counts(group: Group, counts: Tally) -> Group:
    good_but_declined, good = counts.false_positives
    bad_but_approved, bad = counts.false_negatives
    return group.model_copy(
        update={
            "good": good,
            "bad": bad,
            "false_positives": good_but_declined,
            "false_negatives": bad_but_approved,
        }
    )


def reports_classes(rule: DecisionRule) -> bool:
    """Whether approved and declined alone would hide part of what the model answers."""
    return len(rule.classes) > 2 or not rule.has_approval


def class_shares(
    rows: Ints, rule: DecisionRule, decisions: Decisions, rng: np.random.Generator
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
