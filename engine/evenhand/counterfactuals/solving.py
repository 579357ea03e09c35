"""Running a search over many goals in chunks, and checking what it returns."""

import math
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from evenhand.counterfactuals.constraints import Constraints
from evenhand.counterfactuals.genetic import Donors, evolve
from evenhand.counterfactuals.goals import Goals, Oracle
from evenhand.counterfactuals.space import Rows, changed, distances
from evenhand.execution import Executor
from evenhand.randomness import stream
from evenhand.records import Floats, Ints, Record

CHUNK_GOALS = 256
# From this many goals on, there are at least two chunks for workers to share.
SHARED_FROM = 200


@dataclass(frozen=True)
class Searcher:
    """Everything that a chunk's search needs but the chunk."""

    oracle: Oracle
    constraints: Constraints
    donors: Donors
    seed: int


class Solution(Record):
    goal: int
    # The new values by feature position; empty where nothing was found.
    moves: dict[int, float]
    distance: float | None
    # None where it is proved that no counterfactual exists.
    lower_bound: float | None


class Solved(Record):
    solutions: tuple[Solution, ...]
    seconds: float


def solve(
    searcher: Searcher, origin: Floats, goals: Goals, executor: Executor, model_key: object
) -> Solved:
    """`origin` has a row for each goal. `model_key` stands for the model in cache keys."""
    chunks = _chunks(len(goals))
    tasks = [
        (searcher, origin[chunk], goals.take(chunk), number) for number, chunk in enumerate(chunks)
    ]
    keys = [(model_key, searcher.constraints, searcher.seed, task[1:]) for task in tasks]
    started = perf_counter()
    parts = executor.map("Searching for counterfactuals", _solve_chunk, tasks, Solved, keys=keys)
    solutions = tuple(
        solution.model_copy(update={"goal": int(chunk[solution.goal])})
        for chunk, part in zip(chunks, parts, strict=True)
        for solution in part.solutions
    )
    seconds = min(perf_counter() - started, sum(part.seconds for part in parts))
    return Solved(solutions=solutions, seconds=seconds)


def _chunks(count: int) -> list[Ints]:
    """Fixed by the number of goals alone, so that results do not depend on the workers."""
    pieces = 2 * math.ceil(count / CHUNK_GOALS / 2) if count >= SHARED_FROM else 1
    return np.array_split(np.arange(count), pieces) if count else []


def _solve_chunk(searcher: Searcher, origin: Floats, goals: Goals, number: int) -> Solved:
    started = perf_counter()
    rows, rng = searcher.constraints.rows(origin), stream(searcher.seed, "search", number)
    best = _search(searcher, rows, goals, rng)
    cost = distances(searcher.constraints.space, origin, best)
    is_stuck = (rows.low <= rows.high).sum(axis=1) == 0
    solutions = [
        Solution(
            goal=goal,
            moves={int(place): best[goal, place] for place in np.flatnonzero(moved)},
            distance=cost[goal] if moved.any() else None,
            lower_bound=None if is_stuck[goal] else 0,
        )
        for goal, moved in enumerate(changed(origin, best))
    ]
    return Solved(solutions=tuple(solutions), seconds=perf_counter() - started)


def _search(searcher: Searcher, rows: Rows, goals: Goals, rng: np.random.Generator) -> Floats:
    """Rows that the real model and the constraints accept; the origin where there is none."""
    space, strict = searcher.constraints.space, replace(searcher.oracle, is_quick=False)
    best, waiting = rows.origin.copy(), np.arange(len(goals))
    # A quick oracle can misjudge a row, and then that goal is searched again without it.
    for oracle in [searcher.oracle, *[strict] * searcher.oracle.is_quick]:
        some, their_goals = rows.take(waiting), goals.take(waiting)
        found = evolve(oracle, space, some, their_goals, searcher.donors, rng)
        is_valid = their_goals.reached(strict.ask(found), np.arange(len(waiting)))
        is_valid &= searcher.constraints.allow(some, found)
        best[waiting[is_valid]] = found[is_valid]
        waiting = waiting[~is_valid & changed(some.origin, found).any(axis=1)]
        if len(waiting) == 0:
            break
    return best
