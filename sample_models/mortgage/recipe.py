"""A generated extract of mortgage applications, with the lender's decisions and no model.

Two gaps are planted. Hispanic applicants have weaker credit figures and are judged like anyone
else. Black applicants are declined more often, and charged more, than their figures explain.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

SHARES = {"White": 0.58, "Black": 0.16, "Hispanic": 0.17, "Asian": 0.09}
SCORE_SHIFT = {"White": 0, "Black": -15, "Hispanic": -45, "Asian": 5}
PRODUCTS = {"Purchase": 0.4, "Refinance": 0.0, "Home improvement": -0.7}
BLACK_PENALTY_IN_LOG_ODDS = -0.8
BLACK_SURCHARGE_IN_POINTS = 0.25
NOT_PROVIDED = "Not provided"


def load_data(rows: int = 6000, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    group = pd.Series(rng.choice(list(SHARES), rows, p=list(SHARES.values())))
    is_black = group == "Black"
    product = pd.Series(rng.choice(list(PRODUCTS), rows, p=[0.5, 0.35, 0.15]))
    credit_score = rng.normal(715 + group.map(SCORE_SHIFT), 50).clip(500, 850).round()
    debt_ratio = rng.normal(37, 8, rows).clip(10, 65).round()
    ltv = rng.normal(78, 11, rows).clip(30, 100).round()

    merit = 0.022 * (credit_score - 700) - 0.07 * (debt_ratio - 37) - 0.03 * (ltv - 78)
    log_odds = 0.6 + merit + product.map(PRODUCTS) + BLACK_PENALTY_IN_LOG_ODDS * is_black
    decision = np.where(rng.random(rows) < expit(log_odds), "approved", "denied")
    action = np.where(rng.random(rows) < 0.08, "withdrawn", decision)

    fair_rate = 6.5 - 0.005 * (credit_score - 700) + 0.01 * (ltv - 78) + rng.normal(0, 0.3, rows)
    rate = fair_rate + BLACK_SURCHARGE_IN_POINTS * is_black

    is_hispanic = group == "Hispanic"
    is_withheld = rng.random(rows) < 0.05
    ethnicity = pd.Series(np.where(is_hispanic, "Hispanic", "Not Hispanic"))
    return pd.DataFrame(
        {
            "application_id": [f"A-{10_001 + row}" for row in range(rows)],
            "product": product,
            "credit_score": credit_score.astype(int),
            "debt_ratio": debt_ratio.astype(int),
            "ltv": ltv.astype(int),
            "action": action,
            "interest_rate": rate.round(3).where(action == "approved"),
            "race": group.mask(is_hispanic, "White").mask(is_withheld, NOT_PROVIDED),
            "ethnicity": ethnicity.mask(is_withheld, NOT_PROVIDED),
            "sex": rng.choice(["Female", "Male"], rows),
            **probabilities(group, rng),
        }
    )


def probabilities(group: pd.Series, rng: np.random.Generator) -> dict[str, Any]:
    """Each group's probability, by Bayes's rule from a noisy hint such as a surname gives."""
    strength = 2.0
    is_member = group.to_numpy()[:, None] == np.array(list(SHARES))
    hint = rng.normal(strength * is_member)
    posterior = softmax(np.log(list(SHARES.values())) + strength * hint, axis=1)
    return {f"p_{name.lower()}": posterior[:, place].round(4) for place, name in enumerate(SHARES)}


def fit_models(frame: pd.DataFrame) -> dict[str, Any]:
    return {}
