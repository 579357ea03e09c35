"""A guess at the columns that give each row's probability of each group."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from evenhand.subject.probable_groupings import ROUNDING

# The names that surname and geography tools give their columns.
_GROUPS = {
    "White": "white|whi",
    "Black": "black|bla|african american",
    "Hispanic": "hispanic|hisp|his|latino",
    "Asian or Pacific Islander": "api|aapi",
    "Asian": "asian|asi",
    "Pacific Islander": "pacific islander|pacific|nhpi",
    "American Indian or Alaska Native": "aian|american indian|native american|native",
    "Two or more races": "multiracial|multiple|multi|mult other|two or more|2prace",
    "Other": "other|oth",
    "Female": "female|woman",
    "Male": "male|man",
}
_PROBABILITY = re.compile(r"\b(p|pr|prob|proba|probability|pred|posterior|proxy|bif?sg)\b")


def group_named_in(column: str) -> tuple[str, str] | None:
    """The group that a column's name speaks of, and the rest of that name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold()
    words = " ".join(re.findall(r"[a-z0-9]+", spaced))
    for label, spellings in _GROUPS.items():
        rest, found = re.subn(rf"\b(nh |non hispanic )?({spellings})\b", "", words, count=1)
        if found:
            return label, rest.strip()
    return None


def guess_probabilities(frame: pd.DataFrame) -> list[str]:
    """The last set of columns that are named alike for groups, and that sum to one in most rows."""
    families: dict[str, list[str]] = {}
    for name in frame.columns:
        named = group_named_in(name)
        if named is None or not is_float_dtype(frame[name]):
            continue
        _, rest = named
        if not rest or _PROBABILITY.search(rest):
            families.setdefault(rest, []).append(name)
    for names in reversed(families.values()):
        sums = frame[names].dropna(how="all").sum(axis=1).to_numpy(float)
        is_one = np.abs(sums - 1) <= ROUNDING * len(names)
        if len(names) > 1 and 2 * is_one.sum() > len(sums):
            return names
    return []
