"""DiCE, NICE and OCEAN on a set-up's first declined rows."""

import contextlib
import io
import json
import os
import random
import subprocess
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_seconds
from benchmarks.searching import Run, range_distances, valid_share
from benchmarks.setups import whole_number_trees

OCEAN_SECONDS_A_ROW = 30


def _timed_run(setup, count, explain):
    """Time `explain` on each of the first declined rows, and judge the rows that it returns."""
    rows = (setup.declined.iloc[[row]] for row in range(count))
    with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
        warnings.simplefilter("ignore")
        changed, seconds = cpu_seconds(lambda: pd.concat(map(explain, rows)))
    return Run(seconds / count, range_distances(setup, changed), valid_share(setup, changed))


def run_dice(setup, count):
    import dice_ml

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 (DiCE draws from the global generator)
    texts = dict.fromkeys(setup.declined.columns.difference(setup.numeric), object)
    data = dice_ml.Data(
        dataframe=setup.train.astype(texts),
        continuous_features=setup.numeric,
        outcome_name="target",
    )
    dice = dice_ml.Dice(data, dice_ml.Model(model=setup.model, backend="sklearn"), method="genetic")

    def explain(row):
        explanation = dice.generate_counterfactuals(row.astype(texts), total_CFs=1, desired_class=1)
        return explanation.cf_examples_list[0].final_cfs_df[row.columns]

    return _timed_run(setup, count, explain)


def run_nice(setup, count):
    from nice import NICE

    columns = setup.declined.columns
    categorical = [name for name in columns if name not in setup.numeric]
    levels = {name: pd.Index(setup.frame[name].unique()) for name in categorical}

    def encode(rows):
        codes = {name: index.get_indexer(rows[name]) for name, index in levels.items()}
        return rows[columns].assign(**codes).to_numpy(float)

    def decode(matrix):
        rows = pd.DataFrame(matrix, columns=columns).astype(int)
        return rows.assign(**{name: index[rows[name]] for name, index in levels.items()})

    nice = NICE(
        predict_fn=lambda matrix: setup.model.predict_proba(decode(matrix)),
        X_train=encode(setup.train),
        y_train=setup.train.target.to_numpy(),
        cat_feat=[columns.get_loc(name) for name in levels],
        num_feat=[columns.get_loc(name) for name in setup.numeric],
        optimization="proximity",
    )
    return _timed_run(setup, count, lambda row: decode(nice.explain(encode(row))))


def run_ocean(setup, count):
    """Run OCEAN in the Python 3.12 that OCEAN_PYTHON names.

    It takes neither pipelines nor gradient boosting, so it gets the same trees with each number
    counted from its least value, as a discrete feature.
    """
    job = _ocean_job(setup, count)
    with TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job))
        runner = Path(__file__).with_name("ocean_runner.py")
        subprocess.run([os.environ["OCEAN_PYTHON"], "-W", "ignore", runner, path], check=True)
        answers = json.loads(path.read_text())

    # A row with no answer stays as it was.
    rows = [answer["row"] or row for answer, row in zip(answers, job["rows"], strict=True)]
    changed = _decoded(setup, np.array(rows))
    is_optimal = np.array([answer["is_optimal"] for answer in answers])
    distances = np.where(is_optimal, range_distances(setup, changed), np.nan)
    seconds = np.mean([answer["seconds"] for answer in answers])
    return Run(seconds, distances, valid_share(setup, changed), is_optimal.mean())


def _ocean_job(setup, count):
    """The features, the trees and the first declined rows, as `ocean_runner.py` reads them."""
    declined = setup.declined[:count]
    rows = setup.model[0].transform(declined)
    rows[:, : len(setup.numeric)] = declined[setup.numeric] - setup.low
    return {
        "numeric": {name: list(range(span + 1)) for name, span in setup.span.items()},
        "categories": setup.categories,
        "trees": list(whole_number_trees(setup)),
        "rows": rows.tolist(),
        "limit": OCEAN_SECONDS_A_ROW,
    }


def _decoded(setup, matrix):
    """OCEAN's rows in the data's own columns and units."""
    offsets, one_hot = np.hsplit(matrix, [len(setup.numeric)])
    numbers = pd.DataFrame(offsets, columns=setup.numeric) + setup.low
    texts = pd.DataFrame(setup.encoder.inverse_transform(one_hot), columns=list(setup.categories))
    return numbers.round().astype(int).join(texts)[setup.declined.columns]
