"""Numbers in words and figures, the same in findings, tables and charts."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from evenhand.records import Estimate

Format: TypeAlias = Callable[[float], str]

_JUST_UNDER = "just under"
_JUST_OVER = "just over"
# Less than this is the rounding of arithmetic, and no amount.
_NEGLIGIBLE = 1e-12


def percent(value: float) -> str:
    """A share as a percentage, which is 0.0% or 100.0% only if the share is exactly that."""
    if 0 < value < 0.0005:
        return "<0.1%"
    if 0.9995 <= value < 1:
        return ">99.9%"
    return f"{value:z.1%}"


def points(value: float) -> str:
    """A difference of two shares, in signed percentage points."""
    return f"{100 * value:+z.1f} pts"


def decimal(value: float) -> str:
    return f"{value:z.2f}"


def fine(value: float) -> str:
    return f"{value:z.3f}"


def score(value: float) -> str:
    return f"{value:z.1f}"


def significant(value: float, digits: int, separator: str = ",") -> str:
    """A value to at most this many significant digits, written out in full."""
    if not math.isfinite(value):
        return str(value)
    return format(Decimal(f"{value:.{digits}g}"), f"z{separator}f")


def amount(value: float) -> str:
    """Three significant digits, but every digit before the point."""
    size = abs(value)
    if size == 0:
        return "0"
    if size < _NEGLIGIBLE:
        return "almost 0"
    if not size < 1e15:
        return significant(value, 15)
    magnitude = math.floor(math.log10(size))
    decimals = max(2 - magnitude, 0)
    return f"{value:,.{decimals}f}"


def beside(line: float) -> Format:
    """A format that never hides a value's side of `line`, as in `0.80 (just under)`."""

    def show(value: float) -> str:
        is_below = value < line - _NEGLIGIBLE
        is_above = value > line + _NEGLIGIBLE
        # More than two decimals are needed only where the line itself has more.
        for digits in range(2, 7):
            shown = round(value, digits)
            if abs(shown - line) < _NEGLIGIBLE and (is_below or is_above):
                return f"{shown:z.{digits}f} ({_JUST_UNDER if is_below else _JUST_OVER})"
            if (shown < line) == is_below:
                break
        return f"{shown:z.{digits}f}"

    return show


def in_prose(shown: str) -> str:
    """A figure from `beside` as it stands before a noun: `just under 0.80`."""
    figure, side = _figure_and_side(shown)
    return f"{side} {figure}".strip()


def _figure_and_side(shown: str) -> tuple[str, str]:
    for side in (_JUST_UNDER, _JUST_OVER):
        if shown.endswith(f" ({side})"):
            return shown.removesuffix(f" ({side})"), side
    return shown, ""


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_clause(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def span(estimate: Estimate, show: Format) -> str:
    """An estimate's interval as `low to high`, or nothing if it has none."""
    if estimate.low is None or estimate.high is None:
        return ""
    # An end is qualified only where its rounding would hide that the interval crosses a line.
    low = in_prose(show(estimate.low)).removeprefix(f"{_JUST_OVER} ")
    high = in_prose(show(estimate.high)).removeprefix(f"{_JUST_UNDER} ")
    return f"{low} to {high}"


def with_interval(estimate: Estimate, show: Format) -> str:
    """An estimate as in `0.60 (95% interval 0.43 to 0.79)`."""
    return _with_brackets(show(estimate.value), f"95% interval {span(estimate, show)}")


def with_span(estimate: Estimate, show: Format) -> str:
    """An estimate as in `0.60 (0.43 to 0.79)`."""
    return _with_brackets(show(estimate.value), span(estimate, show))


def _with_brackets(shown: str, addition: str) -> str:
    figure, side = _figure_and_side(shown)
    inside = "; ".join(filter(None, [side, addition]))
    return f"{figure} ({inside})" if inside else figure


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in `1 row` and `1,200 rows`."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def series(items: Sequence[str], limit: int = 6, conjunction: str = "and") -> str:
    """Join items as in `a, b and c`, or as in `a, b and 5 more` if there are over `limit`."""
    if not items:
        return ""
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1} more"]
    head = ", ".join(items[:-1])
    last = items[-1]
    if head and last:
        return f"{head} {conjunction} {last}"
    return head or last


def capital(text: str) -> str:
    """The text with its first letter in upper case, and the rest as it is."""
    return text[:1].upper() + text[1:]


def cell(value: object) -> str:
    """A row's value as people write it, or `missing`."""
    return "missing" if value is None else spell(value)


def row_in_words(row: int, row_id: str | None) -> str:
    """A row by its position in the file and any id, as in `row 17 (id A-102)`."""
    return f"row {row} (id {row_id})" if row_id else f"row {row}"


def spell(value: object) -> str:
    """A value as people write it: 3.0 is `3`, and midnight is a date."""
    if isinstance(value, float | np.floating):
        return significant(float(value), 15, separator="")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def signed(show: Format) -> Format:
    """The same format, with a plus sign before a positive value that does not show as 0."""

    def show_signed(value: float) -> str:
        shown = show(value)
        is_positive = value > 0 and any(digit in shown for digit in "123456789")
        return f"+{shown}" if is_positive else shown

    return show_signed
