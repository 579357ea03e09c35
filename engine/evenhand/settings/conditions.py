"""The conditions under `where`, which say what rows are kept."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from evenhand.errors import InputError
from evenhand.settings.field_types import Settings, SomeValues


class Range(Settings):
    """The numbers to keep, both ends included."""

    min: float | None = Field(None, description="The lowest number that is kept.")
    max: float | None = Field(None, description="The highest number that is kept.")

    @model_validator(mode="after")
    def _require_some_numbers(self) -> Self:
        if self.min is None and self.max is None:
            raise InputError("Give 'min', 'max' or both.", in_form="Give at least one limit.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(
                "'min' is above 'max', so no row would be kept.",
                in_form="The lowest number is above the highest, so no row would be kept.",
            )
        return self


def _kind(condition: Any) -> str:
    return "range" if isinstance(condition, Mapping | Range) else "values"


Condition: TypeAlias = Annotated[
    Annotated[SomeValues, Tag("values")] | Annotated[Range, Tag("range")], Discriminator(_kind)
]
