"""Numbers in words and figures, the same in findings, tables and charts."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeAlias

import numpy as np

from evenhand.records import Estimate

Format: TypeAlias = Callable[[float], str]


def percent(value: float) -> str:
    """Never 0.0% or 100.0% for a share that is not."""
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def points(value: float) -> str:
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
    return f"{value:,.{max(2 - math.floor(math.log10(size)), 0)}f}"


def beside(line: float) -> Format:
    """Two decimals, or as many more as keep a value on its own side of `line`."""

    def show(value: float) -> str:
        for digits in range(2, 7):
            shown = round(value, digits)
            if (shown < line) == (value < line - 1e-12):
                break
        return f"{shown:.{digits}f}"

    return show


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_clause(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def span(estimate: Estimate, show: Format) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{show(estimate.low)} to {show(estimate.high)}"


def with_interval(estimate: Estimate, show: Format) -> str:
    return f"{show(estimate.value)} (95% interval {span(estimate, show)})"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(items: Sequence[str], limit: int = 6, conjunction: str = "and") -> str:
    """`a, b and c`."""
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def cell(value: object) -> str:
    return "missing" if value is None else spell(value)


def spell(value: object) -> str:
    """A value as people write it: 3.0 is `3`, and midnight is a date."""
    if isinstance(value, float | np.floating):
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def signed(show: Format) -> Format:
    return lambda value: ("+" if value > 0 else "") + show(value)
