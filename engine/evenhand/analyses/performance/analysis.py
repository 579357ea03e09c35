"""The model's ranking, accuracy, calibration and errors, against the true outcomes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import OUTCOMES, Analysis, Pace
from evenhand.analyses.performance.calibration import calibration_of
from evenhand.analyses.performance.results import (
    Figures,
    GroupPerformance,
    OutcomeKind,
    Performance,
)
from evenhand.analyses.stored import AnalysisResults
from evenhand.errors import UnavailableError
from evenhand.models.decisions import Decisions, Truth
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.auroc import delong_estimate
from evenhand.stats.estimator import estimate
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.ks import ks_estimate
from evenhand.stats.outcome_table import OutcomeTable, Side
from evenhand.stats.randomness import stream
from evenhand.stats.weighted import critical_value
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.outcomes import fewest_labelled


@dataclass(frozen=True)
class _Trial:
    """The model's answers, held against the outcomes of the rows that count."""

    context: AuditContext
    decisions: Decisions
    truth: Truth
    # A mask of the rows with an outcome, and the only side of the decision that has any.
    counted: Bools
    side: Side | None

    @cached_property
    def members(self) -> Members:
        return self.context.population.everyone.where(self.counted)

    @property
    def fewest(self) -> int:
        """The rows needed by a figure over one outcome or one decision."""
        return max(self.context.definition.small_n.per_outcome, 2)

    @cached_property
    def risk(self) -> Floats | None:
        """A score that is higher where an unfavourable outcome is likelier, if there is one."""
        cut_off = self.context.subject.rule.cut_off
        if self.decisions.value is not None and cut_off is not None:
            return -cut_off.better_direction * self.decisions.value
        return self.decisions.risk

    @cached_property
    def ranking(self) -> tuple[Ints, Floats] | None:
        """Each row's class and its score for each class, or None without such scores."""
        if self.truth.good is not None and self.risk is not None:
            return (~self.truth.good).astype(np.int64), np.column_stack([-self.risk, self.risk])
        if self.truth.actual is not None and self.decisions.probabilities is not None:
            return self.truth.actual, self.decisions.probabilities
        return None

    def mean(
        self, name: str, values: Bools | Floats, among: Bools | None = None
    ) -> Estimate | None:
        """Estimate a rate or a mean. Returns None where too few rows count."""
        evidence = observe(Metric(values, among), self.members)
        if evidence.rows == 0 or evidence.effective_rows < self.fewest:
            return None
        return estimate(evidence, stream(self.context.definition.seed, "performance", name))

    def auroc(self, members: Members) -> Estimate | None:
        """Estimate the AUROC. Returns None unless enough of the members have each outcome."""
        if self.ranking is None:
            return None
        classes, scores = self.ranking
        rows = members.rows
        sizes = [members.where(classes == one).effective_rows for one in range(scores.shape[1])]
        if min(sizes) < self.fewest:
            return None
        return delong_estimate(classes[rows], scores[rows], members.row_weights)


def _trial_of(context: AuditContext) -> _Trial:
    decisions = context.model_decisions
    truth = context.subject.truth
    assert truth is not None
    labelled = labelled_side(context.subject, decisions)
    if labelled is None:
        return _Trial(context, decisions, truth, truth.known, None)
    return _Trial(context, decisions, truth, truth.known & labelled.rows, labelled.side)


def _ranking_figures(trial: _Trial) -> dict[str, Estimate | None]:
    auroc = trial.auroc(trial.members)
    if auroc is None or trial.truth.good is None or trial.risk is None:
        return {"auroc": auroc}
    rows = trial.members.rows
    ks = ks_estimate(~trial.truth.good[rows], trial.risk[rows], trial.members.row_weights)
    return {"auroc": auroc, "ks": ks}


def _decision_figures(trial: _Trial) -> dict[str, Estimate | None]:
    """How often the decisions match the outcomes, as far as the outcomes can show it."""
    good = trial.truth.good
    approved = trial.decisions.approved
    if good is None or approved is None:
        return _class_figures(trial)
    figures = {}
    if trial.side != "declined":
        figures["bad_among_approved"] = trial.mean("bad among approved", ~good, approved)
    if trial.side != "approved":
        figures["bad_among_declined"] = trial.mean("bad among declined", ~good, ~approved)
    if trial.side is None:
        figures |= _accuracies(trial, good.astype(np.int64), approved.astype(np.int64))
        figures["approved_among_good"] = trial.mean("approved among good", approved, good)
        figures["declined_among_bad"] = trial.mean("declined among bad", ~approved, ~good)
    return figures


def _class_figures(trial: _Trial) -> dict[str, Estimate | None]:
    if trial.truth.actual is None or trial.decisions.predicted is None:
        return {}
    return _accuracies(trial, trial.truth.actual, trial.decisions.predicted)


def _accuracies(trial: _Trial, actual: Ints, predicted: Ints) -> dict[str, Estimate | None]:
    commonest = np.bincount(actual[trial.members.rows], trial.members.weights).argmax()
    return {
        "accuracy": trial.mean("accuracy", predicted == actual),
        "baseline_accuracy": trial.mean("baseline accuracy", actual == commonest),
    }


def _error_figures(trial: _Trial) -> dict[str, Estimate | None]:
    """How far a predicted number lies from the outcome."""
    outcomes = trial.truth.value
    if outcomes is None or trial.decisions.value is None:
        return {}
    errors = trial.decisions.value - outcomes
    rows = trial.members.rows
    return {
        "mean_error": trial.mean("error", errors),
        "mean_absolute_error": trial.mean("absolute error", np.abs(errors)),
        "root_mean_squared_error": _root(trial.mean("squared error", errors**2)),
        "r_squared": r_squared(errors[rows], outcomes[rows], trial.members.row_weights),
    }


def _root(square: Estimate | None) -> Estimate | None:
    if square is None or square.low is None or square.high is None:
        return None
    return Estimate(
        value=math.sqrt(square.value),
        low=math.sqrt(max(square.low, 0)),
        high=math.sqrt(square.high),
        method=square.method,
    )


def r_squared(errors: Floats, outcomes: Floats, weights: Floats) -> Estimate | None:
    """Estimate R squared, by the delta method on the log of the share that is unexplained."""
    if np.ptp(outcomes) == 0:
        return None
    squares = errors**2
    spreads = (outcomes - np.average(outcomes, weights=weights)) ** 2
    mean_square = np.average(squares, weights=weights)
    variance = np.average(spreads, weights=weights)
    unexplained = float(mean_square / variance)
    if unexplained == 0:
        return Estimate(value=1, low=1, high=1, method="delta")
    influence = squares / mean_square - spreads / variance
    factor = math.exp(critical_value(weights) * intervals.standard_error(influence, weights))
    return Estimate(
        value=1 - unexplained,
        low=1 - unexplained * factor,
        high=1 - unexplained / factor,
        method="delta",
    )


def _by_group(trial: _Trial) -> tuple[GroupPerformance, ...]:
    """Give each group of each plain grouping its AUROC, where it has the rows for one."""
    population = trial.context.population
    groups = []
    for name in trial.context.definition.plain_groupings:
        for label in population.grouping(name).labels:
            members = population.members(name, label)
            labelled = members.where(trial.counted)
            auroc = trial.auroc(labelled) if population.is_sufficient(members) else None
            groups.append(
                GroupPerformance(grouping=name, group=label, labelled=len(labelled), auroc=auroc)
            )
    return tuple(groups)


def _looks_filled_in(trial: _Trial) -> bool:
    # The outcomes were filled in, if at all, for those who were really declined.
    approved = trial.context.decisions.approved
    if trial.truth.good is None or approved is None:
        return False
    rows = trial.members.rows
    return OutcomeTable.of(trial.truth.good[rows], approved[rows]).looks_filled_in


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    trial = _trial_of(context)
    truth = trial.truth
    definition = context.definition
    if trial.members.effective_rows < max(fewest_labelled(definition.small_n), trial.fewest):
        raise UnavailableError("too few rows have a known outcome")
    figures = _ranking_figures(trial) | _decision_figures(trial) | _error_figures(trial)
    performance = Performance(
        labelled=len(trial.members),
        outcome=_kind_of(truth),
        has_approval=truth.good is not None,
        has_score=trial.decisions.score is not None,
        is_out_of_fold=bool(definition.out_of_fold),
        outcomes_known_for=trial.side,
        looks_filled_in=_looks_filled_in(trial),
        figures=Figures(**figures),
        calibration=calibration_of(trial.decisions, truth, trial.members, definition),
        groups=_by_group(trial) if figures["auroc"] else (),
    )
    return AnalysisResults(performance=performance)


def _kind_of(truth: Truth) -> OutcomeKind:
    if truth.value is not None:
        return "amount"
    return "classes" if truth.good is None else "two_sided"


PERFORMANCE = Analysis(
    name="performance",
    title="The model's own performance",
    run=_run,
    needs=(OUTCOMES,),
    pace=Pace.QUICK,
    is_missed=False,
)
