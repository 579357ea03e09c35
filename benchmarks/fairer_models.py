"""The search for a less discriminatory model, beside reweighting and Fairlearn.

An argument names a folder that holds UCI's taiwan_credit_default.csv and bank.csv.
"""

import io
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.measuring import cpu_seconds, print_table
from benchmarks.setups import load
from evenhand.analyses.alternatives.analysis import ALTERNATIVES
from evenhand.analyses.alternatives.candidate import fit_candidate
from evenhand.analyses.alternatives.results import parity
from evenhand.analyses.context import AuditContext
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import Definition
from evenhand.runtime.execution import Executor
from evenhand.stats.auroc import binary_auroc
from evenhand.subject.inputs import load_inputs

LOSSES = (0.005, 0.01, 0.02)
POWERS = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4)
# Fairlearn's bounds, as shares of the model's own distance from equal rates.
BOUNDS = (0.75, 0.5, 0.25, 0.05)
RESAMPLES = 60
SPLITS = (1, 2)


@dataclass(frozen=True)
class Case:
    name: str
    # The features, with the favourable outcome as 1 in `target` and the two groups in `group`.
    frame: pd.DataFrame
    approve_from: float


def cases(folder):
    adult = load("adult").rename(columns={"sex": "group"})
    yield Case("Adult, by sex", adult.drop(columns="race"), 0.5)
    if folder is None:
        return
    taiwan = pd.read_csv(folder / "taiwan_credit_default.csv")
    taiwan["target"] = 1 - taiwan.pop("default payment")
    taiwan["group"] = np.where(taiwan.pop("AGE") <= 25, "to 25", "older")
    yield Case("Taiwan credit, by age", taiwan.drop(columns=["SEX", "MARRIAGE"]), 0.8)
    bank = pd.read_csv(folder / "bank.csv", sep=";")
    bank["target"] = (bank.pop("y") == "yes").astype(int)
    bank["group"] = np.where(bank.pop("marital") == "married", "married", "unmarried")
    yield Case("Bank marketing, by marriage", bank, 0.2)


def features(frame):
    return frame.drop(columns=["target", "group"])


def fitted_model(train):
    numbers = make_column_selector(dtype_include="number")
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = make_column_transformer(("passthrough", numbers), remainder=encode)
    trees = LGBMClassifier(n_estimators=100, num_leaves=8, n_jobs=1, verbose=-1)
    return make_pipeline(prepare, trees).fit(features(train), train.target)


def by_reweighting(model, train, test):
    """The scores of the unseen rows, for each power of Kamiran and Calders' weights."""
    expected = train.target.map(train.target.value_counts(normalize=True))
    cell = train.groupby(["group", "target"]).target.transform("size")
    weights = expected * train.groupby("group").target.transform("size") / cell
    fitting, unseen = (model[0].transform(features(rows)) for rows in (train, test))
    return [
        clone(model[1]).fit(fitting, train.target, weights**power).predict_proba(unseen)[:, 1]
        for power in POWERS
    ]


def by_fairlearn(model, train, test):
    """The mean score of ExponentiatedGradient's mixture, for each bound."""
    fitting, unseen = (model[0].transform(features(rows)) for rows in (train, test))
    approved = pd.Series(model[1].predict(fitting), train.index)
    distance = (approved.groupby(train.group).mean() - approved.mean()).abs().max()
    scores = []
    for share in BOUNDS:
        constraint = DemographicParity(difference_bound=share * distance)
        mixture = ExponentiatedGradient(clone(model[1]), constraint)
        mixture.fit(fitting, train.target, sensitive_features=train.group)
        parts = [
            weight * mixture.predictors_[index].predict_proba(unseen)[:, 1]
            for index, weight in mixture.weights_.items()
            if weight > 0
        ]
        scores.append(sum(parts))
    return scores


def by_evenhand(model, train, test, approve_from):
    """The scores of each model on the search's frontier, the search, and its two times."""
    keys = {"label": "target", "favourable": 1, "groups": ["group"], "approve_from": approve_from}
    definition = Definition(alternatives={"train_with_groups": True}, **keys)
    inputs = load_inputs(definition, Path(), model, train)
    context = AuditContext(definition, inputs, Executor(jobs=1))
    started = time.perf_counter()
    results, seconds = cpu_seconds(lambda: ALTERNATIVES.run(context, AnalysisResults()))
    on_the_clock = time.perf_counter() - started
    search = results.alternatives
    scores = []
    for point in search.frontier:
        candidate = fit_candidate(context, search.trials[point.trial].variant, search.aim)
        loaded = joblib.load(io.BytesIO(candidate.content))
        scores.append(loaded.predict_proba(test[loaded.feature_names_in_])[:, 1])
    return scores, search, (seconds, on_the_clock)


def reached(original, scores, test, share, rows):
    """The ratio nearest to 1 at each loss, on the line through a method's unbeaten models."""
    good = test.target.to_numpy(bool)[rows]
    is_first = (test.group == test.group.iloc[0]).to_numpy()[rows]

    def figures(score):
        approved = score[rows] > np.quantile(score[rows], 1 - share)
        ratio = approved[is_first].mean() / approved[~is_first].mean()
        return binary_auroc(good, score[rows]), parity(ratio)

    points = np.array(sorted(map(figures, [original, *scores]), reverse=True))
    losses = figures(original)[0] - points[:, 0]
    best = np.maximum.accumulate(points[:, 1])
    is_unbeaten = points[:, 1] == best
    return np.interp(LOSSES, losses[is_unbeaten], best[is_unbeaten])


def one_split(case, seed):
    """The ratios by method and loss, the margin of Evenhand's lead at each loss, and the times."""
    shuffled = case.frame.sample(frac=1, random_state=seed).reset_index(drop=True)
    half = len(shuffled) // 2
    train, test = shuffled[:half], shuffled[half:].reset_index(drop=True)
    model = fitted_model(train)
    original = model.predict_proba(features(test))[:, 1]
    share = (original >= case.approve_from).mean()
    own, search, (seconds, on_the_clock) = by_evenhand(model, train, test, case.approve_from)
    reweighted, reweighting_seconds = cpu_seconds(lambda: by_reweighting(model, train, test))
    reduced, fairlearn_seconds = cpu_seconds(lambda: by_fairlearn(model, train, test))

    def all_methods(rows):
        methods = ([], reweighted, reduced, own)
        return np.array([reached(original, scores, test, share, rows) for scores in methods])

    found = all_methods(np.arange(len(test)))
    resamples = np.random.default_rng(0).integers(len(test), size=(RESAMPLES, len(test)))
    draws = np.array([all_methods(rows) for rows in resamples])
    margins = 1.96 * (draws[:, 3] - draws[:, 1:3].max(axis=1)).std(axis=0)
    times = [reweighting_seconds, fairlearn_seconds, seconds, on_the_clock, os.getloadavg()[0]]
    return found, margins, times, search.is_confirmed


def compare(case):
    """One row for each loss and a row of times, as means over the splits."""
    splits = [one_split(case, seed) for seed in SPLITS]
    found, margins, times, confirmed = (np.mean(part, axis=0) for part in zip(*splits, strict=True))
    leads = found[3] - found[1:3].max(axis=0)
    ratios = [
        [case.name, loss, *(f"{ratio:.2f}" for ratio in column), f"{lead:+.2f} ± {margin:.2f}"]
        for loss, column, lead, margin in zip(LOSSES, found.T, leads, margins, strict=True)
    ]
    *seconds, load_average = times
    cells = [*(f"{one:.0f} s" for one in seconds), f"{load_average:.1f}", f"{confirmed:.0%}"]
    return ratios, [case.name, *cells]


def main():
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    ratios, times = zip(*map(compare, cases(folder)), strict=True)
    methods = ["Reweighting", "Fairlearn", "Evenhand"]
    columns = ["Data", "AUROC lost", "The model", *methods, "Lead over the better peer"]
    print_table(columns, [row for rows in ratios for row in rows])
    print_table(["Processor time", *methods, "Evenhand on the clock", "Load", "Confirmed"], times)


if __name__ == "__main__":
    main()
