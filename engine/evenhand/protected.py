"""Which of the model's features stand for a protected attribute."""

import pandas as pd

from evenhand.data.schema import Schema
from evenhand.records import Floats


def protected_features(
    attribute: str, frame: pd.DataFrame, schema: Schema, matrix: Floats
) -> tuple[int, ...]:
    """The positions of the features that stand for a column, as `sex_male` does for `sex`."""
    position = schema.place(attribute)
    if position is not None:
        return (position,)
    if attribute not in frame.columns:
        return ()
    for position, feature in enumerate(schema.features):
        if feature.name.startswith(f"{attribute}_") and len(feature.categories) == 2:
            by_value = pd.Series(matrix[:, position]).groupby(frame[attribute])
            if by_value.nunique().max() == 1:
                return (position,)
    return ()
