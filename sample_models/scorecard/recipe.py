"""Generated applicants, and a scorecard: each band of each characteristic earns its own points.

It is built of scikit-learn's parts, so that the sample needs no further library.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder

BANDED = ["income", "card_use_percent", "months_on_file"]


def load_data(rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    age = rng.triangular(18, 30, 80, rows).astype(int)
    income_in_hundreds = rng.lognormal(6.1, 0.4, rows).round()
    has_card = rng.random(rows) < 0.9
    frame = pd.DataFrame(
        {
            "income": (income_in_hundreds * 100).astype(int),
            "card_use_percent": np.where(has_card, 100 * rng.beta(1.5, 3, rows), np.nan).round(),
            "months_on_file": (12 * (age - 17) * rng.beta(4, 3, rows)).astype(int),
            "recent_searches": rng.poisson(1, rows).clip(max=4),
            "housing": rng.choice(["owner", "tenant", "with family"], rows, p=[0.4, 0.45, 0.15]),
            "age": age,
            "sex": rng.choice(["female", "male"], rows),
        }
    )
    means = 1.2 * np.log(frame["income"] / 45_000) + 0.4 * (frame["housing"] == "owner")
    strain = frame["card_use_percent"].fillna(45) / 30 + 0.4 * frame["recent_searches"]
    history = 0.6 * np.log1p(frame["months_on_file"])
    repays = rng.random(rows) < expit(0.5 + means + history - strain)
    return frame.assign(outcome=np.where(repays, "repaid", "defaulted"))


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    training = load_data(10 * len(frame), seed=1)
    bands = KBinsDiscretizer(5, encode="onehot-dense", quantile_method="averaged_inverted_cdf")
    attributes = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), bands), BANDED),
        (MissingIndicator(), ["card_use_percent"]),
        (OneHotEncoder(sparse_output=False), ["recent_searches", "housing"]),
    )
    model = make_pipeline(attributes, LogisticRegression(max_iter=1000))
    inputs = training.drop(columns=["age", "sex", "outcome"])
    return {"scorecard.joblib": model.fit(inputs, training["outcome"])}
