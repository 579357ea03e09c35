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
from evenhand.records import Floats, Ints, Record
from evenhand.runtime.execution import Executor
from evenhand.search.space import changed
from evenhand.stats.randomness import stream
from evenhand.subject.subject import Subject

BACKGROUND_ROWS = 24
_CANDIDATE_SAMPLES = 400
# Rows sent to the model at once.
_BATCH = 60_000


@dataclass(frozen=True)
class Scorer:
    """The number that is attributed: log-odds where there are probabilities."""

    model: Model
    rule: DecisionRule
    schema: Schema
    # Stands in for a probability of exactly 0, whose log-odds are infinite.
    least: float

    @property
    def unit(self) -> str:
        if self.rule.task == "regression":
            return "prediction"
        if self.model.has_probabilities:
            return "log-odds of approval"
        return "decision function" if self.model.has_margins else "approval, as 1 or 0"

    def __call__(self, matrix: Floats) -> Floats:
        model, frame, good = self.model, self.schema.decode(matrix), self.rule.favourable_mask
        if self.rule.task == "regression":
            return model.numbers(frame)
        if model.has_probabilities:
            shares = model.probabilities(frame)
            sides = np.array([shares[:, side].sum(axis=1) for side in (good, ~good)])
            return np.asarray(np.subtract(*np.log(np.where(sides > 0, sides, self.least))))
        return support(model, self.rule.classes, good, frame)


@dataclass(frozen=True)
class Attributor:
    scorer: Scorer
    # One background row, its score and one order of the features for each walk.
    background: Floats
    baseline: Floats
    orders: Ints

    def __call__(self, rows: Floats) -> Floats:
        """By row and feature. A row's values add up to its score less the background's mean."""
        size = max(_BATCH // self.orders.size, 1)
        return np.vstack(
            [rows[:0], *(self._walk(rows[at : at + size]) for at in range(0, len(rows), size))]
        )

    def _walk(self, rows: Floats) -> Floats:
        (walks, features), ranks = self.orders.shape, np.argsort(self.orders, axis=1)
        # By row, walk and step. A step that changes nothing needs no answer, nor does the last.
        moves = np.take_along_axis(
            changed(rows[:, None], self.background), self.orders[None], axis=2
        )
        left = moves[:, :, ::-1].cumsum(axis=2)[:, :, ::-1] - moves
        row, walk, step = np.nonzero(moves & (left > 0))
        hybrids = np.where(ranks[walk] <= step[:, None], rows[row], self.background[walk])
        answers = self.scorer(np.vstack([rows, hybrids]))
        scores = np.broadcast_to(answers[: len(rows), None, None], moves.shape).copy()
        scores[row, walk, step] = answers[len(rows) :]
        gains, before = np.zeros((len(rows), features)), np.tile(self.baseline, (len(rows), 1))
        for at in range(features):
            after = np.where(moves[:, :, at], scores[:, :, at], before)
            np.add.at(gains.T, self.orders[:, at], (after - before).T)
            before = after
        return np.asarray(gains / walks)


class Attributed(Record):
    values: list[list[float]]


def attributor_of(subject: Subject) -> Attributor:
    """With no favourable class, the second one is scored."""
    assert subject.model is not None
    rule, shares = subject.rule, subject.decisions.probabilities
    if rule.classes and not rule.favourable:
        rule = replace(rule, favourable=(min(1, len(rule.classes) - 1),))
    least = 1e-3 if shares is None else min(1e-3, float(shares[shares > 0].min()))
    scorer, rng = (
        Scorer(subject.model, rule, subject.schema, least),
        stream(subject.definition.seed, "attribution"),
    )
    background = _balanced_sample(subject, rng)
    orders = np.argsort(rng.random(background.shape), axis=1)
    return Attributor(
        scorer,
        np.tile(background, (2, 1)),
        np.tile(scorer(background), 2),
        np.vstack([orders, orders[:, ::-1]]),
    )


def attribute(
    attributor: Attributor, rows: Floats, executor: Executor, model_key: object
) -> Floats:
    """In chunks that workers can share. `model_key` stands for the model in cache keys."""
    chunks = np.array_split(rows, max(math.ceil(len(rows) / 250), 1))
    keys = [(model_key, attributor.background, attributor.orders, chunk) for chunk in chunks]
    is_long = len(rows) * attributor.orders.size > 300_000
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
    pool = subject.matrix[rng.permutation(len(subject.matrix))[:5000]]
    if len(pool) <= BACKGROUND_ROWS:
        return pool
    columns = []
    for feature, column in zip(subject.schema.features, pool.T, strict=True):
        if feature.is_category:
            columns += [column == code for code in range(min(len(feature.categories), 50))]
        else:
            centred = np.nan_to_num(column - pd.Series(column).mean())
            columns.append(centred / (centred.std() or 1))
    table = np.array(columns, dtype=float).T
    samples = [
        rng.choice(len(pool), BACKGROUND_ROWS, replace=False) for _ in range(_CANDIDATE_SAMPLES)
    ]
    centre = table.mean(axis=0)
    return pool[
        min(samples, key=lambda rows: float(((table[rows].mean(axis=0) - centre) ** 2).sum()))
    ]
