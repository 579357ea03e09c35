"""Applications with a planted truth."""

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand

CONTROLS = ["score", "debt", "housing"]


def applications(rows=3000, penalty=0.0, surcharge=0.0, lag=40, seed=0):
    """Black applicants' scores lag. They also lose `penalty` log-odds, and pay `surcharge`."""
    rng = np.random.default_rng(seed)
    race = rng.choice(["White", "Black", "Asian"], rows, p=[0.5, 0.3, 0.2])
    is_black = race == "Black"
    frame = pd.DataFrame(
        {
            "number": [f"A-{row}" for row in range(rows)],
            "race": race,
            "score": (rng.normal(680, 50, rows) - lag * is_black).round(),
            "debt": rng.uniform(10, 60, rows).round(1),
            "housing": rng.choice(["own", "rent", "free"], rows),
            "product": rng.choice(["fixed", "floating"], rows),
        }
    )
    merit = (frame.score - 670) / 35 - (frame.debt - 35) / 15 + 0.6 * (frame.housing == "own")
    frame["approved"] = (rng.random(rows) < expit(merit - penalty * is_black)).astype(int)
    frame["rate"] = 6 - 0.3 * merit + surcharge * is_black + rng.normal(0, 0.3, rows)
    return frame


def audit(frame, reference="White", **keys):
    usual = {
        "decision": "approved",
        "favourable": 1,
        "groups": [{"column": "race", "reference": reference}],
        "sections": ["groups"],
    }
    return evenhand.audit(None, frame, jobs=1, **usual | keys)


def gap(result, basis, group="Black", outcome="approval"):
    (found,) = (
        one
        for one in result.disparities
        if (one.basis, one.group, one.outcome) == (basis, group, outcome)
    )
    return found


def from_counts(strata):
    """Applications from (approved, rows), by product and then by race."""
    return pd.DataFrame(
        {"product": product, "race": race, "approved": int(row < approved)}
        for product, groups in strata.items()
        for race, (approved, rows) in groups.items()
        for row in range(rows)
    )


def omissions(result):
    return " ".join(one.text for one in result.not_assessed)
