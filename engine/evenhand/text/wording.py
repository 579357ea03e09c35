"""Numbers in words and figures, the same in findings, tables and charts."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeAlias

import numpy as np

from evenhand.records import Estimate

Format: TypeAlias = Callable[[float], str]


def percent(value: float) -> str:
    """A share as a percentage, which is 0.0% or 100.0% only if the share is exactly that."""
    if 0 < value < 0.0005:
        return "<0.1%"
    if 0.9995 <= value < 1:
        return ">99.9%"
    return f"{value:.1%}"


def points(value: float) -> str:
    """A difference of two shares, in signed percentage points."""
    return f"{100 * value:+.1f} pts"


def decimal(value: float) -> str:
    return f"{value:.2f}"


def fine(value: float) -> str:
    return f"{value:.3f}"


def score(value: float) -> str:
    return f"{value:.1f}"


def amount(value: float) -> str:
    """Three significant digits, but every digit before the point."""
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-4 <= size < 1e15:
        return f"{value:.3g}"
    magnitude = math.floor(math.log10(size))
    decimals = max(2 - magnitude, 0)
    return f"{value:,.{decimals}f}"


def beside(line: float) -> Format:
    """A format with two decimals, or as many more as keep a value on its own side of `line`."""

    def show(value: float) -> str:
        is_below = value < line - 1e-12
        for digits in range(2, 7):
            shown = round(value, digits)
            if (shown < line) == is_below:
                break
        return f"{shown:.{digits}f}"

    return show


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_clause(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def span(estimate: Estimate, show: Format) -> str:
    """An estimate's interval as `low to high`, or nothing if it has none."""
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{show(estimate.low)} to {show(estimate.high)}"


def with_interval(estimate: Estimate, show: Format) -> str:
    return f"{show(estimate.value)} (95% interval {span(estimate, show)})"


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


def spell(value: object) -> str:
    """A value as people write it: 3.0 is `3`, and midnight is a date."""
    if isinstance(value, float | np.floating):
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def signed(show: Format) -> Format:
    """The same format, with a plus sign before a positive value."""
    return lambda value: ("+" if value > 0 else "") + show(value)
