"""The nearest valid row for each goal, by the best means that the model allows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter

import numpy as np

from evenhand.analyses.counterfactuals.constraints import Constraints
from evenhand.analyses.counterfactuals.exact import ExactSearch, Incumbents
from evenhand.analyses.counterfactuals.genetic import Donors, evolve
from evenhand.exact.boxes import TIE
from evenhand.exact.form import Words
from evenhand.records import Bools, Floats, Ints
from evenhand.search.goals import Goals, Oracle
from evenhand.search.space import Rows, changed, distances

# What the exact search may spend on a goal in each pass, counted in leaves looked at. A pass is
# cut short for all if the goals' average would exceed MEAN_WORK.
PASSES = (3 * 10**6, 3 * 10**7, 3 * 10**8)
MEAN_WORK = 4 * 10**7
# How often the real model may overrule a row whose score was within rounding of the threshold.
MAX_REJECTIONS = 24


@dataclass(frozen=True)
class Searcher:
    """Everything that a search needs but the rows."""

    oracle: Oracle
    constraints: Constraints
    donors: Donors
    exact: ExactSearch | None
    seed: int
    # How many options to find for each goal.
    count: int


@dataclass
class Stopwatch:
    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds += perf_counter() - started


@dataclass
class Search:
    """One search for a set of goals. Only rows that the real model confirmed are ever kept."""

    searcher: Searcher
    rows: Rows
    goals: Goals
    rng: np.random.Generator
    stopwatch: Stopwatch
    known: Incumbents = field(init=False)

    def run(self) -> Incumbents:
        self.known = Incumbents.at_start(self.rows)
        if self.searcher.exact is None:
            self._evolve(self._unsettled())
        else:
            self._prove(self.searcher.exact)
        known = self.known
        known.lower_bound[:] = np.where(self._is_settled(), known.cost, known.lower_bound)
        if self.searcher.exact is None and self.searcher.oracle.model.unread_by_trial:
            # Even a row whose inputs are all frozen may have a way out through those columns.
            known.lower_bound[:] = 0
        return known

    def _is_settled(self) -> Bools:
        return self.known.lower_bound >= self.known.cost * (1 - 100 * TIE)

    def _unsettled(self) -> Ints:
        return np.flatnonzero(~self._is_settled())

    def _prove(self, exact: ExactSearch) -> None:
        rejected = np.zeros((len(self.goals), MAX_REJECTIONS), dtype=np.uint64)
        for max_work in PASSES:
            waiting = self._unsettled()
            spare = MEAN_WORK * max(len(self.goals), 8) - self.known.work.sum()
            if len(waiting) == 0 or spare <= 0:
                break
            max_work = min(max_work, spare // len(waiting))
            while len(waiting):
                found = self._ask(exact, waiting, rejected, max_work, certainly=False)
                self.known.lower_bound[waiting] = found.lower_bound
                is_refused = self._keep_valid(
                    waiting, found.best, found.cost < self.known.cost[waiting]
                )
                waiting = waiting[is_refused]
                has_room = rejected[waiting, -1] == 0
                rejected[waiting] = np.column_stack(
                    [found.signature[is_refused], rejected[waiting, :-1]]
                )
                if len(crowded := waiting[~has_room]):
                    safe = self._ask(exact, crowded, rejected, max_work, certainly=True)
                    self._keep_valid(crowded, safe.best, safe.cost < self.known.cost[crowded])
                waiting = waiting[has_room]
            if max_work == PASSES[0]:
                # A good row narrows the longer passes, and stands if they too run out.
                self._evolve(self._unsettled())

    def _ask(
        self, exact: ExactSearch, places: Ints, rejected: Words, max_work: int, certainly: bool
    ) -> Incumbents:
        known = self.known.take(places)
        rows, goals = self.rows.take(places), self.goals.take(places)
        with self.stopwatch.running():
            found = exact.improve(rows, goals, known, rejected[places], max_work, certainly)
        self.known.work[places] += found.work
        return found

    def _evolve(self, places: Ints) -> None:
        searcher = self.searcher
        strict = replace(searcher.oracle, is_quick=False)
        # A quick oracle can misjudge a row, and then that goal is searched again without it.
        for oracle in [searcher.oracle, *[strict] * searcher.oracle.is_quick]:
            if len(places) == 0:
                break
            rows, goals, space = (
                self.rows.take(places),
                self.goals.take(places),
                searcher.constraints.space,
            )
            with self.stopwatch.running():
                found = evolve(oracle, space, rows, goals, searcher.donors, self.rng)
            cost = distances(space, rows.origin, found)
            places = places[
                self._keep_valid(places, found, (cost > 0) & (cost < self.known.cost[places]))
            ]

    def _keep_valid(self, places: Ints, found: Floats, is_new: Bools) -> Bools:
        """Put the new rows to the real model and the constraints. Return which were refused."""
        is_refused = np.zeros(len(places), dtype=bool)
        if not is_new.any():
            return is_refused
        places, found, constraints = places[is_new], found[is_new], self.searcher.constraints
        rows, reading = (
            self.rows.take(places),
            self.searcher.oracle.confirm(found),
        )
        is_valid = self.goals.reached(reading, places) & constraints.allow(rows, found)
        is_valid &= changed(rows.origin, found).any(axis=1)
        self.known.best[places[is_valid]] = found[is_valid]
        self.known.cost[places[is_valid]] = distances(constraints.space, rows.origin, found)[
            is_valid
        ]
        is_refused[is_new] = ~is_valid
        return is_refused
