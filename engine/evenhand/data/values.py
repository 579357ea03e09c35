"""One value in its many spellings: `yes`, `True`, `1` and `1.0` may all name the same class."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.errors import InputError, listing
from evenhand.records import Scalar

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def plain(value: Any) -> Scalar:
    """A cell as a value that JSON can hold."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    return value if isinstance(value, Scalar) else str(value)


def spell(value: object) -> str:
    """A value as people write it: 3.0 is `3`."""
    if isinstance(value, float | np.floating):
        return f"{value:.15g}"
    return str(value)


def fold(value: object) -> str:
    """The text without differences of case and spacing."""
    return " ".join(spell(value).split()).casefold()


def _number(value: object) -> float | str:
    try:
        number = float(value) if isinstance(value, bool) else float(str(value))
    except ValueError:
        return fold(value)
    return number if math.isfinite(number) else fold(value)


def _truth(value: object) -> float | str:
    return _TRUTH.get(fold(value), _number(value))


class Vocabulary:
    """Known values, found by the strictest comparison that gives a single match."""

    def __init__(self, known: Sequence[Any]) -> None:
        self.known = list(known)
        self._lookups = []
        for key in (str, lambda value: str(value).strip(), fold, _number, _truth):
            places: dict[float | str, list[int]] = {}
            for place, value in enumerate(self.known):
                places.setdefault(key(value), []).append(place)
            self._lookups.append((key, places))

    def find(self, value: object) -> int | None:
        for key, places in self._lookups:
            matches = places.get(key(value), [])
            if len(matches) == 1:
                return matches[0]
        return None

    def require(self, value: object, setting: str, owner: str) -> int:
        place = self.find(value)
        if place is None:
            raise InputError(
                f"{setting}: '{spell(value)}' is not one of {owner}. "
                f"Choose from {listing(map(spell, self.known), limit=15)}."
            )
        return place


def natural_order(value: object) -> tuple[bool, float, str]:
    """A sort key that puts 2 before 10, and numbers before words."""
    number = _number(value)
    return (False, number, "") if isinstance(number, float) else (True, 0.0, number)
