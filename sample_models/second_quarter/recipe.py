"""Two generated quarters of loan applications, each with its model, and the audit of the first.

Two changes are planted. The second model also reads the district, which goes with race, so Black
applicants lose through the model. From May on, Hispanic applicants come with more debt, so they
lose under either model.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evenhand
from evenhand.definition import read_definition
from evenhand.report.number import numbered

ROWS = 12_000
SHARES = {"White": 0.55, "Black": 0.17, "Hispanic": 0.18, "Asian": 0.1}
SHARE_IN_THE_SOUTH = {"White": 0.15, "Black": 0.75, "Hispanic": 0.15, "Asian": 0.15}
CREDIT_SHIFT = {"White": 0, "Black": -3, "Hispanic": -3, "Asian": 2}
SOUTH_PENALTY_IN_LOG_ODDS = -0.7
MORE_DEBT_FROM = pd.Timestamp("2026-05-01")
MORE_DEBT_IN_POINTS = 7
INPUTS = ["credit_score", "debt_ratio", "income"]


def applicants(start: str, seed: int) -> pd.DataFrame:
    """The applicants of the 90 days from `start`."""
    rng = np.random.default_rng(seed)
    race = pd.Series(rng.choice(list(SHARES), ROWS, p=list(SHARES.values())))
    days = pd.to_timedelta(np.sort(rng.integers(90, size=ROWS)), unit="D")
    applied_on = pd.Series(pd.Timestamp(start) + days)
    has_more_debt = (race == "Hispanic") & (applied_on >= MORE_DEBT_FROM)
    is_south = rng.random(ROWS) < race.map(SHARE_IN_THE_SOUTH)
    credit_score = rng.normal(700 + race.map(CREDIT_SHIFT), 50).clip(450, 850).round()
    debt_ratio = rng.normal(35 + MORE_DEBT_IN_POINTS * has_more_debt, 8).clip(5, 70).round()
    income = rng.lognormal(np.log(60_000), 0.4, ROWS).round(-2)
    merit = 0.018 * (credit_score - 700) - 0.07 * (debt_ratio - 35) + 0.8 * np.log(income / 60_000)
    chance = expit(1.7 + merit + SOUTH_PENALTY_IN_LOG_ODDS * is_south)
    return pd.DataFrame(
        {
            "applied_on": applied_on.dt.strftime("%Y-%m-%d"),
            "credit_score": credit_score.astype(int),
            "debt_ratio": debt_ratio.astype(int),
            "income": income.astype(int),
            "district": np.where(is_south, "South", "North"),
            "race": race,
            "sex": rng.choice(["Female", "Male"], ROWS),
            "outcome": np.where(rng.random(ROWS) < chance, "repaid", "defaulted"),
        }
    )


def load_data() -> pd.DataFrame:
    return applicants("2026-04-01", seed=2)


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    training = applicants("2025-10-01", seed=0)
    inputs = {"first_quarter.joblib": INPUTS, "second_quarter.joblib": [*INPUTS, "district"]}
    models = {}
    for name, columns in inputs.items():
        prepare = make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(),
        )
        pipeline = make_pipeline(prepare, LogisticRegression())
        models[name] = pipeline.fit(training[columns], training["outcome"])
    return models


def further_files(files: dict[str, bytes]) -> dict[str, bytes]:
    """The first quarter's audit, under the second's settings."""
    keys = read_definition(Path(__file__).with_name("audit.yaml")).as_keys()
    settings = ("use", "label", "favourable", "approve_from", "groups", "sections")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "first_quarter.joblib")
        model.write_bytes(files[model.name])
        audit = evenhand.audit(
            model,
            applicants("2026-01-01", seed=1),
            title="Quarterly audit",
            notes="The data is generated, and describes no real people or lender.",
            data_period="2026 Q1",
            jobs=1,
            **{key: keys[key] for key in settings},
        )
    # Without the day, the timings and the folder of this run, so that every copy is the same.
    update = {
        "scope": audit.scope.model_copy(update={"date": "2026-04-15"}),
        "definition": audit.definition | {"model": model.name},
        "settings": audit.settings | {"model": model.name},
        "seconds": {},
    }
    return {"first_quarter.json": numbered(audit.model_copy(update=update)).to_json().encode()}
