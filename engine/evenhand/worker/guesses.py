"""Guesses at the settings, from names and values. The user confirms every one."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from evenhand.data.values import Vocabulary, normalise_text
from evenhand.worker.preview import ColumnPreview, ModelPreview, Preview


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABEL = _words("label target outcome class y default defaulted actual repaid truth result")
_DECISION = _words("decision action approved accepted predicted prediction hired admitted selected")
_SCORE = _words("score probability proba prob pd")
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
_YES, _NO = _words("1 yes true y"), _words("0 -1 no false n")


def guess_keys(preview: Preview) -> dict[str, Any]:
    model = preview.model
    keys: dict[str, Any] = {}
    if model is None:
        keys = guess_record(preview.columns) or {"decision": None}
    taken = {*keys.values(), *(model.inputs if model else ())}
    label = _guess_label([column for column in preview.columns if column.name not in taken], model)
    taken = {*keys.values(), label}
    protected = [
        column
        for column in preview.columns
        if column.name not in taken and _tokens(column.name) & _PROTECTED
        if column.bands or len(column.values) > 1
    ]
    keys["label"] = label
    keys["groups"] = [{"column": column.name, "bands": list(column.bands)} for column in protected]
    if model is not None and model.unnamed_inputs:
        others = [name for name in preview.names if name != label]
        permitted = [name for name in others if name not in {c.name for c in protected}]
        fitting = (names for names in (others, permitted) if len(names) == model.unnamed_inputs)
        keys["inputs"] = next(fitting, [])
    return keys


def guess_record(columns: Sequence[ColumnPreview]) -> dict[str, Any]:
    """The column that seems to hold decisions, or else scores, under its key; empty if none."""
    if decision := _named(columns, _DECISION, lambda column: 0 < len(column.values) <= 10):
        return {"decision": decision}
    if score := _named(columns, _SCORE, lambda column: column.is_numeric):
        return {"score": score}
    return {}


def guess_favourable(values: Sequence[str], column: str | None) -> list[str]:
    """Empty where the words give no hint, since a wrong guess would turn every finding around."""
    words = _tokens(column or "")
    is_benefit, is_harm = bool(words & _BENEFIT), bool(words & _HARM)
    good = [v for v in values if normalise_text(v) in _GOOD or (v.startswith(">") and is_benefit)]
    if good or len(values) != 2:
        return good[:1]
    if any(normalise_text(value) in _BAD for value in values):
        return [value for value in values if normalise_text(value) not in _BAD]
    if is_benefit == is_harm or words & {"no", "not", "non"}:
        return []
    wanted = _NO if is_harm else _YES
    is_yes_or_no = all(normalise_text(value) in _YES | _NO for value in values)
    return [value for value in values if normalise_text(value) in wanted and is_yes_or_no]


def _tokens(name: str) -> set[str]:
    return {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _named(
    columns: Sequence[ColumnPreview], words: frozenset[str], fits: Callable[[ColumnPreview], bool]
) -> str | None:
    return next((c.name for c in reversed(columns) if _tokens(c.name) & words and fits(c)), None)


def _guess_label(columns: Sequence[ColumnPreview], model: ModelPreview | None) -> str | None:
    classes = Vocabulary(model.classes if model else ())

    def fits(column: ColumnPreview) -> bool:
        if model is not None and model.is_regressor:
            return column.is_numeric
        if classes.known:
            return len(column.values) > 1 and all(
                classes.find(v) is not None for v in column.values
            )
        return 1 < len(column.values) <= 10

    named = _named(columns, _LABEL, fits)
    if not named and classes.known[:2] == ["0", "1"]:
        named = _named(columns, _LABEL, lambda column: len(column.values) == len(classes.known))
    if named or model is None:
        return named
    others = [c.name for c in columns if fits(c) and not _tokens(c.name) & (_PROTECTED | _DECISION)]
    return others[-1] if others else None
