"""German credit, with readable names, and three models that leave the protected columns out."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

NOT_INPUTS = ["sex", "age", "foreign_worker", "telephone", "outcome"]
# The file gives these as the numbers 1 to 4, and the models keep their order.
GRADED = ["instalment_share", "at_address_for", "credits_at_bank", "dependants"]
YEARS = ["under 1 year", "1 to 4 years", "4 to 7 years", "7 years or more"]


def coded(prefix: str, first: int, *meanings: str) -> dict[str, str]:
    """Map a column's codes, which count up from `first` after `prefix`, to their meanings."""
    return {f"{prefix}{number}": meaning for number, meaning in enumerate(meanings, start=first)}


# The file's columns in order; None marks a number. See ../README.md for the source of the meanings.
COLUMNS: dict[str, dict[str, str] | None] = {
    "checking_account": coded(
        "A1", 1, "no account", "overdrawn", "0 to 200 DM", "200 DM or more, or salary"
    ),
    "duration": None,
    "credit_history": coded(
        "A3",
        0,
        "past delay",
        "critical, or credits elsewhere",
        "none taken, or all repaid",
        "repaid so far",
        "all repaid at this bank",
    ),
    "purpose": coded(
        "A4",
        0,
        "other",
        "new car",
        "used car",
        "furniture",
        "radio or television",
        "appliances",
        "repairs",
        "education",
        "vacation",
        "retraining",
        "business",
    ),
    "amount": None,
    "savings": coded(
        "A6",
        1,
        "unknown or none",
        "under 100 DM",
        "100 to 500 DM",
        "500 to 1000 DM",
        "1000 DM or more",
    ),
    "employed_for": coded("A7", 1, "unemployed", *YEARS),
    "instalment_share": coded("", 1, "35% or more", "25% to 35%", "20% to 25%", "under 20%"),
    "sex": coded("A9", 1, "male", "female", "male", "male"),
    "other_debtors": coded("A10", 1, "no one", "co-applicant", "guarantor"),
    "at_address_for": coded("", 1, *YEARS),
    "property": coded(
        "A12", 1, "unknown or none", "car or other", "savings or life insurance", "real estate"
    ),
    "age": None,
    "other_plans": coded("A14", 1, "bank", "stores", "no other plan"),
    "housing": coded("A15", 1, "free", "rented", "owned"),
    "credits_at_bank": coded("", 1, "one", "two or three", "four or five", "six or more"),
    "job": coded(
        "A17",
        1,
        "unemployed or unskilled non-resident",
        "unskilled resident",
        "skilled",
        "manager or self-employed",
    ),
    "dependants": coded("", 1, "up to two", "three or more"),
    "telephone": coded("A19", 1, "no", "yes"),
    "foreign_worker": coded("A20", 1, "foreign", "not foreign"),
    "outcome": coded("", 1, "good", "bad"),
}


def load_data() -> pd.DataFrame:
    path = Path(__file__).with_name("german.data")
    raw = pd.read_csv(path, sep=" ", names=list(COLUMNS), dtype=str)
    return pd.DataFrame(
        {
            name: raw[name].astype(int) if meanings is None else raw[name].map(meanings)
            for name, meanings in COLUMNS.items()
        }
    )


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    classifiers = {
        "logistic.joblib": LogisticRegression(max_iter=1000),
        "forest.joblib": RandomForestClassifier(100, max_depth=8, random_state=0),
        "network.joblib": MLPClassifier((64, 32), alpha=3, max_iter=1000, tol=1e-3, random_state=0),
    }
    grades = [list((COLUMNS[name] or {}).values()) for name in GRADED]
    models = {}
    for file_name, classifier in classifiers.items():
        encoder = make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            (make_pipeline(OrdinalEncoder(categories=grades), StandardScaler()), GRADED),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        )
        model = make_pipeline(encoder, classifier)
        models[file_name] = model.fit(frame.drop(columns=NOT_INPUTS), frame["outcome"])
    return models
