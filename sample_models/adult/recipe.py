"""The Adult census extract, and boosted trees that are not given sex or race."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

COLUMNS = [
    "age",
    "workclass",
    "survey_weight",
    "education",
    "education_years",
    "marital_status",
    "occupation",
    "relationship",
    "race",
    "sex",
    "capital_gain",
    "capital_loss",
    "hours_per_week",
    "native_country",
    "income",
]


def load_data() -> pd.DataFrame:
    path = Path(__file__).with_name("adult.data.gz")
    frame = pd.read_csv(path, names=COLUMNS, skipinitialspace=True)
    # The weight describes the survey and not the person, and the years repeat `education`.
    return frame.drop(columns=["survey_weight", "education_years"]).replace("?", "Unknown")


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    model = make_pipeline(
        make_column_transformer(
            ("passthrough", make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore"),
        ),
        GradientBoostingClassifier(random_state=0),
    )
    inputs = frame.drop(columns=["sex", "race", "income"])
    return {"boosted.joblib": model.fit(inputs, frame["income"])}
