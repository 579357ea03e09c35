"""Running a search over many goals, in chunks that workers can share."""

import math
from time import perf_counter

import numpy as np

from evenhand.analyses.counterfactuals.exact import Incumbents
from evenhand.analyses.counterfactuals.genetic import evolve
from evenhand.analyses.counterfactuals.options import find_options
from evenhand.analyses.counterfactuals.searcher import Search, Searcher, Stopwatch
from evenhand.records import Floats, Ints, Record
from evenhand.runtime.execution import Executor
from evenhand.search.goals import Goals
from evenhand.search.space import Rows
from evenhand.stats.randomness import stream

CHUNK_GOALS = 256
# From this many goals on, there are at least two chunks for workers to share.
SHARED_FROM = 200


class Solution(Record):
    goal: int
    option: int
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
    stage, chunks = "Searching for counterfactuals", _chunks(len(goals))
    tasks = [
        (searcher, origin[part], goals.take(part), number) for number, part in enumerate(chunks)
    ]
    settings = (searcher.constraints, searcher.seed, searcher.count, searcher.exact is None)
    keys = [(model_key, settings, task[1:]) for task in tasks]
    if tasks and executor.cluster is None:
        executor.progress("Preparing the search (slow only the first time)", 0, 1)
        _compile(searcher, origin[:1], goals.take(np.arange(1)))
    started = perf_counter()
    # The exact search spends its time in kernels that release the interpreter lock.
    parts = executor.map(
        stage, _solve_chunk, tasks, Solved, keys=keys, threads=bool(searcher.exact)
    )
    seconds = min(perf_counter() - started, sum(part.seconds for part in parts))
    solutions = tuple(
        solution.model_copy(update={"goal": int(chunk[solution.goal])})
        for chunk, part in zip(chunks, parts, strict=True)
        for solution in part.solutions
    )
    return Solved(solutions=solutions, seconds=seconds)


def _chunks(count: int) -> list[Ints]:
    """Fixed by the number of goals alone, so that results do not depend on the workers."""
    pieces = 2 * math.ceil(count / CHUNK_GOALS / 2) if count >= SHARED_FROM else 1
    return np.array_split(np.arange(count), pieces) if count else []


def _compile(searcher: Searcher, origin: Floats, goals: Goals) -> None:
    """Once here, and not in every worker at once or inside the search's own time."""
    rows, rng = searcher.constraints.rows(origin), stream(0, "unused")
    if searcher.exact is None:
        evolve(
            searcher.oracle,
            searcher.constraints.space,
            rows,
            goals,
            searcher.donors,
            rng,
            generations=1,
        )
    else:
        nothing = Incumbents.at_start(rows)
        searcher.exact.improve(rows, goals, nothing, np.zeros((1, 1), dtype=np.uint64), max_work=0)


def _solve_chunk(searcher: Searcher, origin: Floats, goals: Goals, number: int) -> Solved:
    rng, stopwatch = stream(searcher.seed, "search", number), Stopwatch()

    def search(rows: Rows, owners: Ints) -> Incumbents:
        return Search(searcher, rows, goals.take(owners), rng, stopwatch).run()

    found = find_options(searcher.constraints.rows(origin), searcher.count, search)
    solutions = tuple(
        Solution(
            goal=goal,
            option=rank,
            moves={place: option.row[place] for place in sorted(option.moved)},
            distance=option.cost if math.isfinite(option.cost) else None,
            lower_bound=option.lower_bound if math.isfinite(option.lower_bound) else None,
        )
        for goal, options in enumerate(found)
        for rank, option in enumerate(options, start=1)
    )
    return Solved(solutions=solutions, seconds=stopwatch.seconds)
