"""Running a search over many goals, in chunks that workers can share."""

import math
from dataclasses import replace
from time import perf_counter

import numpy as np

from evenhand.analyses.counterfactuals.compiling import COMPILING
from evenhand.analyses.counterfactuals.exact import Incumbents
from evenhand.analyses.counterfactuals.genetic import evolve
from evenhand.analyses.counterfactuals.options import find_options
from evenhand.analyses.counterfactuals.searcher import Search, Searcher, Stopwatch
from evenhand.records import Floats, Ints, Record
from evenhand.runtime.execution import Executor
from evenhand.runtime.garbage import without_collections
from evenhand.search.goals import Goals
from evenhand.search.space import Rows
from evenhand.stats.randomness import stream

# From this many goals on, there are at least two chunks for workers to share.
SHARED_FROM = 200
_MOST_THREADS_A_CHUNK = 4


class Solution(Record):
    """One option for one goal."""

    goal: int
    option: int
    # The new values by feature index; empty where nothing was found.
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
    """Find the options for each goal, starting from its row of `origin`.

    `model_key` stands for the model in cache keys.
    """
    if executor.cluster is None:
        searcher = replace(searcher, threads=min(executor.cores, _MOST_THREADS_A_CHUNK))
    chunks = _chunks(len(goals), searcher.budget.chunk_goals)
    mean_work = searcher.budget.mean_work(len(goals))
    settings = (searcher.constraints, searcher.seed, searcher.count, searcher.exact is None)
    tasks = []
    keys = []
    for number, chunk in enumerate(chunks):
        inputs = (origin[chunk], goals.take(chunk), number, mean_work)
        tasks.append((searcher, *inputs))
        keys.append((model_key, settings, inputs))

    if tasks and executor.cluster is None:
        executor.progress(COMPILING, 0, 1)
        if executor.side is not None:
            executor.side.wait_for(COMPILING)
        with without_collections():
            _compile(searcher, origin[:1], goals.take(np.arange(1)))
    started = perf_counter()
    # The exact search spends its time in compiled code that releases the interpreter lock.
    use_threads = searcher.exact is not None
    parts = executor.map(
        "Searching for counterfactuals", _solve_chunk, tasks, Solved, keys=keys, threads=use_threads
    )
    seconds = min(perf_counter() - started, sum(part.seconds for part in parts))
    solutions = tuple(
        solution.model_copy(update={"goal": int(chunk[solution.goal])})
        for chunk, part in zip(chunks, parts, strict=True)
        for solution in part.solutions
    )
    return Solved(solutions=solutions, seconds=seconds)


def _chunks(count: int, most_goals: int) -> list[Ints]:
    """Divide the goals without regard to the workers, so that results do not depend on them."""
    if count == 0:
        return []
    if count < min(SHARED_FROM, most_goals):
        return [np.arange(count)]
    pairs = math.ceil(count / most_goals / 2)
    return np.array_split(np.arange(count), 2 * pairs)


def _compile(searcher: Searcher, origin: Floats, goals: Goals) -> None:
    """Compile the search by running it briefly.

    Otherwise every worker would compile it at once, and within the search's own time.
    """
    rows = searcher.constraints.rows(origin)
    if searcher.exact is None:
        space = searcher.constraints.space
        rng = stream(0, "unused")
        evolve(searcher.oracle, space, rows, goals, searcher.donors, rng, generations=1)
    else:
        none_rejected = np.zeros((1, 1), dtype=np.uint64)
        searcher.exact.improve(rows, goals, Incumbents.at_start(rows), none_rejected, max_work=0)


def _solve_chunk(
    searcher: Searcher, origin: Floats, goals: Goals, number: int, mean_work: int
) -> Solved:
    rng = stream(searcher.seed, "search", number)
    stopwatch = Stopwatch()

    def search(rows: Rows, owners: Ints) -> Incumbents:
        return Search(searcher, rows, goals.take(owners), rng, stopwatch, mean_work).run()

    options_by_goal = find_options(searcher.constraints.rows(origin), searcher.count, search)
    solutions = tuple(
        Solution(
            goal=goal,
            option=rank,
            moves={feature: option.row[feature] for feature in sorted(option.moved)},
            distance=option.cost if math.isfinite(option.cost) else None,
            lower_bound=option.lower_bound if math.isfinite(option.lower_bound) else None,
        )
        for goal, options in enumerate(options_by_goal)
        for rank, option in enumerate(options, start=1)
    )
    return Solved(solutions=solutions, seconds=stopwatch.seconds)
