"""Roughly how long an audit will take, from its budgets and from trials. It changes no result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

from evenhand.analyses.counterfactuals.budget import STEPS_A_VALUE, Budget
from evenhand.analyses.counterfactuals.genetic import MAX_GENERATIONS
from evenhand.analyses.proxies.analysis import SPREAD_FROM_ROWS
from evenhand.analyses.proxies.duration import probe_seconds
from evenhand.analyses.weak_spots.analysis import MOST_CELLS
from evenhand.attribution.duration import exact_seconds, is_exact, sampled_queries
from evenhand.definition import Definition
from evenhand.exact.size import ModelSize, size_of
from evenhand.exact.tree_building import has_room_for
from evenhand.models.blackbox import Model
from evenhand.subject.inputs import Inputs
from evenhand.text.wording import count

# Measured on the samples and on the benchmarks' large books, on one core.
_SECONDS_TO_START_AND_REPORT = 4.5
_SECONDS_TO_START_HELPERS = 2
_SECONDS_TO_READ_A_VALUE = 1.5e-6
_SECONDS_A_CELL_OF_WEAK_SPOTS = 4e-6
_SECONDS_A_STEP = 5.5e-9
_SECONDS_TO_FIT_A_SPLIT = 1e-6
_SECONDS_TO_LOWER_A_LEAF = 6e-5
_SECONDS_TO_LOWER_A_FEATURE = 0.015
_SECONDS_A_SEARCHED_ROW = 0.0005
# The check of a lowered form, whose scattered rows take longer than those of a search.
_QUERIES_TO_CHECK = 150_000
_FIRST_CHILDREN_A_FEATURE = 18
# A proof about a model of ordinary size looks at each leaf about once for every so many leaves.
_LEAVES_A_LOOK = 60
# Leaves times features, below which proofs are seldom hard.
_HARD_FROM = 30_000
_TIMED_ROWS = 2000
# The rows that a search or a walk sends are much alike, which makes trees quicker.
_TIMED_COPIES = 20
# Before the groupings are known.
_USUAL_GROUP_COUNTS = (2, 4)
_WORTH_A_WARNING = 2
_MINUTE = 60
_HOUR = 3600


class Forecast(NamedTuple):
    seconds: float
    # If the proofs use all of their budget, and some still fail.
    longest: float


def duration_in_words(
    model: Model | None,
    frame: pd.DataFrame,
    definition: Definition,
    jobs: int | None = None,
    group_counts: Sequence[int] = _USUAL_GROUP_COUNTS,
) -> str:
    """Say how long the whole audit should take. `group_counts` has one for each grouping."""
    seconds, longest = forecast(model, frame, definition, jobs, group_counts)
    text = _in_words(seconds)
    if longest > max(_WORTH_A_WARNING * seconds, _MINUTE):
        text += f", or {_in_words(longest)} if the proofs are hard"
    return text


def forecast(
    model: Model | None,
    frame: pd.DataFrame,
    definition: Definition,
    jobs: int | None,
    group_counts: Sequence[int],
) -> Forecast:
    """The seconds from the command to the report, but for rules and optional analyses."""
    cores = jobs or joblib.cpu_count()
    feature_count = len(definition.inputs if model is None else model.inputs)
    seconds = _SECONDS_TO_START_AND_REPORT + _SECONDS_TO_READ_A_VALUE * frame.size
    if "proxy" in definition.sections and feature_count:
        if len(frame) >= SPREAD_FROM_ROWS and cores > 1:
            seconds += _SECONDS_TO_START_HELPERS
        is_sampled = definition.counterfactuals.rows != "all"
        seconds += probe_seconds(len(frame), feature_count, group_counts, is_sampled) / cores
    if definition.label and not definition.turns_off("weak_spots"):
        seconds += _SECONDS_A_CELL_OF_WEAK_SPOTS * min(frame.size, MOST_CELLS)
    if model is None:
        return Forecast(seconds, seconds)

    work = _ModelWork(model, frame, definition, cores)
    is_searched = "counterfactuals" in definition.sections
    is_attributed = not {"drivers", "reasons"}.isdisjoint(definition.sections)
    seconds += work.deciding()
    if is_attributed or (is_searched and work.has_proofs):
        seconds += work.lowering()
    if is_attributed:
        seconds += work.attributing()
    if not is_searched:
        return Forecast(seconds, seconds)
    search = work.searching()
    return Forecast(seconds + search.seconds, seconds + search.longest)


@dataclass(frozen=True)
class _ModelWork:
    """The seconds of each stage that asks or reads the model."""

    model: Model
    frame: pd.DataFrame
    definition: Definition
    cores: int

    @property
    def has_proofs(self) -> bool:
        return self._can_be_lowered and self.definition.counterfactuals.method != "search"

    def deciding(self) -> float:
        fitting = _SECONDS_TO_FIT_A_SPLIT * self._size.splits_a_row
        folds = self.definition.out_of_fold or 0
        return len(self.frame) * (4 * self._seconds_a_query + folds * fitting)

    def lowering(self) -> float:
        if not (self._size.leaves and self._can_be_lowered):
            return 0.0
        building = _SECONDS_TO_LOWER_A_LEAF * self._size.leaves
        probing = _SECONDS_TO_LOWER_A_FEATURE * self._feature_count
        return building + probing + _QUERIES_TO_CHECK * _SECONDS_A_STEP * self._size.splits_a_row

    def attributing(self) -> float:
        shape = (len(self.frame), self._feature_count)
        if is_exact(self._size, *shape):
            return exact_seconds(self._size, *shape, self.definition)
        return sampled_queries(*shape, self.definition) * self._seconds_a_query / self.cores

    def searching(self) -> Forecast:
        settings = self.definition.counterfactuals
        first_brood = _FIRST_CHILDREN_A_FEATURE * self._feature_count
        budget = Budget(self._size, settings, self._feature_count, first_brood)
        wanted = settings.rows or budget.rows
        rows = min(wanted, len(self.frame)) if isinstance(wanted, int) else len(self.frame)
        breeding = _SECONDS_A_STEP * STEPS_A_VALUE * self._feature_count
        evolving = budget.queries_a_goal * (self._seconds_a_query + breeding)
        evolving += self._seconds_a_call * MAX_GENERATIONS / budget.chunk_goals
        if not self.has_proofs:
            usual = longest = evolving
        elif not self._size.leaves:
            usual = longest = _SECONDS_A_SEARCHED_ROW
        else:
            seconds_a_leaf = _SECONDS_A_STEP * budget.steps_a_leaf
            longest = budget.mean_work(rows) * seconds_a_leaf + evolving
            looks = self._size.leaves**2 / _LEAVES_A_LOOK
            usual = min(_SECONDS_A_SEARCHED_ROW + looks * seconds_a_leaf, longest)
            if budget.is_large:
                usual = longest
            elif self._size.leaves * self._feature_count < _HARD_FROM:
                longest = usual
        searches_a_core = rows * settings.count / self.cores
        return Forecast(usual * searches_a_core, longest * searches_a_core)

    @property
    def _feature_count(self) -> int:
        return len(self.model.inputs)

    @property
    def _can_be_lowered(self) -> bool:
        return self._size.is_readable and has_room_for(self._size.leaves, self._feature_count)

    @cached_property
    def _size(self) -> ModelSize:
        return size_of(self.model)

    @cached_property
    def _seconds_a_call(self) -> float:
        """What a call takes however few its rows. The first may include setting up."""
        return min(self._timed(1), self._timed(1))

    @cached_property
    def _seconds_a_query(self) -> float:
        overhead = self._seconds_a_call
        return max(self._timed(_TIMED_ROWS) - overhead, 0) / _TIMED_ROWS

    def _timed(self, row_count: int) -> float:
        rows = self.frame.iloc[np.arange(row_count) // _TIMED_COPIES % len(self.frame)]
        started = perf_counter()
        self.model.predict(rows)
        return perf_counter() - started


def _in_words(seconds: float) -> str:
    if seconds < 1.5 * _MINUTE:
        step = 1 if seconds < _MINUTE / 4 else 5
        return f"about {step * round(seconds / step)} seconds"
    if seconds < 3 * _MINUTE:
        # Whole minutes would be out by up to a third.
        return f"about {10 * round(seconds / 10)} seconds"
    unit, name = (_HOUR, "hour") if seconds > 1.5 * _HOUR else (_MINUTE, "minute")
    return f"about {count(round(seconds / unit), name)}"


def needs_helpers(definition: Definition, inputs: Inputs) -> bool:
    """Whether the audit will use other processes. The exact search runs in threads."""
    is_genetic = (
        "counterfactuals" in definition.sections and definition.counterfactuals.method == "search"
    )
    is_probed = "proxy" in definition.sections and len(definition.groups) > 1
    return len(inputs.table.frame) >= SPREAD_FROM_ROWS and (is_genetic or is_probed)
