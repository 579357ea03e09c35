"""Generated candidates with the scores that a screening tool gave them, and no model.

Two gaps are planted. Women apply more often for the job in which everyone scores lower, and score
like men in each job. Black candidates score lower in every job.
"""

from typing import Any

import numpy as np
import pandas as pd

RACES = {"White": 0.52, "Black": 0.18, "Hispanic": 0.17, "Asian": 0.12, "Pacific Islander": 0.01}
MEAN_SCORE = {"Warehouse": 68, "Sales": 61, "Office": 53}
JOB_SHARES_OF_WOMEN = [0.15, 0.3, 0.55]
JOB_SHARES_OF_MEN = [0.55, 0.3, 0.15]
BLACK_PENALTY_IN_POINTS = -5
NOT_GIVEN = "Declined to say"


def load_data(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    sex = pd.Series(rng.choice(["Female", "Male"], rows))
    race = pd.Series(rng.choice(list(RACES), rows, p=list(RACES.values())))
    job_if_woman = rng.choice(list(MEAN_SCORE), rows, p=JOB_SHARES_OF_WOMEN)
    job_if_man = rng.choice(list(MEAN_SCORE), rows, p=JOB_SHARES_OF_MEN)
    job = pd.Series(np.where(sex == "Female", job_if_woman, job_if_man))
    mean_score = job.map(MEAN_SCORE) + BLACK_PENALTY_IN_POINTS * (race == "Black")
    return pd.DataFrame(
        {
            "candidate_id": [f"C-{10_001 + row}" for row in range(rows)],
            "job": job,
            "screening_score": rng.normal(mean_score, 11).clip(0, 100).round(1),
            "sex": sex.mask(rng.random(rows) < 0.03, NOT_GIVEN),
            "race": race.mask(rng.random(rows) < 0.05, NOT_GIVEN),
        }
    )


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    return {}
