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
    # Processor seconds a row, with the replay on the real model and without the lowering.
    seconds: float
    distances: np.ndarray
    valid: float
    proved: float = 0.0
    preparation: float = 0.0
    # Of `seconds`, the search alone, which is all that OCEAN does.
    searching: float = 0.0


def run_search(setup, count, method, scale="range", sparsity=0.0):
    settings = {"method": method, "scale": scale, "sparsity": sparsity}
    definition = definition_from({"favourable": 1, "label": "target", "counterfactuals": settings})
    subject = prepare(definition, load_inputs(definition, Path(), setup.model, setup.frame))
    plan, preparation = cpu_seconds(lambda: plan_search(subject, subject.further_rows))
    rows = setup.declined.index[:count].to_numpy()
    goals, origin = set_goals(subject.rule, subject.decisions, 0).take(rows), subject.matrix[rows]
    # The first call loads the compiled kernels.
    solve(plan.searcher, origin[:1], goals.take(np.arange(1)), Executor(1), None)
    solved, seconds = cpu_seconds(lambda: solve(plan.searcher, origin, goals, Executor(1), None))
    entries = describe(plan.searcher.oracle, origin, goals, solved.solutions)
    changed = pd.DataFrame([setup.declined.loc[e.row].to_dict() | e.changes for e in entries])
    return Run(
        seconds / len(rows),
        np.array([entry.distance for entry in entries], dtype=float),
        valid_share(setup, changed),
        np.mean([entry.status == "optimal" for entry in entries]),
        preparation,
        solved.seconds / len(rows),
    )


def valid_share(setup, changed):
    numbers, data = changed[setup.numeric].astype(float), setup.frame[setup.numeric]
    in_range = ((numbers >= data.min()) & (numbers <= data.max()) & (numbers % 1 == 0)).all(axis=1)
    return np.mean(in_range & (setup.model.predict(changed) == 1))


def range_distances(setup, changed):
    """From the first declined rows, computed here and not by the product."""
    before, changed = (
        setup.declined[: len(changed)].reset_index(drop=True),
        changed.reset_index(drop=True),
    )
    data, others = setup.frame[setup.numeric], before.columns.difference(setup.numeric)
    moved = (changed[setup.numeric].astype(float) - before[setup.numeric]).abs() / (
        data.max() - data.min()
    )
    return (
        moved.sum(axis=1) + (changed[others].astype(str) != before[others]).sum(axis=1)
    ).to_numpy()
