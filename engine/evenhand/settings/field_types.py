"""The types that settings are made of, each taking a value in the ways that people write it."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any, get_origin

import numpy as np
from pydantic import AfterValidator, BeforeValidator, PlainValidator, model_validator

from evenhand.records import Record, Scalar


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def as_text(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return str(value) if isinstance(_plain(value), int | float) else value


def _as_value(value: Any) -> Scalar:
    value = _plain(value)
    if isinstance(value, date | Decimal) or type(value).__name__ in ("Interval", "Period"):
        # Settings are kept as JSON, and such a value is found again by its text.
        return str(value)
    if not isinstance(value, Scalar) or value != value:
        raise ValueError("Expected one value, such as a word or a number.")
    return value


def _is_empty(value: Any) -> bool:
    return isinstance(value, list | tuple | Mapping) and not value


def as_list(value: Any) -> Any:
    if _is_empty(value):
        return []
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [value]


def exact(number: float | str) -> Fraction:
    """The number as it was typed: 0.8 is 4/5, and `1/6` and `20%` are understood."""
    text = str(number).replace(" ", "")
    try:
        if "/" not in text:
            # Fraction would spend minutes on an exponent that float refuses at once.
            text = repr(float(text.removesuffix("%"))) + ("%" if text.endswith("%") else "")
        return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"'{number}' is not a number. Write it as 0.25, 1/4 or 25%.") from None


def _as_exact(value: Any) -> float | str:
    text = str(_plain(value)).strip()
    number = exact(text)
    return text if "/" in text or "%" in text else float(number)


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(edges)):
        raise ValueError("'bands' must rise, as in [25, 40, 62].")
    return edges


Name = Annotated[str, BeforeValidator(as_text)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
Value = Annotated[Scalar, PlainValidator(_as_value)]
Values = Annotated[tuple[Value, ...], BeforeValidator(as_list)]
Exact = Annotated[float | str, PlainValidator(_as_exact)]
Bands = Annotated[tuple[float, ...], BeforeValidator(as_list), AfterValidator(_rising)]


class Settings(Record):
    @model_validator(mode="before")
    @classmethod
    def _empty_keys_take_defaults(cls, content: Any) -> Any:
        if _is_empty(content):
            return {}
        if not isinstance(content, Mapping):
            return content
        return {key: value for key, value in content.items() if not cls._is_unset(key, value)}

    @classmethod
    def _is_unset(cls, key: Any, value: Any) -> bool:
        """Whether a known key has no value, or an empty list where keys with values belong."""
        if key not in cls.model_fields:
            return False
        holds_keys = get_origin(cls.model_fields[key].annotation) is dict
        return value is None or (holds_keys and _is_empty(value))


def as_rows(value: Any) -> int | str:
    if str(value) in ("all", "declined"):
        return str(value)
    if not str(value).isdecimal() or int(value) < 1:
        raise ValueError(f"Expected all, declined or a number of rows, not '{value}'.")
    return int(value)


def as_request(value: Any) -> Any:
    """`true` asks for an analysis with its usual settings."""
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).casefold(), value)
