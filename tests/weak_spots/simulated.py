"""Scored applicants whose true risk is known, with or without a weak spot."""

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand

REGIONS = ["north", "south", "east", "west", "coast"]
PLANTED_FEATURES = {"region", "income", "tenure"}


def scored(rows, seed=0, features=10):
    """Applicants with their true `risk`. Sex bears on nothing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "region": rng.choice(REGIONS, rows),
            "income": (50_000 * np.exp(rng.normal(0, 0.4, rows))).round(),
            "tenure": rng.integers(0, 20, rows),
            "debt": rng.normal(0, 1, rows).round(3),
        }
    )
    for index in range(features - 4):
        is_category = index % 4 == 3
        noise = rng.choice(list("abcdef"), rows) if is_category else rng.normal(0, 1, rows).round(3)
        frame[f"other_{index}"] = noise
    odds = -1.2 + frame.debt - np.log(frame.income / 50_000) - 0.03 * (frame.tenure - 10)
    return frame.assign(sex=rng.choice(["female", "male"], rows), risk=expit(odds))


def in_planted(frame):
    """Three conditions, which 3% of the rows meet."""
    is_inside = frame.region.isin(["north", "east"]) & (frame.income < 40_500) & (frame.tenure < 5)
    return is_inside.to_numpy()


def with_outcomes(frame, true_risk, seed=0):
    draws = np.random.default_rng([seed, 1]).random(len(frame))
    return frame.assign(outcome=np.where(draws < true_risk, "defaulted", "repaid"))


def searched(frame, **keys):
    """The audit of a column of risks, with no model."""
    usual = {
        "score": "risk",
        "decline_above": 0.4,
        "label": "outcome",
        "favourable_label": "repaid",
        "groups": ["sex"],
        "sections": ["weak_spots"],
    }
    return evenhand.audit(None, frame, jobs=1, **usual | keys)


def rows_of(spot, frame):
    """The rows that meet a spot's saved conditions, by pandas."""
    is_inside = pd.Series(True, index=frame.index)
    for condition in spot.conditions:
        column = frame[condition.feature]
        if condition.values or condition.missing:
            is_listed = column.astype(str).isin(condition.values)
            is_inside &= is_listed | (column.isna() & condition.missing)
        if condition.at_least is not None:
            is_inside &= column >= condition.at_least
        if condition.below is not None:
            is_inside &= column < condition.below
    return is_inside.to_numpy()


def overlap(first, second):
    """The rows in both, as a share of the rows in either."""
    return (first & second).sum() / (first | second).sum()
