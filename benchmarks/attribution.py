"""Exact attribution beside shap, and how steady the reasons for a decline are.

Usage: python -m benchmarks.attribution
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from sklearn.ensemble import RandomForestClassifier

import evenhand
from benchmarks.measuring import cpu_seconds, print_table
from benchmarks.setups import build
from evenhand.attribution.exact import exact_attributor
from evenhand.attribution.method import USUAL_ROWS, evenly_spaced
from evenhand.attribution.scorer import scorer_of
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.lowering import lowered_model
from evenhand.subject.subject import prepare

ROWS = 10_000
BACKGROUND_ROWS = 1000
# shap takes each row on its own, so its time for these is scaled up to all the rows.
PEER_ROWS = 250
SEEDS = (0, 1)


def on_numbers(setup):
    """The model refitted on its encoded columns, which are the features that shap knows."""
    encoded = setup.model[0].transform(setup.frame.drop(columns="target"))
    # Whole numbers, so that no value lies where shap's single precision moves a threshold.
    ranks = pd.DataFrame(encoded).rank(method="dense").add_prefix("x")
    training = setup.train.index
    return setup.model[-1].fit(ranks.loc[training], setup.train.target), ranks[:ROWS]


def our_values(subject):
    """Read the model, check its form, and attribute every row."""
    subject = replace(subject, last_lowering={})
    lowered = lowered_model(subject, subject.further_rows)
    background = evenly_spaced(subject.matrix, BACKGROUND_ROWS)
    attributor = exact_attributor(lowered, scorer_of(subject), background)
    return attributor.attribute(subject.matrix, Executor(1)).values


def beside_shap(kind):
    model, frame = on_numbers(build("adult", kind))
    definition = definition_from({"favourable": [1]})
    subject = prepare(definition, load_inputs(definition, Path(), model, frame))
    # The first call loads the compiled code.
    our_values(subject)
    values, seconds = cpu_seconds(lambda: our_values(subject))
    ours = pd.DataFrame(values, columns=subject.schema.names)
    ours = ours.reindex(columns=frame.columns, fill_value=0)

    background = evenly_spaced(frame.to_numpy(), BACKGROUND_ROWS)
    # Left to itself, shap would keep only 100 rows of the background.
    whole = shap.maskers.Independent(background, max_samples=BACKGROUND_ROWS)
    explainer = shap.TreeExplainer(model, whole, feature_perturbation="interventional")
    theirs, peer_seconds = cpu_seconds(lambda: explainer.shap_values(frame[:PEER_ROWS]))
    if isinstance(model, RandomForestClassifier):
        theirs = theirs[:, :, 1]
    peer_seconds *= ROWS / PEER_ROWS
    difference = np.abs(ours[:PEER_ROWS].to_numpy() - theirs).max()
    times = [f"{seconds:.2f} s", f"{peer_seconds:.0f} s", f"{peer_seconds / seconds:.0f}x"]
    return [f"Adult, {kind}", *times, f"{difference:.0e}"]


class Closed:
    """A classifier whose structure cannot be read."""

    def __init__(self, model):
        self.classes_ = model.classes_
        self.predict = lambda rows: model.predict(rows)
        self.predict_proba = lambda rows: model.predict_proba(rows)


def reasons_by_row(model, frame, seed):
    """By declined row: its reasons in order, and whether they are settled."""
    keys = {"favourable": [1], "inputs": list(frame), "sections": ["reasons"], "seed": seed}
    return {
        entry.row: ([reason.feature for reason in entry.reasons], entry.is_settled)
        for entry in evenhand.audit(model, frame, jobs=1, **keys).reasons
    }


def steadiness(name, model, readable, frame):
    """Compare a model's reasons between seeds, and with the exact ones of its `readable` self."""
    first, second = (reasons_by_row(model, frame, seed) for seed in SEEDS)
    changed = sum(first[row] != second[row] for row in first)
    exact = first if model is readable else reasons_by_row(readable, frame, SEEDS[0])
    is_right = [
        names[:1] == exact[row][0][:1] and set(names) == set(exact[row][0])
        for row, (names, _) in first.items()
    ]
    is_settled = [is_settled for _, is_settled in first.values()]
    shares = [np.mean(is_right), np.mean(is_settled), np.average(is_right, weights=is_settled)]
    return [name, f"{len(first):,}", changed, *(f"{share:.1%}" for share in shares)]


def main():
    columns = ["Model", "Evenhand", "shap", "Ratio", "Largest difference"]
    print_table(columns, map(beside_shap, ("boosted", "forest")))

    setup = build("adult", "boosted")
    frame = setup.frame.drop(columns="target")
    rows = [
        steadiness("Exact", setup.model, setup.model, frame),
        steadiness("Sampled", Closed(setup.model), setup.model, frame[:USUAL_ROWS]),
    ]
    columns = ["Method", "Declined", "Changed by the seed", "Right", "Settled", "Right, of those"]
    print_table(columns, rows)


if __name__ == "__main__":
    main()
