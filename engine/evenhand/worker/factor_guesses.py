"""Guesses at controls, strata and amounts, from the names of columns."""

from collections.abc import Sequence

from evenhand.worker.guesses import words_in_name
from evenhand.worker.preview import ColumnPreview

_FACTORS = {
    *("income", "debt", "dti", "ltv", "cltv", "fico", "score", "amount", "value", "savings"),
    *("delinquencies", "bankruptcy", "experience", "education", "degree", "tenure", "claims"),
}
# These speak of an area or of a code, and not of the person.
_NOT_FACTORS = {"tract", "msa", "median", "zip", "type"}
_STRATA = {"product", "job", "position", "role", "requisition", "department", "program", "purpose"}
_MOST_STRATA = 200
_LOWER_IS_BETTER = {"rate", "apr", "spread", "premium", "fee", "fees", "price", "charges"}
_HIGHER_IS_BETTER = {"salary", "pay", "wage", "bonus", "limit", "offer", "compensation"}


def guess_controls(columns: Sequence[ColumnPreview]) -> list[str]:
    names = {column.name: words_in_name(column.name) for column in columns if column.distinct > 1}
    return [name for name, words in names.items() if words & _FACTORS and not words & _NOT_FACTORS]


def guess_within(columns: Sequence[ColumnPreview]) -> str | None:
    for column in columns:
        if 1 < column.distinct <= _MOST_STRATA and words_in_name(column.name) & _STRATA:
            return column.name
    return None


def guess_amounts(columns: Sequence[ColumnPreview]) -> list[str]:
    """The columns with the name of a price or of pay. Words such as `Exempt` can make one text."""
    return [
        column.name
        for column in columns
        if guess_better(column.name) and (column.is_numeric or column.distinct > 20)
    ]


def guess_better(name: str) -> str | None:
    """Guess which way an amount is better for the person. None where its name gives no hint."""
    words = words_in_name(name)
    is_lower = bool(words & _LOWER_IS_BETTER)
    if is_lower == bool(words & _HIGHER_IS_BETTER):
        return None
    return "lower" if is_lower else "higher"
