"""The models that the search and the prover are measured on."""

import runpy
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.data.samples import FOLDER

TREE_SETUPS = [(data, kind) for data in ("german", "adult") for kind in ("boosted", "forest")]


@dataclass(frozen=True)
class Setup:
    name: str
    model: Pipeline
    # Every row, with the label in `target`, where 1 is favourable.
    frame: pd.DataFrame
    numeric: list[str]
    declined: pd.DataFrame
    train: pd.DataFrame


def load(data):
    if data == "adult":
        frame = runpy.run_path(str(FOLDER / "adult" / "recipe.py"))["load_data"]()
        return frame.drop(columns="income").assign(target=(frame.income == ">50K") * 1)
    frame = pd.read_csv(FOLDER / "german_credit" / "german.data", sep=" ", header=None)
    return frame.iloc[:, :20].rename(columns=lambda at: f"a{at + 1}").assign(target=2 - frame[20])


def build(data, kind, trees=100):
    frame = load(data)
    train, test = train_test_split(frame, test_size=0.3, random_state=0)
    features = frame.drop(columns="target")
    numeric = list(features.select_dtypes("number"))
    known = [sorted(features[column].unique()) for column in features if column not in numeric]
    estimator = {
        "boosted": GradientBoostingClassifier(n_estimators=trees, random_state=0),
        "forest": RandomForestClassifier(trees, max_depth=8, random_state=0),
        "network": MLPClassifier(
            (64, 32), max_iter=300 if data == "german" else 30, random_state=0
        ),
    }[kind]
    encode = OneHotEncoder(categories=known, sparse_output=False)
    model = make_pipeline(
        make_column_transformer((StandardScaler(), numeric), remainder=encode), estimator
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(train.drop(columns="target"), train.target)
    # German credit has too few declined test rows, so declined training rows follow them.
    rows = pd.concat([test, train]).drop(columns="target")
    return Setup(
        f"{data.title()}, {kind}", model, frame, numeric, rows[model.predict(rows) == 0], train
    )


def whole_number_trees(setup, low, span):
    """The trees for a peer, with each number unscaled and counted from its least value."""
    prepare, model = setup.model[0], setup.model[-1]
    scaler, members = prepare.transformers_[0][1], np.ravel(model.estimators_)
    for member in members:
        tree = member.tree_
        threshold, value = tree.threshold.copy(), tree.value
        for at in range(len(span)):
            wholes = low[at] + np.arange(span[at] + 1)
            scaled = ((wholes - scaler.mean_[at]) / scaler.scale_[at]).astype(np.float32)
            mine = tree.feature == at
            threshold[mine] = np.searchsorted(scaled, threshold[mine], "right") - 0.5
        if hasattr(model, "init_"):
            # The first class scores 0, and each tree carries a share of the prior.
            score = model.learning_rate * value + logit(model.init_.class_prior_[1]) / len(members)
            value = np.concatenate([0 * score, score], axis=2)
        lists = ("feature", "children_left", "children_right", "n_node_samples")
        yield {name: getattr(tree, name).tolist() for name in lists} | {
            "threshold": threshold.tolist(),
            "value": value.tolist(),
            "max_depth": int(tree.max_depth),
        }
