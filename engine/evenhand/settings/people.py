"""The keys that say who is compared, and how many rows that takes."""

from numbers import Integral
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from evenhand.settings.field_types import (
    Bands,
    Name,
    Names,
    Settings,
    Value,
)

# From this many rows, too few outcomes withhold only the metrics that use them.
LARGE_GROUP = 100
# The label of the group of rows that have no value.
MISSING = "(missing)"


class Costs(Settings):
    false_positive: Annotated[float, Field(ge=0)] = 1
    false_negative: Annotated[float, Field(ge=0)] = 1


class SmallN(Settings):
    rows: Annotated[int, Field(ge=1)] = 30
    per_outcome: Annotated[int, Field(ge=0)] = 10


class GroupingSettings(Settings):
    name: Name | None = None
    column: Name | None = None
    bands: Bands = ()
    cross: Names = ()
    reference: Value | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_bare_name_is_a_column(cls, content: Any) -> Any:
        return {"column": content} if isinstance(content, str | Integral) else content

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.column is None) == (not self.cross):
            raise ValueError("Give either 'column' or 'cross'.")
        if self.cross and (len(set(self.cross)) < max(len(self.cross), 2) or self.bands):
            raise ValueError("'cross' takes two or more different groupings, and no 'bands'.")
        return self

    @property
    def title(self) -> str:
        return self.name or self.column or " by ".join(self.cross)
