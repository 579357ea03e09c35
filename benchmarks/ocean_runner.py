"""Runs OCEAN in its own interpreter, on trees and rows that `peers.py` wrote as JSON."""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from ocean import ConstraintProgrammingExplainer
from ocean.abc import Mapper
from ocean.feature import Feature

ARRAYS = ("feature", "threshold", "children_left", "children_right", "n_node_samples", "value")


def mapper_of(job):
    """OCEAN's description of the features and their columns."""
    features = {}
    columns = []
    for name, levels in job["numeric"].items():
        features[name] = Feature(Feature.Type.DISCRETE, levels=tuple(levels), thresholds=[])
        columns.append((name, ""))
    for name, codes in job["categories"].items():
        features[name] = Feature(Feature.Type.ONE_HOT_ENCODED, codes=tuple(codes))
        columns += [(name, code) for code in codes]
    return Mapper(features, columns=pd.MultiIndex.from_tuples(columns))


def weigh_by_range(explainer, numeric):
    """Divide each number's share of the distance by its range.

    OCEAN's discrete features are whole numbers, and its distance has no weights of its own.
    """
    spans = {id(explainer.mapper[name]): len(levels) - 1 for name, levels in numeric.items()}
    distance = explainer.Lp
    unit = explainer._obj_scale

    def weighted(x, variable, **options):
        explainer._obj_scale = round(unit / spans.get(id(variable), 1))
        return distance(x, variable, **options)

    explainer.Lp = weighted


def as_estimator(tree):
    """An object that passes for a fitted scikit-learn tree."""
    arrays = {name: np.array(tree[name]) for name in ARRAYS}
    nodes = SimpleNamespace(node_count=len(tree["feature"]), max_depth=tree["max_depth"], **arrays)
    return SimpleNamespace(tree_=nodes)


def main(path):
    """Read the job from `path`, and write the answers over it."""
    job = json.loads(path.read_text())
    trees = [as_estimator(tree) for tree in job["trees"]]
    explainer = ConstraintProgrammingExplainer(trees, mapper=mapper_of(job))
    weigh_by_range(explainer, job["numeric"])
    answers = []
    for row in job["rows"]:
        started = time.process_time()
        solution = explainer.explain(
            np.array(row), y=1, norm=1, max_time=job["limit"], num_workers=1
        )
        answers.append(
            {
                "seconds": time.process_time() - started,
                "is_optimal": explainer.get_solving_status() == "OPTIMAL",
                "row": None if solution is None else [float(value) for value in solution.x],
            }
        )
    path.write_text(json.dumps(answers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
