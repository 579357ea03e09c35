"""The keys that say who is compared, and how many rows that takes."""

from numbers import Integral
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from evenhand.errors import InputError
from evenhand.settings.field_types import Bands, Name, Names, Settings, Value

# From this many rows, too few outcomes withhold only the metrics that use them.
LARGE_GROUP = 100
# The label of the group of rows that have no value.
MISSING = "(missing)"


class Costs(Settings):
    """What each kind of wrong decision costs."""

    false_positive: float = Field(1, ge=0, description="The cost of declining a good applicant.")
    false_negative: float = Field(1, ge=0, description="The cost of approving a bad applicant.")


class SmallN(Settings):
    """The size below which a group's estimates are withheld."""

    rows: int = Field(30, ge=1, description="The fewest rows in a group.")
    per_outcome: int = Field(10, ge=0, description="The fewest rows with each true outcome.")


class GroupingSettings(Settings):
    """One way to divide people into groups: by a column, or by crossing other groupings."""

    # For editors: a bare name may stand in place of the keys.
    model_config = ConfigDict(json_schema_extra={"type": ["object", "string", "number", "boolean"]})

    name: Name | None = Field(None, description="The grouping's name; by default its column's.")
    column: Name | None = Field(None, description="The column to group by.")
    bands: Bands = Field((), description="Where each band of a number starts, such as [25, 40].")
    cross: Names = Field((), description="The names of two or more other groupings.")
    reference: Value | None = Field(
        None, description="The group to compare with; by default the one approved most often."
    )

    @model_validator(mode="before")
    @classmethod
    def _a_bare_name_is_a_column(cls, content: Any) -> Any:
        return {"column": content} if isinstance(content, str | Integral) else content

    @model_validator(mode="after")
    def _require_column_or_cross(self) -> Self:
        has_column = self.column is not None
        has_cross = bool(self.cross)
        if has_column == has_cross:
            raise InputError(
                "Give either 'column' or 'cross'.",
                in_form="A grouping takes either one column or groupings to cross.",
            )
        has_repeats = len(set(self.cross)) < len(self.cross)
        if has_cross and (len(self.cross) < 2 or has_repeats or self.bands):
            raise InputError(
                "'cross' takes two or more different groupings, and no 'bands'.",
                setting=("cross",),
                in_form="Cross two or more different groupings.",
            )
        return self

    @property
    def title(self) -> str:
        """The name by which results and other groupings refer to this one."""
        return self.name or self.column or " by ".join(self.cross)
