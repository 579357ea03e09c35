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


def _run(setup, count, explain):
    rows = (setup.declined.iloc[[place]] for place in range(count))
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
        found = dice.generate_counterfactuals(row.astype(texts), total_CFs=1, desired_class=1)
        return found.cf_examples_list[0].final_cfs_df[row.columns]

    return _run(setup, count, explain)


def run_nice(setup, count):
    from nice import NICE

    columns = setup.declined.columns
    levels = {c: pd.Index(setup.frame[c].unique()) for c in columns if c not in setup.numeric}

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
    return _run(setup, count, lambda row: decode(nice.explain(encode(row))))


def run_ocean(setup, count):
    """OCEAN needs Python 3.12, whose interpreter OCEAN_PYTHON names.

    It takes neither pipelines nor gradient boosting, so it gets the same trees with each number
    counted from its least value, as a discrete feature.
    """
    prepare, data = setup.model[0], setup.frame[setup.numeric]
    encoder, low, span = (
        prepare.named_transformers_["remainder"],
        data.min(),
        data.max() - data.min(),
    )
    names = dict(zip(encoder.feature_names_in_, encoder.categories_, strict=True))
    rows = prepare.transform(setup.declined[:count])
    rows[:, : len(span)] = setup.declined[:count][setup.numeric] - low
    job = {
        "numeric": {name: list(range(span[name] + 1)) for name in span.index},
        "categories": {name: list(codes) for name, codes in names.items()},
        "trees": list(whole_number_trees(setup, low.to_numpy(), span.to_numpy())),
        "rows": rows.tolist(),
        "limit": OCEAN_SECONDS_A_ROW,
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job))
        runner = Path(__file__).with_name("ocean_runner.py")
        subprocess.run([os.environ["OCEAN_PYTHON"], "-W", "ignore", runner, path], check=True)
        answers = json.loads(path.read_text())

    found = np.array(
        [answer["row"] or own for answer, own in zip(answers, job["rows"], strict=True)]
    )
    numbers = (pd.DataFrame(found[:, : len(span)], columns=span.index) + low).round()
    texts = pd.DataFrame(encoder.inverse_transform(found[:, len(span) :]), columns=list(names))
    changed = numbers.astype(int).join(texts)[setup.declined.columns]
    is_optimal = np.array([answer["is_optimal"] for answer in answers])
    distances = np.where(is_optimal, range_distances(setup, changed), np.nan)
    seconds = np.mean([answer["seconds"] for answer in answers])
    return Run(seconds, distances, valid_share(setup, changed), is_optimal.mean())
