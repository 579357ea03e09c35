"""Guesses at the settings, from names and values. The user confirms every one."""

import re
from collections.abc import Sequence
from typing import Any

from evenhand.data.values import Vocabulary
from evenhand.text.normalising import normalise_text
from evenhand.worker.preview import ColumnPreview, ModelPreview, Preview


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABEL = _words("label target outcome class y default defaulted actual repaid truth result")
_DECISION = _words("decision action approved accepted predicted prediction hired admitted selected")
_SCORE = _words("score probability proba prob pd")
_ID = _words("id uli uuid identifier")
_PROTECTED = _words(
    "sex gender race ethnicity ethnic age religion disability disabled nationality foreign "
    "citizenship marital marriage pregnant pregnancy veteran orientation caste"
)
_GOOD = _words(
    "good approved approve accepted accept granted repaid paid hired pass passed admitted"
)
_BAD = _words("bad declined decline rejected reject denied default defaulted fail failed fraud")
# In a column with such a name, yes is the good outcome, or else the bad one.
_BENEFIT = _GOOD | _words("decision selected income salary")
_HARM = _BAD | _words("risk recid recidivism churn delinquent late arrears attrition dropout")
_YES = _words("1 yes true y")
_NO = _words("0 -1 no false n")
_NEGATIONS = _words("no not non")
# A bare `weight` is as likely to be a body's or a parcel's. The last is the US Census Bureau's.
_SAMPLE_WEIGHT = re.compile(r"(sampl(e|ing)|survey|design|row|case)\W*_?(weights?|wgt|wt)|pwgtp")
# A column with more values than this is not taken for decisions or outcomes.
_MOST_OUTCOMES = 10


def guess_record(columns: Sequence[ColumnPreview]) -> dict[str, Any]:
    """The column that seems to hold decisions, or else scores, under its key; empty if none."""
    categorical = [column for column in columns if 0 < len(column.values) <= _MOST_OUTCOMES]
    if decision := _last_named(categorical, _DECISION):
        return {"decision": decision}
    numeric = [column for column in columns if column.is_numeric and not column.seems_probability]
    if score := _last_named(numeric, _SCORE):
        return {"score": score}
    return {}


def guess_favourable(values: Sequence[str], column: str | None) -> list[str]:
    """Guess which of a column's values is good for the person.

    The list is empty where the words give no hint, since a wrong guess would turn every finding
    around.
    """
    words = words_in_name(column or "")
    is_benefit = bool(words & _BENEFIT)
    is_harm = bool(words & _HARM)
    for value in values:
        if normalise_text(value) in _GOOD or (is_benefit and value.startswith(">")):
            return [value]
    if len(values) != 2:
        return []
    if any(normalise_text(value) in _BAD for value in values):
        return [value for value in values if normalise_text(value) not in _BAD]

    is_yes_or_no = all(normalise_text(value) in _YES | _NO for value in values)
    if not is_yes_or_no or is_benefit == is_harm or words & _NEGATIONS:
        return []
    good_answers = _NO if is_harm else _YES
    return [value for value in values if normalise_text(value) in good_answers]


def words_in_name(name: str) -> set[str]:
    """The lower-case words of a name in snake case, camel case or plain text."""
    return {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _last_named(columns: Sequence[ColumnPreview], words: frozenset[str]) -> str | None:
    """The name of the last column that has one of the words in its name."""
    for column in reversed(columns):
        if words_in_name(column.name) & words:
            return column.name
    return None


def seems_protected(column: ColumnPreview) -> bool:
    if column.seems_probability:
        return False
    forms_groups = bool(column.bands) or len(column.values) > 1
    return forms_groups and bool(words_in_name(column.name) & _PROTECTED)


def guess_weight(columns: Sequence[ColumnPreview]) -> str | None:
    """The column whose name says that it holds sample weights, if there is one."""
    names = [column.name for column in columns]
    return next((name for name in names if _SAMPLE_WEIGHT.fullmatch(name.casefold())), None)


def guess_id(preview: Preview) -> str | None:
    """The first column that is called an id, and has another value in every row."""
    for column in preview.columns:
        if column.distinct == preview.rows and words_in_name(column.name) & _ID:
            return column.name
    return None


def guess_inputs(names: list[str], protected: Sequence[str], count: int) -> list[str]:
    """All the names, or all but the protected ones, if either makes `count` columns."""
    if len(names) == count:
        return names
    permitted = [name for name in names if name not in protected]
    return permitted if len(permitted) == count else []


def guess_label(columns: Sequence[ColumnPreview], model: ModelPreview | None) -> str | None:
    """Guess the column of true outcomes, by its name or else by the model's classes."""
    classes = Vocabulary(model.classes if model else ())

    def could_be_label(column: ColumnPreview) -> bool:
        if model is not None and model.is_regressor:
            return column.is_numeric
        if classes.known:
            are_classes = all(classes.find(value) is not None for value in column.values)
            return len(column.values) > 1 and are_classes
        return 1 < len(column.values) <= _MOST_OUTCOMES

    candidates = [column for column in columns if could_be_label(column)]
    label = _last_named(candidates, _LABEL)
    if not label and classes.known[:2] == ["0", "1"]:
        # The model may know the label's values only by number.
        same_size = [column for column in columns if len(column.values) == len(classes.known)]
        label = _last_named(same_size, _LABEL)
    if label or model is None:
        return label
    for column in reversed(candidates):
        if not words_in_name(column.name) & (_PROTECTED | _DECISION):
            return column.name
    return None
