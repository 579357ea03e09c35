"""Building blocks of every result."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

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
