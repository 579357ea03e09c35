"""The features that segments are made of."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.weak_spots.binning import BINS
from evenhand.data.inference import feature_kind, infer_schema
from evenhand.data.schema import Feature
from evenhand.records import Bools, Ints
from evenhand.subject.subject import Subject

# With more, a column holds names or free text.
_MOST_CATEGORIES = 1000
# A column repeats the outcome if it leaves under this share of the errors of a blind guess.
_COPY_ERRORS = 0.02


def segment_features(subject: Subject) -> list[Feature]:
    """The inputs, or the data's other columns where none are named. None is protected."""
    definition = subject.definition
    roles = (definition.label, definition.decision, definition.score)
    barred = {*roles, definition.id, definition.weight, *definition.protected}
    if subject.schema.features:
        features = [subject.schema.features[index] for index in subject.permitted_indices]
    else:
        # An amount, such as a price, follows from the decision.
        barred |= {amount.column for amount in definition.amounts}
        frame = subject.frame
        others = [name for name in frame if name not in barred and _is_usable(frame[name])]
        nominal = [name for name, own in definition.features.items() if own.kind == "category"]
        features = list(infer_schema(frame, list(map(str, others)), {}, {}, nominal).features)
    return [one for one in features if barred.isdisjoint([one.name, *one.dtypes])]


def _is_usable(column: "pd.Series[Any]") -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return bool(column.notna().any())
    try:
        distinct = column.nunique()
    except TypeError:
        # Its cells are lists or other collections.
        return False
    return distinct > 0 and (distinct <= _MOST_CATEGORIES or feature_kind(column) != "category")


def repeats_outcome(bins: Ints, is_good: Bools) -> bool:
    """Whether a column's bins all but tell the outcome, as a date of default would."""
    good = np.bincount(bins[is_good], minlength=BINS)
    others = np.bincount(bins[~is_good], minlength=BINS)
    return bool(np.minimum(good, others).sum() < _COPY_ERRORS * min(good.sum(), others.sum()))
