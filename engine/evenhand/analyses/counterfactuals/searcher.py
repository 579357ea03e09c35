"""The nearest valid row for each goal, by the best means that the model allows."""

import copy
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter

import numpy as np

from evenhand.analyses.counterfactuals.budget import FIRST_WORK, Budget
from evenhand.analyses.counterfactuals.constraints import Constraints
from evenhand.analyses.counterfactuals.exact import ExactSearch, Incumbents
from evenhand.analyses.counterfactuals.genetic import Donors, evolve
from evenhand.exact.boxes import TIE
from evenhand.exact.cell_sets import Words
from evenhand.records import Bools, Floats, Ints
from evenhand.search.goals import Goals, Oracle
from evenhand.search.space import Rows, changed, distances

# What the exact search may spend on a goal in each pass, counted in leaves looked at. A pass is
# cut short for all if the goals' average would exceed their budget.
PASSES = (FIRST_WORK, 3 * 10**7, 2 * 10**8, 3 * 10**8)
# Fewer goals than this still get the total work of this many.
_MIN_GOALS_BUDGETED = 8
# With this share of the goals waiting, some will stay unproved.
_MANY_WAITING = 0.25
# How often the real model may overrule a row whose score was within rounding of the threshold.
MAX_REJECTIONS = 24
_PARTS_A_THREAD = 4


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
    budget: Budget
    # How many threads share the few hard goals of a chunk, which would else keep one core late.
    threads: int = 1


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
    # What the exact search may spend on the average goal.
    mean_work: int
    known: Incumbents = field(init=False)

    def run(self) -> Incumbents:
        self.known = Incumbents.at_start(self.rows)
        if self.searcher.exact is None:
            self._evolve_all()
        else:
            self._prove(self.searcher.exact)
        is_settled = self._is_settled()
        self.known.lower_bound[is_settled] = self.known.cost[is_settled]
        if self.searcher.exact is None and self.searcher.oracle.model.unread_by_trial:
            # Even a row whose inputs are all frozen may have a way out through those columns.
            self.known.lower_bound[:] = 0
        return self.known

    def _is_settled(self) -> Bools:
        """Whether each goal's bound has met its cost, so that no nearer row exists."""
        return self.known.lower_bound >= self.known.cost * (1 - 100 * TIE)

    def _unsettled(self) -> Ints:
        return np.flatnonzero(~self._is_settled())

    def _prove(self, exact: ExactSearch) -> None:
        """Run the exact search on the unsettled goals, in passes of growing length."""
        # By goal, the signatures of the rows that the real model refused, the latest first.
        rejected = np.zeros((len(self.goals), MAX_REJECTIONS), dtype=np.uint64)
        total_work = self.mean_work * max(len(self.goals), _MIN_GOALS_BUDGETED)
        has_evolved = False
        has_evolved_all = False
        for pass_work in PASSES:
            waiting = self._unsettled()
            if len(waiting) == 0:
                break
            affordable = (total_work - self.known.work.sum()) // len(waiting)
            if pass_work in PASSES[1:-2] and affordable >= sum(PASSES[-2:]):
                # A pass that is cut off wastes its last round, and here there is no need to ration.
                continue
            max_work = min(pass_work, affordable)
            if max_work < PASSES[0]:
                break
            is_last = max_work < pass_work or pass_work == PASSES[-1]
            if is_last and pass_work != PASSES[0] and not has_evolved:
                # A good row narrows the last pass. It takes longer to find than most proofs do,
                # so it is not sought sooner.
                has_evolved = True
                has_evolved_all = len(waiting) >= _MANY_WAITING * len(self.goals)
                if has_evolved_all:
                    self._evolve_all()
                else:
                    self._evolve(waiting, copy.deepcopy(self.rng))
                waiting = self._unsettled()
            while len(waiting):
                waiting = self._attempt(exact, waiting, rejected, max_work)
        if len(self._unsettled()) and not has_evolved_all:
            self._evolve_all()

    def _attempt(self, exact: ExactSearch, indices: Ints, rejected: Words, max_work: int) -> Ints:
        """Search exactly for these goals once, and return those that need another attempt."""
        proposed = self._improve(exact, indices, rejected, max_work, certainly=False)
        self.known.lower_bound[indices] = proposed.lower_bound
        is_refused = self._keep_valid(indices, proposed.best, proposed.cost)

        refused: Ints = indices[is_refused]
        has_room: Bools = rejected[refused, -1] == 0
        rejected[refused, 1:] = rejected[refused, :-1]
        rejected[refused, 0] = proposed.signature[is_refused]

        # After too many refusals, settle for a row that is clear of the threshold.
        exhausted = refused[~has_room]
        if len(exhausted):
            safe = self._improve(exact, exhausted, rejected, max_work, certainly=True)
            self._keep_valid(exhausted, safe.best, safe.cost)
        return refused[has_room]

    def _improve(
        self, exact: ExactSearch, indices: Ints, rejected: Words, max_work: int, certainly: bool
    ) -> Incumbents:
        """Run the exact search for these goals, and count its time and work."""

        def improve(part: Ints) -> Incumbents:
            known = self.known.take(part)
            rows = self.rows.take(part)
            goals = self.goals.take(part)
            return exact.improve(rows, goals, known, rejected[part], max_work, certainly)

        threads = self.searcher.threads
        with self.stopwatch.running():
            if threads == 1 or max_work <= PASSES[0]:
                proposed = improve(indices)
            else:
                parts = np.array_split(indices, min(len(indices), _PARTS_A_THREAD * threads))
                with ThreadPoolExecutor(threads) as pool:
                    proposed = Incumbents.joined(list(pool.map(improve, parts)))
        self.known.work[indices] += proposed.work
        return proposed

    def _evolve_all(self) -> None:
        """Run the genetic search just as if there were no other, and keep what is nearer.

        Goals learn from each other, so only with the proved ones too is it sure that no unproved
        goal ends farther than under that search alone.
        """
        proved = self.known
        self.known = Incumbents.at_start(self.rows)
        self._evolve(self._unsettled(), self.rng)
        is_nearer = self.known.cost < proved.cost * (1 - 100 * TIE)
        proved.best[is_nearer] = self.known.best[is_nearer]
        proved.cost[is_nearer] = self.known.cost[is_nearer]
        self.known = proved

    def _evolve(self, indices: Ints, rng: np.random.Generator) -> None:
        """Run the genetic search for these goals."""
        space = self.searcher.constraints.space
        oracles = [self.searcher.oracle]
        if self.searcher.oracle.is_quick:
            # A quick oracle can misjudge a row, and then that goal is searched again without it.
            oracles.append(replace(self.searcher.oracle, is_quick=False))
        for oracle in oracles:
            if len(indices) == 0:
                break
            rows = self.rows.take(indices)
            goals = self.goals.take(indices)
            with self.stopwatch.running():
                proposed = evolve(oracle, space, rows, goals, self.searcher.donors, rng)
            cost = distances(space, rows.origin, proposed)
            # A row that comes back unchanged means that nothing was found.
            cost[cost == 0] = np.inf
            is_refused = self._keep_valid(indices, proposed, cost)
            indices = indices[is_refused]

    def _keep_valid(self, indices: Ints, proposed: Floats, cost: Floats) -> Bools:
        """Keep each nearer row that the real model and the constraints accept.

        Return, for each of the goals, whether a nearer row was refused.
        """
        is_nearer = cost < self.known.cost[indices]
        is_refused = np.zeros(len(indices), dtype=bool)
        if not is_nearer.any():
            return is_refused
        indices = indices[is_nearer]
        proposed = proposed[is_nearer]
        rows = self.rows.take(indices)
        constraints = self.searcher.constraints

        reading = self.searcher.oracle.confirm(proposed)
        is_valid = self.goals.reached(reading, indices) & constraints.allow(rows, proposed)
        is_valid &= changed(rows.origin, proposed).any(axis=1)
        checked_cost = distances(constraints.space, rows.origin, proposed)
        self.known.best[indices[is_valid]] = proposed[is_valid]
        self.known.cost[indices[is_valid]] = checked_cost[is_valid]
        is_refused[is_nearer] = ~is_valid
        return is_refused
