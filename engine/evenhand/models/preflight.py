"""A first conversation with the model, so that trouble is named before any result exists."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.versions import Mismatch
from evenhand.text.wording import spell

_ROWS = 500


def unseen_categories(
    frame: pd.DataFrame, known: Mapping[str, Sequence[Any]]
) -> dict[str, list[str]]:
    """By column, the values that the model did not meet in training."""
    unseen = {
        column: [spell(value) for value in frame[column].dropna().unique() if value not in values]
        for column, values in ((column, set(values)) for column, values in known.items())
    }
    return {column: values for column, values in unseen.items() if values}


def with_likely_cause(
    error: InputError,
    frame: pd.DataFrame,
    inputs: Sequence[str],
    known: Mapping[str, Sequence[Any]],
) -> InputError:
    """The error with the column that is at fault, where the model's own message points to one."""
    said = getattr(error, "own_message", "") or str(error)
    quoted = f"({said.rstrip('.')})"
    if "unknown categor" in said or "not in the training" in said:
        for column, values in unseen_categories(frame, known).items():
            return InputError(
                f"Column '{column}' holds {listing(values)}, which the model did not meet in "
                f"training and refuses. It knows {listing(map(spell, known[column]))}. "
                f"Correct or remove those rows. {quoted}"
            )
    sent = frame[[column for column in inputs if column in frame]]
    gaps = sent.columns[sent.isna().any()]
    if len(gaps) and re.search(r"\bnans?\b", said, re.IGNORECASE):
        row = np.flatnonzero(frame[gaps[0]].isna())[0]
        return InputError(
            f"The model does not accept missing values, and the data has some in {listing(gaps)}, "
            f"first in data row {row + 1:,}. Fill them in, or add an imputer to the pipeline. "
            f"{quoted}"
        )
    infinite = sent.select_dtypes("number").isin([np.inf, -np.inf])
    if infinite.any(axis=None) and re.search(r"\binf(s|inity|inite)?\b", said, re.IGNORECASE):
        column = infinite.columns[infinite.any()][0]
        return InputError(
            f"The model does not accept infinite values, and '{column}' has one in data row "
            f"{np.flatnonzero(infinite[column])[0] + 1:,}. Replace them, or list inf among the "
            f"marks of a missing value, under 'read > missing'. {quoted}"
        )
    return error


def require_steady_answers(model: Model, frame: pd.DataFrame) -> None:
    """The same row must get the same answer, whenever it is asked and beside whichever rows."""
    rows = frame.iloc[:: max(len(frame) // _ROWS, 1)].reset_index(drop=True)
    half = rows.iloc[len(rows) // 2 :].iloc[::-1]
    for ask in [model.predict, *[model.probabilities] * model.has_probabilities]:
        first = ask(rows)
        if _differ(first, ask(rows)):
            raise InputError(
                "The model answers differently each time it is asked about the same rows, so no "
                "audit of it would repeat. Fix its random seed or switch off its noise."
            )
        if _differ(first[half.index], ask(half.reset_index(drop=True))):
            raise InputError(
                "The model's answer for a row depends on the other rows sent with it. Evenhand "
                "audits models that judge each row alone; audit its recorded decisions instead."
            )


def require_sane_answers(model: Model, frame: pd.DataFrame, mismatch: Mismatch) -> None:
    """A model from another library version can load without an error and then answer nonsense."""
    rows = frame.dropna(subset=list(model.inputs)).head(_ROWS)
    try:
        if len(rows):
            (model.numbers if model.is_regressor else model.predict)(rows)
        if len(rows) and model.has_probabilities:
            model.probabilities(rows)
    except ModelError as error:
        raise mismatch.refusal(
            f"It fails ({error.own_message})." if error.own_message else str(error)
        ) from None


def _differ(first: Any, second: Any) -> bool:
    if first.dtype.kind == "f":
        return not np.allclose(first, second, rtol=1e-5, atol=1e-6, equal_nan=True)
    return not pd.Series(first).equals(pd.Series(second))
