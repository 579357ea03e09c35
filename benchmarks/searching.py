"""Evenhand's searches on a set-up's declined rows, checked on the real model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_seconds
from evenhand.analyses.counterfactuals.describing import describe
from evenhand.analyses.counterfactuals.planning import plan_search
from evenhand.analyses.counterfactuals.solving import solve
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.search.goals import set_goals
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare


@dataclass(frozen=True)
class Run:
    """How one method did on some declined rows."""

    # Processor seconds a row, with the replay on the real model and without the lowering.
    seconds: float
    distances: np.ndarray
    # The shares of answers that the real model approves, and that are proved to be the nearest.
    valid: float
    proved: float = 0.0
    # Processor seconds to plan the search, once for all rows.
    preparation: float = 0.0
    # Of `seconds`, the search alone, which is all that OCEAN does.
    searching: float = 0.0


def run_search(setup, count, method, scale="range", sparsity=0.0):
    """Measure one of Evenhand's searches on the first `count` declined rows."""
    settings = {"method": method, "scale": scale, "sparsity": sparsity}
    definition = definition_from({"favourable": 1, "label": "target", "counterfactuals": settings})
    subject = prepare(definition, load_inputs(definition, Path(), setup.model, setup.frame))
    plan, preparation = cpu_seconds(lambda: plan_search(subject, subject.further_rows))
    rows = setup.declined.index[:count].to_numpy()
    goals = set_goals(subject.rule, subject.decisions, 0).take(rows)
    origin = subject.matrix[rows]
    # The first call loads the compiled kernels.
    solve(plan.searcher, origin[:1], goals.take(np.arange(1)), Executor(1), None)
    solved, seconds = cpu_seconds(lambda: solve(plan.searcher, origin, goals, Executor(1), None))
    entries = describe(plan.searcher.oracle, origin, goals, solved.solutions)
    changed = pd.DataFrame(
        [setup.declined.loc[entry.row].to_dict() | entry.changes for entry in entries]
    )
    return Run(
        seconds=seconds / len(rows),
        distances=np.array([entry.distance for entry in entries], dtype=float),
        valid=valid_share(setup, changed),
        proved=np.mean([entry.status == "optimal" for entry in entries]),
        preparation=preparation,
        searching=solved.seconds / len(rows),
    )


def valid_share(setup, changed):
    """The share of changed rows that are approved, with whole numbers inside the data's range."""
    numbers = changed[setup.numeric].astype(float)
    is_in_range = (numbers >= setup.low) & (numbers <= setup.low + setup.span)
    is_whole = numbers % 1 == 0
    is_possible = (is_in_range & is_whole).all(axis=1)
    is_approved = setup.model.predict(changed) == 1
    return np.mean(is_possible & is_approved)


def range_distances(setup, changed):
    """Each changed row's distance from its declined row, computed here and not by the product."""
    before = setup.declined[: len(changed)].reset_index(drop=True)
    after = changed.reset_index(drop=True)
    moves = after[setup.numeric].astype(float) - before[setup.numeric]
    numeric_distances = (moves.abs() / setup.span).sum(axis=1)
    categorical = before.columns.difference(setup.numeric)
    changed_categories = (after[categorical].astype(str) != before[categorical]).sum(axis=1)
    return (numeric_distances + changed_categories).to_numpy()
