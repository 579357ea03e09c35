"""Numbers as people and spreadsheets spell them: `1,200`, `0,5`, `1 200` and `12%`."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal, TypeAlias

from evenhand.errors import InputError, with_remedy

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
# Besides the mark that is not the decimal one, these may separate thousands.
_GROUP_MARKS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    """What a number looks like under this decimal mark."""
    has_digit = rf"(?=[{mark}]?\d)"
    in_thousands = rf"[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_GROUP_MARKS}]\d{{3}})+"
    fraction = rf"([{mark}]\d*)?"
    exponent = r"([eE][-+]?\d{1,3})?"
    finite = rf"{has_digit}({in_thousands}|\d*){fraction}{exponent}\s?%?"
    return re.compile(rf"[-+]?({finite}|(?i:inf|infinity))", re.ASCII)


_PATTERNS = {mark: _number_pattern(mark) for mark in _OTHER_MARK}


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


def choose_decimal_mark(
    column: str,
    cells: Sequence[str],
    possible: set[DecimalMark],
    chosen: DecimalMark | None,
    file_mark: DecimalMark | None,
) -> DecimalMark:
    """The mark that the cells are read with. Refuses cells that leave it open."""
    if chosen and chosen not in possible:
        odd = next(cell for cell in cells if chosen not in decimal_marks([cell]))
        raise with_remedy(
            f"Column '{column}' holds '{odd}', which is not a number with the decimal mark "
            f"'{chosen}'.",
            "Change 'decimal' under 'read', or mend the value.",
            in_form="Choose another 'Decimal mark', or mend the value.",
            setting=("read", "decimal"),
        )
    if len(possible) == 1:
        return next(iter(possible))
    unclear = next((cell for cell in cells if "," in cell or "." in cell), None)
    if file_mark is None and unclear is not None:
        raise unclear_mark(column, unclear)
    return file_mark or "."


def unclear_mark(column: str, cell: str) -> InputError:
    """The question that a cell such as `1,200` raises."""
    return with_remedy(
        f"Column '{column}' holds '{cell}', whose mark may separate thousands or decimals.",
        "Name the file's decimal mark with 'read: {decimal: \".\"}' or 'read: {decimal: \",\"}'.",
        in_form="Choose the file's 'Decimal mark'.",
        setting=("read", "decimal"),
    )


def parse_numbers(
    cells: Sequence[str], column: str, mark: DecimalMark, percent: str | None
) -> list[int | float]:
    """The cells' numbers. A percentage is refused unless `percent` says how to read it."""
    to_plain_digits = str.maketrans(mark, ".", _OTHER_MARK[mark] + _GROUP_MARKS)
    numbers: list[int | float] = []
    for cell in cells:
        digits = _tidy(cell).translate(to_plain_digits)
        if not digits.endswith("%"):
            is_whole = digits.lstrip("+-").isdigit()
            numbers.append(int(digits) if is_whole else float(digits))
        elif percent is None:
            raise with_remedy(
                f"Column '{column}' holds percentages such as '{cell}', which a model may take as "
                "a fraction (12% is 0.12) or as points (12% is 12).",
                "Say which with 'read: {percent: fraction}' or 'read: {percent: points}'.",
                in_form="Say which under '12% means'.",
                setting=("read", "percent"),
            )
        else:
            divisor = 100 if percent == "fraction" else 1
            numbers.append(float(Decimal(digits[:-1]) / divisor))
    return numbers
