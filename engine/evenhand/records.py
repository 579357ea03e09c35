"""Building blocks of every result."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

Scalar: TypeAlias = bool | int | float | str
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


class Record(BaseModel):
    """A frozen value that goes to strict JSON and back without loss."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")


class Estimate(Record):
    """A measured value with its 95% interval and the method that gave the interval."""

    value: float
    low: float | None
    high: float | None
    method: str


# Why rows were left out. For a column under `where`, its value fails the `condition`, or it has
# `no_value` to judge.
Cause = Literal["empty", "header", "summary", "condition", "no_value", "no_weight"]


class LeftOut(Record):
    """Rows of the file that the audit does not use, counted under the first cause that applies."""

    cause: Cause
    rows: int
    column: str | None = None
    # The commonest words that stood in place of a number, such as `Exempt`.
    words: tuple[str, ...] = ()


Level = Literal["flag", "caution", "note"]


class Finding(Record):
    # Stays the same from one run to the next, such as `impact/age/under 25`.
    id: str
    level: Level
    # The analysis that holds the evidence.
    section: str
    headline: str
    detail: str = ""
    # The grouping or attribute that it concerns, if it concerns one.
    about: str | None = None


class Matter(Record):
    """One story that several findings tell together."""

    number: int
    level: Level
    headline: str
    # The ids of its findings. The first is the main one, and a response to it answers the matter.
    findings: tuple[str, ...] = Field(min_length=1)
    detail: str = ""


class NotAssessed(Record):
    """Something that could not be assessed, and why."""

    id: str
    section: str
    text: str
