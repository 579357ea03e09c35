"""Fitting a variant, and judging it at a fixed approval rate."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from evenhand.analyses.alternatives.results import Aim, Trial, Variant
from evenhand.analyses.alternatives.training import TrialRows, train
from evenhand.analyses.comparison.paired import impact_ratio
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.decisions import support
from evenhand.models.refitting import RefitError, training_targets
from evenhand.records import Bools, Floats, Record
from evenhand.stats import intervals
from evenhand.stats.auroc import auroc_difference, binary_auroc
from evenhand.stats.evidence import Members
from evenhand.stats.randomness import stream
from evenhand.subject.population import Population
from evenhand.subject.subject import Subject

_FOLDS = 3


class Scores(Record):
    """A model's scores of some rows, or why it gave none, in a form that can be cached."""

    values: tuple[float, ...] = ()
    problem: str | None = None


@dataclass(frozen=True)
class FixedRateEvaluator:
    """Fits a model, and approves the same share of rows whatever its scores are."""

    # Which of the model's own classes are favourable; empty for a regression.
    favourable: Bools
    better_direction: int
    approval_rate: float
    seed: int

    def fitted(self, recipe: Model, variant: Variant, training: TrialRows) -> Model:
        """Fit a copy of the recipe. Raises RefitError."""
        model = replace(recipe, estimator=clone(recipe.estimator))
        columns = training.frame[list(model.inputs)]
        train(model.estimator, variant, columns, training, self.approval_rate)
        if not self.better_direction and len(model.classes) != len(self.favourable):
            raise RefitError("a class is too rare to be in every fold")
        return model

    def scores(self, model: Model, frame: pd.DataFrame) -> Floats:
        """Score the rows so that higher is better."""
        if self.better_direction:
            return self.better_direction * model.numbers(frame)
        return support(model, model.classes, self.favourable, frame)

    def approved(self, scores: Floats, weights: Floats | None = None) -> Bools:
        """Approve the best rows up to the rate, breaking ties at random."""
        order = np.lexsort([stream(self.seed, "ties").random(len(scores)), -scores])
        if weights is not None:
            share_ahead = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
            return np.asarray(share_ahead[np.argsort(order)] < self.approval_rate)
        return np.asarray(np.argsort(order) < round(self.approval_rate * len(scores)))


def evaluator_for(subject: Subject, aim: Aim) -> FixedRateEvaluator:
    rule = subject.rule
    seed = subject.definition.seed
    return FixedRateEvaluator(rule.favourable_mask, rule.better_direction, aim.approval_rate, seed)


def rows_of(subject: Subject, population: Population, aim: Aim) -> TrialRows:
    """Every row of the data, labelled or not."""
    assert subject.model is not None
    assert subject.truth is not None
    assert subject.truth.good is not None
    grouping = population.grouping(aim.grouping)
    return TrialRows(
        frame=subject.frame[list(subject.model.inputs)],
        targets=training_targets(subject.model, subject.rule, subject.truth),
        good=subject.truth.good,
        members=grouping.members(aim.group),
        reference=grouping.members(aim.reference),
        weights=population.weights,
    )


def scores_unseen(
    recipe: Model,
    variant: Variant,
    evaluator: FixedRateEvaluator,
    training: TrialRows,
    unseen: pd.DataFrame,
) -> Scores:
    """Fit the variant on some rows, and score others."""
    try:
        model = evaluator.fitted(recipe, variant, training)
        return Scores(values=tuple(evaluator.scores(model, unseen)))
    except RefitError as error:
        return Scores(problem=str(error))
    except ModelError as error:
        return Scores(problem=f"a copy could not score new rows: {error.own_message or error}")


def scores_out_of_fold(
    recipe: Model, variant: Variant, evaluator: FixedRateEvaluator, rows: TrialRows
) -> Scores:
    """Score each row by a copy of the variant that was fitted without it."""
    scores = np.zeros(len(rows.good))
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=evaluator.seed)
    for training, test in folds.split(scores, rows.good):
        fold = scores_unseen(recipe, variant, evaluator, rows.take(training), rows.frame.iloc[test])
        if fold.problem is not None:
            return fold
        scores[test] = fold.values
    return Scores(values=tuple(scores))


def measure(
    variant: Variant, scores: Floats, evaluator: FixedRateEvaluator, rows: TrialRows
) -> Trial:
    """The AUROC and the impact ratio that these scores give."""
    approved = evaluator.approved(scores, rows.weights)
    members = Members.of(rows.members, rows.weights)
    reference = Members.of(rows.reference, rows.weights)
    return Trial(
        variant=variant,
        auroc=binary_auroc(rows.good, scores, rows.weights),
        ratio=impact_ratio(approved, members, reference),
    )


def try_variant(
    recipe: Model, variant: Variant, evaluator: FixedRateEvaluator, rows: TrialRows, before: Floats
) -> Trial:
    """Measure a variant out of fold, and against the original's scores, `before`."""
    scores = scores_out_of_fold(recipe, variant, evaluator, rows)
    if scores.problem is not None:
        return Trial(variant=variant, problem=scores.problem)
    return measure_against(variant, np.array(scores.values), evaluator, rows, before)


def measure_against(
    variant: Variant, after: Floats, evaluator: FixedRateEvaluator, rows: TrialRows, before: Floats
) -> Trial:
    """Measure the scores `after`, and how they differ from `before`."""
    trial = measure(variant, after, evaluator, rows)
    original_ratio = measure(variant, before, evaluator, rows).ratio
    if trial.ratio is None or original_ratio is None:
        return trial
    approvals = [evaluator.approved(one, rows.weights) for one in (before, after)]
    error = error_of_ratios(approvals, (-1, 1), rows)
    changes = {
        "auroc_change": auroc_difference(rows.good, before, after, rows.weights),
        "ratio_change": intervals.normal(trial.ratio - original_ratio, error),
    }
    return trial.model_copy(update=changes)


def error_of_ratios(approvals: list[Bools], slopes: tuple[float, float], rows: TrialRows) -> float:
    """The standard error of a function of two models' impact ratios, given its slope in each."""
    weights = np.ones(len(rows.good)) if rows.weights is None else rows.weights
    influence = np.zeros(len(weights))
    for approved, slope in zip(approvals, slopes, strict=True):
        rate = np.average(approved, weights=weights * rows.members)
        reference_rate = np.average(approved, weights=weights * rows.reference)
        by_side = np.where(rows.members, 1, -rate / reference_rate)
        influence += slope * by_side * approved / reference_rate
    sides = (rows.members, rows.reference)
    return math.hypot(*(intervals.standard_error(influence[one], weights[one]) for one in sides))
