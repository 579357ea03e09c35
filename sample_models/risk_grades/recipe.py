"""Generated applicants in three ordered grades, and a forest that is not given region or sex."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

SAVINGS = ["none", "some", "ample"]


def load_data(rows: int = 2000, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    region = rng.choice(["city", "town", "rural"], rows, p=[0.5, 0.3, 0.2])
    is_rural = region == "rural"
    savings = rng.integers(3, size=rows)
    income_in_hundreds = rng.lognormal(6.1 - 0.25 * is_rural, 0.35).round()
    frame = pd.DataFrame(
        {
            "income": (income_in_hundreds * 100).astype(int),
            "debt_ratio": rng.beta(2, 5, rows).round(2),
            "years_of_credit": rng.poisson(9 - 3 * is_rural),
            "missed_payments": rng.poisson(0.7, rows),
            "savings": np.array(SAVINGS)[savings],
            "region": region,
            "sex": rng.choice(["female", "male"], rows),
        }
    )
    finances = 2 * np.log(frame["income"] / 42_000) - 4 * frame["debt_ratio"] + 0.4 * savings
    history = 0.1 * frame["years_of_credit"] - 0.6 * frame["missed_payments"]
    score = finances + history + rng.normal(0, 0.5, rows)
    grades = pd.cut(score, [-np.inf, -1.1, -0.1, np.inf], labels=["decline", "review", "accept"])
    return frame.assign(grade=grades.astype(str))


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    training = load_data(2 * len(frame), seed=1)
    model = make_pipeline(
        make_column_transformer(
            (OrdinalEncoder(categories=[SAVINGS]), ["savings"]), remainder="passthrough"
        ),
        RandomForestClassifier(40, max_depth=6, random_state=0),
    )
    inputs = training.drop(columns=["region", "sex", "grade"])
    return {"forest.joblib": model.fit(inputs, training["grade"])}
