"""One value in its many spellings: `yes`, `True`, `1` and `1.0` may all name the same class."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import Place, listing, refusal_at
from evenhand.records import Scalar
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_INTERVAL = re.compile(r"([(\[])([^,]+),([^,]+)([)\]])")


def own_value(value: Any) -> Any:
    """A NumPy scalar as the equal Python or pandas value. Anything else stays as it is."""
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    if isinstance(value, np.timedelta64):
        return pd.Timedelta(value)
    return value.item() if isinstance(value, np.generic) else value


def plain(value: Any) -> Scalar:
    """A cell as a value that JSON can hold. It is for results, and never for the model."""
    value = own_value(value)
    return value if isinstance(value, Scalar) else spell(value)


def _number(value: object) -> float | str:
    """The value as a finite number, or else its normalised text."""
    try:
        number = float(value) if isinstance(value, bool) else float(str(value))
    except ValueError:
        return normalise_text(value)
    return number if math.isfinite(number) else normalise_text(value)


def _truth(value: object) -> float | str:
    """Like `_number`, with 1 for `yes` and `true`, and 0 for `no` and `false`."""
    return _TRUTH.get(normalise_text(value), _number(value))


def is_code(value: object) -> bool:
    """Whether it is a number, a yes or a no, and so says nothing apart from its column."""
    return isinstance(_truth(value), float)


def _interval(value: object) -> str:
    """One text for `(0, 45]` and `(0.0, 45.0]`: pandas writes either, as gaps come and go."""
    parts = _INTERVAL.fullmatch(normalise_text(value))
    if parts is None:
        return normalise_text(value)
    opening, low, high, closing = parts.groups()
    return f"{opening}{_number(low)},{_number(high)}{closing}"


def _trimmed(value: object) -> str:
    return str(value).strip()


# Two values match if a function gives both the same key. The strictest comes first.
_KEYS = (str, _trimmed, normalise_text, _number, _truth, _interval)


class Vocabulary:
    """Known values, found by the strictest comparison that gives a single match."""

    def __init__(self, known: Sequence[Any]) -> None:
        self.known = list(known)
        self._lookups = []
        for key in _KEYS:
            indices: dict[float | str, list[int]] = {}
            for index, value in enumerate(self.known):
                indices.setdefault(key(value), []).append(index)
            self._lookups.append((key, indices))

    def find(self, value: object) -> int | None:
        """The index of the known value that this one spells, if there is just one."""
        for key, indices in self._lookups:
            matches = indices.get(key(value), [])
            if len(matches) == 1:
                return matches[0]
        return None

    def require(self, value: object, place: Place, owner: str) -> int:
        """Like `find`, but refuses a value with no match. `owner` says whose values are known."""
        index = self.find(value)
        if index is None:
            raise refusal_at(
                place,
                f"'{spell(value)}' is not one of {owner}. "
                f"Choose from {listing(map(spell, self.known), limit=15)}.",
            )
        return index


class Spellings:
    """A column's distinct values, of which several may spell one that a user names."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = list(values)
        self._by_number = self._indices(lambda value: _number(normalise_text(value)))

    def _indices(self, key: Callable[[Any], float | str]) -> dict[float | str, list[int]]:
        indices: dict[float | str, list[int]] = {}
        for index, value in enumerate(self.values):
            indices.setdefault(key(value), []).append(index)
        return indices

    def exactly(self, value: object) -> list[int]:
        """The indices of the values that are the same word or the same number."""
        return self._by_number.get(_number(normalise_text(value)), [])

    def of(self, value: object) -> list[int]:
        """The same, or else of those that say the same, as `True` and `1` do for `yes`."""
        return self.exactly(value) or self._indices(_truth).get(_truth(value), [])


def natural_order(value: object) -> tuple[bool, float, str]:
    """A sort key that puts 2 before 10, and numbers before words."""
    number = _number(value)
    return (False, number, "") if isinstance(number, float) else (True, 0.0, number)
