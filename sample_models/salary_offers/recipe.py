"""Generated job candidates, and a regression that is given their last salary but not their sex."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

EDUCATION = ["school", "bachelor", "master"]


def load_data(rows: int = 1500, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    sex = rng.choice(["female", "male"], rows)
    education = rng.integers(3, size=rows)
    years = rng.integers(0, 31, rows)
    test_score = rng.binomial(100, rng.beta(12, 6, rows))
    worth = 28_000 + 700 * years + 5000 * education + 150 * test_score
    last_salary = worth * rng.normal(np.where(sex == "female", 0.85, 0.97), 0.07)
    offer = 0.5 * worth + 0.55 * last_salary + rng.normal(0, 1500, rows)
    return pd.DataFrame(
        {
            "years_of_work": years,
            "education": np.array(EDUCATION)[education],
            "test_score": test_score,
            "last_salary": last_salary.round(-2).astype(int),
            "sex": sex,
            "offer": offer.round(-2).astype(int),
        }
    )


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    training = load_data(2 * len(frame), seed=1)
    model = HistGradientBoostingRegressor(
        max_iter=60, max_depth=3, categorical_features=["education"], random_state=0
    )
    inputs = training.drop(columns=["sex", "offer"])
    return {"boosted.joblib": model.fit(inputs, training["offer"])}
