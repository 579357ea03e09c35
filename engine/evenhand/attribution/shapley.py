"""Interventional Shapley values over the user's own features, for any model.

Each background row is turned into the row at hand one feature at a time, in a random order and then
in the reverse order. That is exact for sums and for interactions of two features. Every row meets
the same backgrounds and orders, so equal rows get equal values, and differences add up exactly.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.data.schema import Schema
from evenhand.models.blackbox import Model
from evenhand.models.decisions import support
from evenhand.models.rule import DecisionRule
from evenhand.records import Bools, Floats, Ints, Record
from evenhand.runtime.execution import Executor
from evenhand.search.space import changed
from evenhand.stats.randomness import stream
from evenhand.subject.subject import Subject

BACKGROUND_ROWS = 24
# The background is the best of this many samples from a pool of the data's rows.
_CANDIDATE_SAMPLES = 400
_POOL_ROWS = 5000
_MAX_BALANCED_CATEGORIES = 50
# Rows sent to the model at once.
_BATCH = 60_000
_CHUNK_ROWS = 250
# Other processes are worth starting for more steps than this.
_SPREAD_FROM_STEPS = 300_000


@dataclass(frozen=True)
class Scorer:
    """The number that is attributed: log-odds where there are probabilities."""

    model: Model
    rule: DecisionRule
    schema: Schema
    # Stands in for a probability of exactly 0, whose log-odds are infinite.
    least_probability: float

    @property
    def unit(self) -> str:
        if self.rule.task == "regression":
            return "prediction"
        if self.model.has_probabilities:
            return "log-odds of approval"
        return "decision function" if self.model.has_margins else "approval, as 1 or 0"

    def __call__(self, matrix: Floats) -> Floats:
        frame = self.schema.decode(matrix)
        if self.rule.task == "regression":
            return self.model.numbers(frame)
        is_favourable = self.rule.favourable_mask
        if not self.model.has_probabilities:
            return support(self.model, self.rule.classes, is_favourable, frame)
        probabilities = self.model.probabilities(frame)
        favourable = probabilities[:, is_favourable].sum(axis=1)
        unfavourable = probabilities[:, ~is_favourable].sum(axis=1)
        return self._log(favourable) - self._log(unfavourable)

    def _log(self, probability: Floats) -> Floats:
        return np.asarray(np.log(np.where(probability > 0, probability, self.least_probability)))


@dataclass(frozen=True)
class Attributor:
    """Divides a score among the features, by walks from background rows to the row at hand."""

    scorer: Scorer
    # One background row, its score and one order of the features for each walk.
    background: Floats
    baseline: Floats
    orders: Ints

    def __call__(self, rows: Floats) -> Floats:
        """The Shapley values by row and feature.

        A row's values add up to its score less the background's mean.
        """
        if len(rows) == 0:
            return np.empty(rows.shape)
        size = max(_BATCH // self.orders.size, 1)
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        return np.vstack([self._mean_gains(batch) for batch in batches])

    def _mean_gains(self, rows: Floats) -> Floats:
        """What each feature's step adds to each row's score, averaged over the walks."""
        walks, features = self.orders.shape
        differs = changed(rows[:, None], self.background)
        # By row, walk and step, whether the step changes a value.
        is_change = np.take_along_axis(differs, self.orders[None], axis=2)
        scores = self._scores_after_changes(rows, is_change)

        gains = np.zeros((len(rows), features))
        before = np.tile(self.baseline, (len(rows), 1))
        for step in range(features):
            after = np.where(is_change[:, :, step], scores[:, :, step], before)
            np.add.at(gains.T, self.orders[:, step], (after - before).T)
            before = after
        return np.asarray(gains / walks)

    def _scores_after_changes(self, rows: Floats, is_change: Bools) -> Floats:
        """The score after each step that changes a value, by row, walk and step."""
        # A walk's last change arrives at the row itself, which is scored only once.
        later_changes = is_change[:, :, ::-1].cumsum(axis=2)[:, :, ::-1] - is_change
        row, walk, step = np.nonzero(is_change & (later_changes > 0))
        step_of_feature = np.argsort(self.orders, axis=1)
        is_replaced = step_of_feature[walk] <= step[:, None]
        hybrids = np.where(is_replaced, rows[row], self.background[walk])

        answers = self.scorer(np.vstack([rows, hybrids]))
        row_scores, hybrid_scores = np.split(answers, [len(rows)])
        scores = np.broadcast_to(row_scores[:, None, None], is_change.shape).copy()
        scores[row, walk, step] = hybrid_scores
        return scores


class Attributed(Record):
    values: list[list[float]]


def attributor_of(subject: Subject) -> Attributor:
    """Draw the background rows and the orders of the features for the subject's model."""
    scorer = _scorer_of(subject)
    rng = stream(subject.definition.seed, "attribution")
    background = _balanced_sample(subject, rng)
    orders = np.argsort(rng.random(background.shape), axis=1)
    # Each background row is walked twice: in its order, and in the reverse.
    return Attributor(
        scorer=scorer,
        background=np.tile(background, (2, 1)),
        baseline=np.tile(scorer(background), 2),
        orders=np.vstack([orders, orders[:, ::-1]]),
    )


def _scorer_of(subject: Subject) -> Scorer:
    """Score the favourable classes or, if there are none, the second class."""
    assert subject.model is not None
    rule = subject.rule
    if rule.classes and not rule.favourable:
        scored_class = min(1, len(rule.classes) - 1)
        rule = replace(rule, favourable=(scored_class,))
    least = 1e-3
    probabilities = subject.decisions.probabilities
    if probabilities is not None:
        least = min(least, float(probabilities[probabilities > 0].min()))
    return Scorer(subject.model, rule, subject.schema, least)


def attribute(
    attributor: Attributor, rows: Floats, executor: Executor, model_key: object
) -> Floats:
    """The Shapley values by row and feature, computed in chunks that workers can share.

    `model_key` stands for the model in cache keys.
    """
    chunk_count = max(math.ceil(len(rows) / _CHUNK_ROWS), 1)
    chunks = np.array_split(rows, chunk_count)
    keys = [(model_key, attributor.background, attributor.orders, chunk) for chunk in chunks]
    is_long = len(rows) * attributor.orders.size > _SPREAD_FROM_STEPS
    parts = executor.map(
        "Attributing scores to features",
        _attribute_chunk,
        [(attributor, chunk) for chunk in chunks],
        Attributed,
        keys=keys,
        spread=is_long,
    )
    return np.array([row for part in parts for row in part.values]).reshape(rows.shape)


def _attribute_chunk(attributor: Attributor, rows: Floats) -> Attributed:
    return Attributed(values=attributor(rows).tolist())


def _balanced_sample(subject: Subject, rng: np.random.Generator) -> Floats:
    """Of many random samples, the one whose means and category shares are nearest the data's."""
    pool_rows = rng.permutation(len(subject.matrix))[:_POOL_ROWS]
    pool = subject.matrix[pool_rows]
    if len(pool) <= BACKGROUND_ROWS:
        return pool
    table = _standardised(subject.schema, pool)
    means = table.mean(axis=0)

    def imbalance(sample: Ints) -> float:
        errors = table[sample].mean(axis=0) - means
        return float((errors**2).sum())

    samples = [
        rng.choice(len(pool), BACKGROUND_ROWS, replace=False) for _ in range(_CANDIDATE_SAMPLES)
    ]
    return pool[min(samples, key=imbalance)]


def _standardised(schema: Schema, matrix: Floats) -> Floats:
    """The rows with a z-score for each number, and a column of 0 or 1 for each category."""
    columns = []
    for feature, column in zip(schema.features, matrix.T, strict=True):
        if feature.is_category:
            categories = min(len(feature.categories), _MAX_BALANCED_CATEGORIES)
            columns += [column == code for code in range(categories)]
        else:
            centred = np.nan_to_num(column - pd.Series(column).mean())
            columns.append(centred / (centred.std() or 1))
    return np.array(columns, dtype=float).T
