"""The models that the search and the prover are measured on."""

import runpy
import warnings
from dataclasses import dataclass

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.samples import FOLDER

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
