"""Rules bound to a model's features, so that they can test rows of the matrix."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.formulas import OutcomeRule, PairRule
from evenhand.analyses.rules.logic import Gate, Logic, holds
from evenhand.analyses.rules.proof_context import ProofContext
from evenhand.models.decisions import decide, support
from evenhand.records import Bools, Floats, Ints
from evenhand.search.goals import Goals, Reading
from evenhand.stats.randomness import stream

# A pair rule is tried on this many of the evaluation rows, at this many values each.
PAIR_ROWS = 5000
PAIR_VALUES = 40
# A call to a pipeline costs as much as a thousand rows, so several values share one.
_CELLS_A_CALL = 500_000
# Scores this close count as equal, since libraries may add in another order on another call.
_SAME_SCORE = 1e-12


class Breaches(NamedTuple):
    """The evaluation rows that break a rule."""

    positions: Ints
    # For each, the row or the pair that breaks it.
    counterexamples: Floats
    rows_checked: int


@dataclass(frozen=True)
class BoundOutcomeRule:
    """An outcome rule, which a row breaks if `logic` holds and the model reaches `goal`."""

    rule: OutcomeRule
    context: ProofContext
    # True where the rule's formula is false.
    logic: Logic
    goal: Goals

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.context.proved_axes

    def breaks(self, rows: Floats) -> Bools:
        """Whether each row breaks the rule on the real model."""
        is_broken = holds(self.logic, rows)
        if is_broken.any():
            suspects = rows[is_broken]
            reading = self.context.oracle.confirm(suspects)
            is_broken[is_broken] = self.is_outcome(reading, len(suspects))
        return is_broken

    def nearness(self, rows: Floats) -> tuple[Bools, Floats]:
        """Whether each row breaks the rule, given that the logic holds, and how near it comes."""
        reading = self.context.oracle.ask(rows)
        only_goal = np.zeros(len(rows), int)
        return self.goal.reached(reading, only_goal), self.goal.margin(reading, only_goal)

    def is_outcome(self, reading: Reading, row_count: int) -> Bools:
        """Whether each of the model's answers is the rule's outcome."""
        only_goal = np.zeros(row_count, int)
        return self.goal.reached(reading, only_goal)

    def breaches_in_data(self) -> Breaches:
        matrix = self.context.matrix
        is_broken = holds(self.logic, matrix) & self.is_outcome(self.context.readings, len(matrix))
        return Breaches(np.flatnonzero(is_broken), matrix[is_broken], len(matrix))


@dataclass(frozen=True)
class BoundPairRule:
    """A pair rule, which a pair breaks if `logic` holds and the change has the effect ruled out.

    A pair is the row before the change with one more column: the feature's value after it.
    """

    rule: PairRule
    context: ProofContext
    # Which changes the rule speaks of. With `entering`, its last part is that of the second row.
    logic: Gate
    # The index of the feature that changes.
    index: int
    # The classes whose score is meant.
    scored_classes: Bools
    # The model's other features that this one determines in the data.
    followers: tuple[str, ...] = ()

    @property
    def is_true_by_construction(self) -> bool:
        """Whether the feature cannot reach the model's answer."""
        if self.is_about_an_input:
            return False
        return self.context.model.is_unread_by_construction(self.rule.feature)

    @property
    def is_about_an_input(self) -> bool:
        """Whether the feature is one of the model's, rather than another column of the data."""
        return self.index < len(self.context.subject.schema.features)

    @property
    def axes(self) -> tuple[Axis, ...]:
        axes = self.context.proved_axes
        return (*axes, axes[self.index])

    def before_and_after(self, pairs: Floats) -> tuple[Floats, Floats]:
        """The two rows of each pair."""
        before = pairs[:, :-1]
        after = before.copy()
        after[:, self.index] = pairs[:, -1]
        return before, after

    def answers(self, rows: Floats) -> Floats:
        """What the rule compares: the score, or a code for the decision."""
        model = self.context.model
        decision_rule = self.context.decision_rule
        frame = self.context.schema.decode(rows)
        if self.rule.never == "changes_decision":
            return np.asarray(decide(model, decision_rule, frame).outcome, dtype=float)
        if decision_rule.task == "regression":
            return model.numbers(frame)
        return support(model, decision_rule.classes, self.scored_classes, frame)

    def breaks(self, pairs: Floats) -> Bools:
        """Whether each pair breaks the rule on the real model."""
        is_broken = holds(self.logic, pairs)
        if is_broken.any():
            has_effect, _ = self.nearness(pairs[is_broken])
            is_broken[is_broken] = has_effect
        return is_broken

    def nearness(self, pairs: Floats) -> tuple[Bools, Floats]:
        """Whether each pair breaks the rule, given that the logic holds, and how near it comes."""
        before, after = self.before_and_after(pairs)
        excess = self._excess(self.answers(before), self.answers(after))
        return excess > 0, excess

    def breaches_in_data(self) -> Breaches:
        """Try each row as the first and as the second of a pair. The clearest come first."""
        positions = self._sampled_positions()
        rows = self.context.matrix[positions]
        actual_values = rows[:, self.index]
        actual_answers = self.answers(rows)
        worst_excess = np.zeros(len(rows))
        worst_pairs = np.c_[rows, actual_values]

        def keep_worse(pairs: Floats, excess: Floats) -> None:
            is_worse = holds(self.logic, pairs) & (excess > worst_excess)
            worst_excess[is_worse] = excess[is_worse]
            worst_pairs[is_worse] = pairs[is_worse]

        for value, moved, moved_answers in self._tried_with_each_value(rows):
            outward = np.c_[rows, np.full(len(rows), value)]
            keep_worse(outward, self._excess(actual_answers, moved_answers))
            inward = np.c_[moved, actual_values]
            keep_worse(inward, self._excess(moved_answers, actual_answers))
        worst_first = np.argsort(-worst_excess, kind="stable")
        broken = worst_first[: np.count_nonzero(worst_excess)]
        return Breaches(positions[broken], worst_pairs[broken], len(rows))

    def _tried_with_each_value(self, rows: Floats) -> Iterator[tuple[float, Floats, Floats]]:
        """Each value to try, the rows with that value, and their answers."""
        values = self._values_to_try()
        at_once = max(_CELLS_A_CALL // max(rows.size, 1), 1)
        for first in range(0, len(values), at_once):
            batch = values[first : first + at_once]
            moved = np.tile(rows, (len(batch), 1, 1))
            moved[:, :, self.index] = batch[:, None]
            answers = self.answers(np.concatenate(moved)).reshape(len(batch), -1)
            yield from zip(batch, moved, answers, strict=True)

    def rows_broken_by_a_gap(self) -> int:
        """On how many rows emptying or filling the feature has the effect that is ruled out.

        Only a rule about any change at all is tried so. Others give 0.
        """
        axis = self.axes[self.index]
        if not axis.has_missing or self.rule.is_increase or self.rule.entering is not None:
            return 0
        rows = self.context.matrix[self._sampled_positions()]
        new_values = np.where(np.isnan(rows[:, self.index]), axis.typical, np.nan)
        has_effect, _ = self.nearness(np.c_[rows, new_values])
        return int(has_effect.sum())

    def _sampled_positions(self) -> Ints:
        shuffled = stream(0, "pairs").permutation(len(self.context.matrix))
        return np.sort(shuffled[:PAIR_ROWS])

    def _values_to_try(self) -> Floats:
        """The feature's values in the data, or an even spread of them if there are many."""
        feature = self.context.schema.features[self.index]
        if feature.is_category:
            values = np.arange(len(feature.categories), dtype=float)
        else:
            column = self.context.matrix[:, self.index]
            values = np.unique(column[~np.isnan(column)])
        spread = np.linspace(0, len(values) - 1, min(len(values), PAIR_VALUES))
        return np.take(values, np.unique(spread.round().astype(int)))

    def _excess(self, before: Floats, after: Floats) -> Floats:
        """How far each answer moves in the way that is ruled out, beyond noise."""
        if self.rule.never == "lowers_score":
            move = before - after
        elif self.rule.never == "raises_score":
            move = after - before
        else:
            move = np.abs(after - before)
        noise = _SAME_SCORE * (1 + np.abs(before))
        return np.asarray(move - noise)


BoundRule: TypeAlias = BoundOutcomeRule | BoundPairRule


def budget_for(bound: BoundRule, seconds: float) -> SearchBudget:
    """Start the clock on a search for a row that breaks the rule."""

    def confirm(row: Floats) -> bool:
        return bool(bound.breaks(row[None, :])[0])

    return SearchBudget(time.monotonic() + seconds, confirm)
