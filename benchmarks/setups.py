"""The models that the search and the prover are measured on."""

import runpy
import warnings
from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def low(self):
        """The least value of each numeric column."""
        return self.frame[self.numeric].min()

    @cached_property
    def span(self):
        """The distance from the least to the greatest value of each numeric column."""
        return self.frame[self.numeric].max() - self.low

    @property
    def encoder(self):
        """The model's one-hot encoder, whose columns follow the numeric ones."""
        return self.model[0].named_transformers_["remainder"]

    @property
    def categories(self):
        """The values of each categorical column, in the encoder's order."""
        columns = zip(self.encoder.feature_names_in_, self.encoder.categories_, strict=True)
        return {name: list(values) for name, values in columns}


def load(data):
    """The rows of `adult` or `german`, with the label in `target`."""
    if data == "adult":
        frame = load_adult()
        is_favourable = frame.income == ">50K"
        return frame.drop(columns="income").assign(target=is_favourable.astype(int))
    frame = pd.read_csv(FOLDER / "german_credit" / "german.data", sep=" ", header=None)
    features = frame.iloc[:, :20].rename(columns=lambda index: f"a{index + 1}")
    # In the file, 1 is good and 2 is bad.
    return features.assign(target=2 - frame[20])


def load_adult():
    recipe = runpy.run_path(str(FOLDER / "adult" / "recipe.py"))
    return recipe["load_data"]()


def build(data, kind, trees=100):
    """Fit a `boosted`, `forest` or `network` model on 70% of the data."""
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
    declined = rows[model.predict(rows) == 0]
    return Setup(f"{data.title()}, {kind}", model, frame, numeric, declined, train)


def whole_number_trees(setup):
    """Yield the trees for a peer, with each number unscaled and counted from its least value."""
    model = setup.model[-1]
    members = np.ravel(model.estimators_)
    scaled_values = _scaled_whole_numbers(setup)
    for member in members:
        tree = member.tree_
        threshold = tree.threshold.copy()
        for feature, scaled in enumerate(scaled_values):
            nodes = tree.feature == feature
            threshold[nodes] = np.searchsorted(scaled, threshold[nodes], "right") - 0.5
        value = tree.value
        if hasattr(model, "init_"):
            # In boosting the first class scores 0, and each tree carries a share of the prior.
            prior = logit(model.init_.class_prior_[1])
            score = model.learning_rate * value + prior / len(members)
            value = np.concatenate([np.zeros_like(score), score], axis=2)
        yield {
            "feature": tree.feature.tolist(),
            "children_left": tree.children_left.tolist(),
            "children_right": tree.children_right.tolist(),
            "n_node_samples": tree.n_node_samples.tolist(),
            "threshold": threshold.tolist(),
            "value": value.tolist(),
            "max_depth": int(tree.max_depth),
        }


def _scaled_whole_numbers(setup):
    """Every whole number in each numeric column's range, scaled as the trees see it."""
    scaler = setup.model[0].named_transformers_["standardscaler"]
    columns = []
    for feature, name in enumerate(setup.numeric):
        wholes = setup.low[name] + np.arange(setup.span[name] + 1)
        scaled = (wholes - scaler.mean_[feature]) / scaler.scale_[feature]
        columns.append(scaled.astype(np.float32))
    return columns
