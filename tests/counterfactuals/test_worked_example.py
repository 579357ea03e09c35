"""The two trees of docs/search.md, and the numbers that the page gives for them."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from evenhand.exact import bounding, box_search, lower
from evenhand.exact.tree_building import cell_set
from tests.helpers import audit

PAGE = Path(__file__).parents[2] / "docs" / "search.md"
FEATURES = ["income", "debt"]
# The applicant comes first. The other rows set the features' ranges.
ROWS = pd.DataFrame([(30, 6), (0, 0), (100, 10)], columns=FEATURES)
APPLICANT_CELLS = [1, 2]
VERDICTS = {getattr(bounding, name): name for name in ("HOPELESS", "SOLVED", "UNDECIDED")}


def two_trees():
    grid = pd.MultiIndex.from_product([range(101), range(11)], names=FEATURES).to_frame(index=False)
    first = np.select([grid.income <= 49, grid.income <= 69], [0, 5], default=9)
    second = np.select([grid.debt <= 3, grid.income <= 69], [6, 2], default=3)
    forest = RandomForestRegressor(2).fit(grid, first)
    forest.estimators_ = [
        DecisionTreeRegressor().fit(grid.to_numpy(), values) for values in (first, second)
    ]
    return forest


def applicants_counterfactual():
    settings = {"method": "exact", "scale": "range", "sparsity": 0}
    result = audit(
        two_trees(),
        ROWS,
        "counterfactuals",
        favourable="higher",
        approve_from=5,
        counterfactuals=settings,
    )
    return next(entry for entry in result.counterfactuals if entry.row == 0)


def table(first_heading):
    """The rows of the page's table that starts with this heading, as lists of text."""
    blocks = PAGE.read_text().split("\n\n")
    (block,) = [block for block in blocks if block.startswith(f"| {first_heading} |")]
    return [line.strip("| ").split(" | ") for line in block.splitlines()[2:]]


def listed(numbers):
    return ", ".join(str(number) for number in numbers)


def cells_in(word):
    """Each feature here has few enough cells for one word."""
    return listed(cell for cell in range(64) if int(word) >> cell & 1)


class Watcher:
    """Runs the audit with its kernels as plain Python, and notes each step for the applicant."""

    def __init__(self, monkeypatch):
        self.steps = []
        self._uncompile(monkeypatch)
        self._lower_trees = lower.lower_trees
        self._gather = box_search.gather
        self._bound = box_search.bound
        monkeypatch.setattr(lower, "lower_trees", self.lower_trees)
        monkeypatch.setattr(box_search, "gather", self.gather)
        monkeypatch.setattr(box_search, "bound", self.bound)

    @staticmethod
    def _uncompile(monkeypatch):
        modules = [module for name, module in sys.modules.items() if name.startswith("evenhand.")]
        for module in modules:
            for name, value in list(vars(module).items()):
                if hasattr(value, "py_func"):
                    monkeypatch.setattr(module, name, value.py_func)

    def lower_trees(self, *arguments):
        self.lowered = self._lower_trees(*arguments)
        return self.lowered

    def gather(self, trees, layout, problem, scratch, budget):
        self._stack = scratch.stack
        self._budget = budget
        return self._gather(trees, layout, problem, scratch, budget)

    def bound(self, leaf_tree, problem, live, prospects, level):
        leaves = listed(live.leaf[live.start[level] : live.stop[level]])
        verdict = self._bound(leaf_tree, problem, live, prospects, level)
        if list(problem.own) == APPLICANT_CELLS:
            self.cell_cost = problem.cell_cost.copy()
            self.limits = problem.limits.copy()
            self.steps.append(
                [
                    str(len(self.steps) + 1),
                    f"{self._budget:.2f}",
                    *map(cells_in, self._stack.box[level]),
                    leaves,
                    f"{prospects.best_value.sum():g}",
                    f"{prospects.value_at_point.sum():g}",
                    f"`{VERDICTS[verdict]}`",
                ]
            )
        return verdict


@pytest.fixture(scope="module")
def compiled_answer():
    return applicants_counterfactual()


@pytest.fixture(scope="module")
def watched(compiled_answer):
    """Watch a second audit, so that no module is first imported while the kernels are swapped."""
    # The hash of a signature overflows on purpose.
    with pytest.MonkeyPatch.context() as monkeypatch, np.errstate(over="ignore"):
        watcher = Watcher(monkeypatch)
        applicants_counterfactual()
    return watcher


def test_the_cells_and_their_costs(watched):
    rows = []
    missing_cell = 0
    for name, cells in zip(FEATURES, watched.lowered.cells, strict=True):
        for cell in range(1, len(cells)):
            values = f"{cells.starts[cell - 1]:g} to {cells.ends[cell - 1]:g}"
            cost = watched.cell_cost[missing_cell + cell]
            rows.append([name, str(cell), values, f"{cost:.2f}"])
        missing_cell += len(cells)
    assert rows == table("Feature")


def test_the_leaves(watched):
    body = watched.lowered.body
    rows = []
    for leaf, tree in enumerate(body.trees.leaf_tree):
        tests = body.trees.leaf_tests[:, leaf]
        words = [cell_set(body.trees, test) for test in tests]
        rows.append([str(leaf), str(tree), *map(cells_in, words), f"{body.values[leaf, 0]:g}"])
    assert rows == table("Leaf")


def test_the_limit(watched):
    (limit,) = watched.limits
    assert f"a **limit** of {limit:g}." in PAGE.read_text()


def test_the_steps(watched):
    assert watched.steps == table("Step")


def test_the_compiled_search_gives_the_pages_answer(compiled_answer):
    assert compiled_answer.status == "optimal"
    assert compiled_answer.changes == {"income": 70}
    assert f"income of 70, at a distance of {compiled_answer.distance:.2f}" in PAGE.read_text()
