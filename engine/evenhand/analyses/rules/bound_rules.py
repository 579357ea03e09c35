"""A rule bound to a model, as a test of rows. A pair is one row with the changed value added."""

import time
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.formulas import PairRule
from evenhand.analyses.rules.logic import Gate, Logic, holds
from evenhand.analyses.rules.proof_context import ProofContext
from evenhand.models.decisions import decide, support
from evenhand.records import Bools, Floats, Ints
from evenhand.search.goals import Goals, Reading
from evenhand.stats.randomness import stream

# A pair rule is tried on this many of the evaluation rows, at this many values each.
PAIR_ROWS, PAIR_VALUES = 5000, 40
# Libraries may add in another order on another call.
_SAME_SCORE = 1e-12


@dataclass(frozen=True)
class OutcomeClaim:
    setting: ProofContext
    # Where the formula is false, so that the outcome would break the rule.
    logic: Logic
    goal: Goals

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.setting.proved_axes

    def breaks(self, rows: Floats) -> Bools:
        broken = holds(self.logic, rows)
        if broken.any():
            broken[broken] = self.is_outcome(
                self.setting.oracle.confirm(rows[broken]), broken.sum()
            )
        return broken

    def nearness(self, rows: Floats) -> tuple[Bools, Floats]:
        """For rows where the logic holds: whether each breaks the rule, and how near it comes."""
        reading, owners = self.setting.oracle.ask(rows), np.zeros(len(rows), int)
        return self.goal.reached(reading, owners), self.goal.margin(reading, owners)

    def is_outcome(self, reading: Reading, count: int) -> Bools:
        return self.goal.reached(reading, np.zeros(count, int))

    def in_data(self) -> tuple[Ints, Floats, int]:
        """The rows that break the rule, as positions and as values, and how many were tried."""
        matrix = self.setting.matrix
        broken = holds(self.logic, matrix) & self.is_outcome(self.setting.readings, len(matrix))
        return np.flatnonzero(broken), matrix[broken], len(matrix)


@dataclass(frozen=True)
class PairClaim:
    setting: ProofContext
    # Which changes the rule speaks of. With `entering`, its last part is that of the second row.
    logic: Gate
    spec: PairRule
    place: int
    # The classes whose score is meant.
    scored: Bools
    # The model's other features that this one determines in the data.
    followers: tuple[str, ...] = ()

    @property
    def is_true_by_construction(self) -> bool:
        """Whether the feature cannot reach the model's answer."""
        model = self.setting.oracle.model
        return not self.is_of_an_input and model.is_unread_by_construction(self.spec.feature)

    @property
    def is_of_an_input(self) -> bool:
        return self.place < len(self.setting.subject.schema.features)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (*self.setting.proved_axes, self.setting.proved_axes[self.place])

    def both(self, pairs: Floats) -> tuple[Floats, Floats]:
        before, after = pairs[:, :-1], pairs[:, :-1].copy()
        after[:, self.place] = pairs[:, -1]
        return before, after

    def level(self, rows: Floats) -> Floats:
        """What the rule compares: the score, or a code for the decision."""
        model, rule = self.setting.oracle.model, self.setting.subject.rule
        frame = self.setting.schema.decode(rows)
        if self.spec.never == "changes_decision":
            return np.asarray(decide(model, rule, frame).outcome, dtype=float)
        if rule.task == "regression":
            return model.numbers(frame)
        return support(model, rule.classes, self.scored, frame)

    def breaks(self, pairs: Floats) -> Bools:
        broken = holds(self.logic, pairs)
        if broken.any():
            broken[broken] = self.nearness(pairs[broken])[0]
        return broken

    def nearness(self, pairs: Floats) -> tuple[Bools, Floats]:
        excess = self._excess(*map(self.level, self.both(pairs)))
        return excess > 0, excess

    def in_data(self) -> tuple[Ints, Floats, int]:
        """Each row as the first and as the second of a pair. The clearest breaches come first."""
        matrix = self.setting.matrix
        chosen = self._chosen_rows()
        rows, own = matrix[chosen], matrix[chosen, self.place]
        level, worst, pairs = self.level(rows), np.zeros(len(rows)), np.c_[rows, own]
        for value in self._other_values():
            outward = np.c_[rows, np.full(len(rows), value)]
            moved = self.both(outward)[1]
            other = self.level(moved)
            for pair, excess in (
                (outward, self._excess(level, other)),
                (np.c_[moved, own], self._excess(other, level)),
            ):
                is_worse = holds(self.logic, pair) & (excess > worst)
                worst[is_worse], pairs[is_worse] = excess[is_worse], pair[is_worse]
        order = np.argsort(-worst, kind="stable")[: np.count_nonzero(worst)]
        return chosen[order], pairs[order], len(rows)

    def rows_broken_by_a_gap(self) -> int:
        """For a rule about any change: on how many rows emptying or filling the feature tells."""
        axis = self.axes[self.place]
        if not axis.has_missing or self.spec.is_increase or self.spec.entering is not None:
            return 0
        rows = self.setting.matrix[self._chosen_rows()]
        others = np.where(np.isnan(rows[:, self.place]), axis.typical, np.nan)
        return int(self.nearness(np.c_[rows, others])[0].sum())

    def _chosen_rows(self) -> Ints:
        return np.sort(stream(0, "pairs").permutation(len(self.setting.matrix))[:PAIR_ROWS])

    def _other_values(self) -> Floats:
        feature, column = (
            self.setting.schema.features[self.place],
            self.setting.matrix[:, self.place],
        )
        values = (
            np.arange(len(feature.categories), dtype=float)
            if feature.is_category
            else np.unique(column[~np.isnan(column)])
        )
        return np.take(
            values,
            np.unique(
                np.linspace(0, len(values) - 1, min(len(values), PAIR_VALUES)).round().astype(int)
            ),
        )

    def _excess(self, before: Floats, after: Floats) -> Floats:
        change = {"lowers_score": before - after, "raises_score": after - before}
        noise = _SAME_SCORE * (1 + np.abs(before))
        return np.asarray(change.get(self.spec.never, np.abs(after - before)) - noise)


Claim: TypeAlias = OutcomeClaim | PairClaim


def hunt_for(claim: Claim, seconds: float) -> SearchBudget:
    """Start the clock on a search for a row that breaks the claim."""
    return SearchBudget(time.monotonic() + seconds, lambda row: bool(claim.breaks(row[None, :])[0]))
