"""Numbers as people and spreadsheets spell them: `1,200`, `0,5`, `1 200` and `12%`."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal, TypeAlias

from evenhand.errors import InputError

# In English, and the commonest in German, French, Spanish and Portuguese.
EXCEL_ERRORS = frozenset(
    {
        *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
        *("#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#python!", "#getting_data"),
        *("#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nombre!", "#nom?"),
        *("#n/d", "#¡div/0!", "#¡valor!", "#¡ref!", "#¡num!", "#valor!"),
    }
)
# Marks of a missing value in a column of text. `None` and `-` are often real categories there.
MISSING_TEXT = EXCEL_ERRORS | {"", "?", "na", "n/a", "nan", "null", "<na>"}
MISSING_MARKS = MISSING_TEXT | {"none", "-", "--", ".", "n.a.", "\N{EN DASH}", "\N{EM DASH}"}

DecimalMark: TypeAlias = Literal[".", ","]
_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER_MARK = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+|\d*)([{mark}]\d*)?"
        r"([eE][-+]?\d{1,3})?\s?%?|[-+]?(?i:inf|infinity)",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}


def _tidy(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}%", "%")


def decimal_marks(cells: Iterable[str]) -> set[DecimalMark]:
    """The decimal marks under which every cell is a number."""
    marks: set[DecimalMark] = {".", ","}
    for cell in cells:
        marks = {mark for mark in marks if _PATTERNS[mark].fullmatch(_tidy(cell))}
        if not marks:
            break
    return marks


def parse_numbers(
    cells: Sequence[str], column: str, mark: DecimalMark, percent: str | None
) -> list[int | float]:
    ungrouped = str.maketrans({mark: ".", _OTHER_MARK[mark]: None} | dict.fromkeys(_GAPS))
    numbers: list[int | float] = []
    for cell in cells:
        digits = _tidy(cell).translate(ungrouped)
        if not digits.endswith("%"):
            numbers.append(int(digits) if digits.lstrip("+-").isdigit() else float(digits))
        elif percent is None:
            raise InputError(
                f"Column '{column}' holds percentages such as '{cell}', which a model may take as "
                "a fraction (12% is 0.12) or as points (12% is 12). Say which with "
                "'read: {percent: fraction}' or 'read: {percent: points}'."
            )
        else:
            numbers.append(float(Decimal(digits[:-1]) / (100 if percent == "fraction" else 1)))
    return numbers
