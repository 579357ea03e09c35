"""First questions to the model, so that trouble is named before any result exists."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import InputError, listing, with_remedy
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.versions import Mismatch
from evenhand.records import Ints
from evenhand.text.wording import spell

_ROWS = 500


def unseen_categories(
    frame: pd.DataFrame, known: Mapping[str, Sequence[Any]]
) -> dict[str, list[str]]:
    """The values that the model did not meet in training, by column."""
    unseen = {}
    for column, categories in known.items():
        seen = set(categories)
        values = [spell(value) for value in frame[column].dropna().unique() if value not in seen]
        if values:
            unseen[column] = values
    return unseen


def with_likely_cause(
    error: InputError,
    frame: pd.DataFrame,
    inputs: Sequence[str],
    known: Mapping[str, Sequence[Any]],
    file_rows: Ints,
) -> InputError:
    """The error with the column that is at fault, where the model's own message points to one."""
    message = getattr(error, "own_message", "") or str(error)
    sent = frame[[column for column in inputs if column in frame]].set_axis(file_rows)
    quoted = f"({message.rstrip('.')})"
    if cause := _unseen_category_cause(message, frame, known) or _missing_value_cause(
        message, sent
    ):
        return InputError(f"{cause} {quoted}", setting=("data",))
    if cause := _infinite_value_cause(message, sent):
        return with_remedy(
            cause,
            f"among the marks of a missing value, under 'read > missing'. {quoted}",
            in_form=f"under 'Further marks of a missing value'. {quoted}",
            setting=("read", "missing"),
        )
    return error


def _unseen_category_cause(
    message: str, frame: pd.DataFrame, known: Mapping[str, Sequence[Any]]
) -> str | None:
    if "unknown categor" not in message and "not in the training" not in message:
        return None
    unseen = unseen_categories(frame, known)
    if not unseen:
        return None
    column = next(iter(unseen))
    return (
        f"Column '{column}' holds {listing(unseen[column])}, which the model did not meet in "
        f"training and refuses. It knows {listing(map(spell, known[column]))}. "
        "Correct or remove those rows."
    )


def _missing_value_cause(message: str, sent: pd.DataFrame) -> str | None:
    columns = sent.columns[sent.isna().any()]
    if columns.empty or not re.search(r"\bnans?\b", message, re.IGNORECASE):
        return None
    row = sent.index[sent[columns[0]].isna()][0]
    return (
        f"The model does not accept missing values, and the data has some in {listing(columns)}, "
        f"first in data row {row + 1:,}. Fill them in, or add an imputer to the pipeline."
    )


def _infinite_value_cause(message: str, sent: pd.DataFrame) -> str | None:
    is_infinite = sent.select_dtypes("number").isin([np.inf, -np.inf])
    speaks_of_infinity = re.search(r"\binf(s|inity|inite)?\b", message, re.IGNORECASE)
    if not speaks_of_infinity or not is_infinite.any(axis=None):
        return None
    column = is_infinite.columns[is_infinite.any()][0]
    row = sent.index[is_infinite[column]][0]
    return (
        f"The model does not accept infinite values, and '{column}' has one in data row "
        f"{row + 1:,}. Replace them, or list inf"
    )


def require_steady_answers(model: Model, frame: pd.DataFrame) -> None:
    """Refuse a model whose answer for a row varies between calls, or with the rows beside it."""
    step = max(len(frame) // _ROWS, 1)
    rows = frame.iloc[::step].reset_index(drop=True)
    reversed_half = rows.iloc[len(rows) // 2 :].iloc[::-1]
    questions = [model.predict]
    if model.has_probabilities:
        questions.append(model.probabilities)
    for ask in questions:
        first = ask(rows)
        if _differ(first, ask(rows)):
            raise InputError(
                "The model answers differently each time it is asked about the same rows, so no "
                "audit of it would repeat. Fix its random seed or switch off its noise.",
                setting=("model",),
            )
        if _differ(first[reversed_half.index], ask(reversed_half.reset_index(drop=True))):
            raise InputError(
                "The model's answer for a row depends on the other rows sent with it. Evenhand "
                "audits models that judge each row alone; audit its recorded decisions instead.",
                setting=("model",),
            )


def require_sane_answers(model: Model, frame: pd.DataFrame, mismatch: Mismatch) -> None:
    """Refuse a model from another library version if it cannot answer for complete rows.

    Such a model can load without an error and then answer nonsense.
    """
    rows = frame.dropna(subset=list(model.inputs)).head(_ROWS)
    if len(rows) == 0:
        return
    try:
        if model.is_regressor:
            model.numbers(rows)
        else:
            model.predict(rows)
        if model.has_probabilities:
            model.probabilities(rows)
    except ModelError as error:
        problem = f"It fails ({error.own_message})." if error.own_message else str(error)
        raise mismatch.refusal(problem) from None


def _differ(first: Any, second: Any) -> bool:
    if first.dtype.kind == "f":
        return not np.allclose(first, second, rtol=1e-5, atol=1e-6, equal_nan=True)
    return not pd.Series(first).equals(pd.Series(second))
