"""Sampled Shapley values, for any model.

Each background row is turned into the row at hand one feature at a time, in a random order and then
in the reverse order. That is exact for sums and for interactions of two features. Every row meets
the same backgrounds and orders, so equal rows get equal values, and differences add up exactly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.attribution.scorer import Scorer
from evenhand.data.schema import Schema
from evenhand.records import Bools, Floats, Ints
from evenhand.search.space import changed
from evenhand.stats.randomness import stream

# Every row meets this many background rows, the best balanced of many samples.
FIRST_ROWS = 24
_CANDIDATE_SAMPLES = 400
_MAX_BALANCED_CATEGORIES = 50
# Values sent to the model at once.
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Walks:
    """Divides a score among the features, by walks from background rows to the row at hand."""

    scorer: Scorer
    # The background rows, each with its score and an order of the features.
    background: Floats
    baseline: Floats
    orders: Ints

    def __len__(self) -> int:
        return len(self.background)

    def part(self, start: int, stop: int) -> "Walks":
        """The walks from a run of the background rows."""
        run = slice(start, stop)
        return Walks(self.scorer, self.background[run], self.baseline[run], self.orders[run])

    def gains(self, rows: Floats) -> Floats:
        """What each feature adds on the way to each row, by row, background row and feature.

        Their mean over the background estimates the Shapley values.
        """
        there_and_back = Walks(
            self.scorer,
            np.tile(self.background, (2, 1)),
            np.tile(self.baseline, 2),
            np.vstack([self.orders, self.orders[:, ::-1]]),
        )
        size = max(_BATCH_CELLS // (there_and_back.orders.size * rows.shape[1]), 1)
        gains = np.empty((len(rows), *self.orders.shape))
        for start in range(0, len(rows), size):
            batch = slice(start, start + size)
            forward, backward = np.split(there_and_back._one_way_gains(rows[batch]), 2, axis=1)
            gains[batch] = (forward + backward) / 2
        return gains

    def _one_way_gains(self, rows: Floats) -> Floats:
        """What each feature's step adds to the score, by row, walk and feature."""
        differs = changed(rows[:, None], self.background)
        # By row, walk and step, whether the step changes a value.
        is_change = np.take_along_axis(differs, self.orders[None], axis=2)
        scores = self._scores_after_changes(rows, is_change)

        gains = np.empty(is_change.shape)
        every_walk = np.arange(len(self))
        before = np.tile(self.baseline, (len(rows), 1))
        for step, features in enumerate(self.orders.T):
            after = np.where(is_change[:, :, step], scores[:, :, step], before)
            gains[:, every_walk, features] = after - before
            before = after
        return gains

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


def walks_from(background: Floats, scorer: Scorer) -> Walks:
    """Shuffle the background, with a balanced sample first, and give each row an order.

    The audit's seed plays no part, since a person's reasons must not depend on it.
    """
    rng = stream(0, "attribution")
    first = _balanced_sample(scorer.schema, background, rng)
    others = rng.permutation(np.setdiff1d(np.arange(len(background)), first))
    shuffled = background[np.concatenate([first, others])]
    orders = np.argsort(rng.random(shuffled.shape), axis=1)
    return Walks(scorer, shuffled, scorer(shuffled), orders)


def _balanced_sample(schema: Schema, pool: Floats, rng: np.random.Generator) -> Ints:
    """Of many random samples, the one whose means and category shares are nearest the pool's."""
    if len(pool) <= FIRST_ROWS:
        return np.arange(len(pool))
    table = _standardised(schema, pool)
    means = table.mean(axis=0)

    def imbalance(sample: Ints) -> float:
        errors = table[sample].mean(axis=0) - means
        return float((errors**2).sum())

    samples = [rng.choice(len(pool), FIRST_ROWS, replace=False) for _ in range(_CANDIDATE_SAMPLES)]
    return min(samples, key=imbalance)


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
