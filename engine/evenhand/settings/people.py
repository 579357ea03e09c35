"""The keys that say who is compared, and how many rows that takes."""

from numbers import Integral
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from evenhand.errors import InputError
from evenhand.settings.field_types import (
    Bands,
    Name,
    Names,
    Settings,
    SomeValues,
    Value,
    Values,
    as_list,
)
from evenhand.text.group_phrases import PROBABLE_GROUP

# From this many rows, too few outcomes withhold only the metrics that use them.
LARGE_GROUP = 100
# The label of the group of rows that have no value.
MISSING = "(missing)"
# The keys that can say where a grouping's groups come from.
_SOURCES = ("column", "cross", "first_of", "probabilities")


class Costs(Settings):
    """What each kind of wrong decision costs."""

    false_positive: float = Field(1, ge=0, description="The cost of declining a good applicant.")
    false_negative: float = Field(1, ge=0, description="The cost of approving a bad applicant.")


class SmallN(Settings):
    """The size below which a group's estimates are withheld."""

    rows: int = Field(30, ge=1, description="The fewest rows in a group.")
    per_outcome: int = Field(10, ge=0, description="The fewest rows with each true outcome.")


class GroupSource(Settings):
    """One entry of `first_of`: a column that may give a row its group."""

    column: Name = Field(description="The column.")
    values: Values = Field((), description="The values that match; by default any known one.")
    name: Name | None = Field(
        None, description="One group for all rows that match; by default each value is a group."
    )


class GroupingSettings(Settings):
    """One way to divide people into groups: by columns, by probabilities, or by crossing others."""

    # For editors: a bare name may stand in place of the keys.
    model_config = ConfigDict(json_schema_extra={"type": ["object", "string", "number", "boolean"]})

    name: Name | None = Field(None, description="The grouping's name; by default its column's.")
    column: Name | None = Field(None, description="The column to group by.")
    bands: Bands = Field((), description="Where each band of a number starts, such as [25, 40].")
    cross: Names = Field((), description="The names of two or more other groupings.")
    reference: Value | None = Field(
        None, description="The group to compare with; by default the one approved most often."
    )
    unknown: Values = Field((), description="Values that say only that the group is not known.")
    merge: dict[Name, SomeValues] = Field(
        default_factory=dict, description="By a group's new name, the values that it stands for."
    )
    first_of: Annotated[tuple[GroupSource, ...], BeforeValidator(as_list)] = Field(
        (), description="Columns to combine. A row gets its group from the first that it matches."
    )
    probabilities: dict[Name, Name] = Field(
        default_factory=dict,
        description="By group, the column with each row's probability of being in it.",
    )
    permitted: bool = Field(
        False, description="A lawful input: its direct use is measured, and not flagged."
    )

    @model_validator(mode="before")
    @classmethod
    def _a_bare_name_is_a_column(cls, content: Any) -> Any:
        return {"column": content} if isinstance(content, str | Integral) else content

    @model_validator(mode="after")
    def _require_column_or_cross(self) -> Self:
        has_cross = bool(self.cross)
        if sum(bool(getattr(self, key)) for key in _SOURCES) != 1:
            raise InputError(
                "Give either 'column' or 'cross', or else 'first_of' or 'probabilities'.",
                in_form="A grouping takes one column, columns to combine, or groupings to cross.",
            )
        has_repeats = len(set(self.cross)) < len(self.cross)
        if has_cross and (len(self.cross) < 2 or has_repeats or self.bands):
            raise InputError(
                "'cross' takes two or more different groupings, and no 'bands'.",
                setting=("cross",),
                in_form="Cross two or more different groupings.",
            )
        return self

    @model_validator(mode="after")
    def _require_keys_that_apply(self) -> Self:
        if self.cross and (self.unknown or self.merge or self.permitted):
            raise InputError(
                "Give 'unknown', 'merge' and 'permitted' to the groupings that are crossed.",
                setting=("cross",),
                in_form="A crossed grouping takes its groups from its parts as they are.",
            )
        if self.bands and (self.merge or self.first_of):
            raise InputError(
                "'bands' cut one column of numbers, and go with neither 'merge' nor 'first_of'.",
                setting=("bands",),
                in_form="Bands cannot be merged or combined. Give fewer bands instead.",
            )
        if not all(name.strip() for name in self.merge):
            raise InputError("Give each merged group a name.", setting=("merge",))
        return self

    @model_validator(mode="after")
    def _require_usable_probabilities(self) -> Self:
        if not self.probabilities:
            return self
        if self.bands or self.unknown or self.merge or self.permitted:
            raise InputError(
                "'probabilities' go with only 'name' and 'reference'.",
                setting=("probabilities",),
                in_form="Probable groups cannot be banded, merged or marked.",
            )
        labels = {label.strip().casefold() for label in self.probabilities} - {"", MISSING}
        if not 2 <= len(labels) == len(self.probabilities) == len(self.columns):
            raise InputError(
                "Give two or more groups, each with a name and a column of its own.",
                setting=("probabilities",),
            )
        return self

    @property
    def source(self) -> str:
        """The key that says where its groups come from."""
        return next(key for key in _SOURCES if getattr(self, key))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that hold its groups. A cross has none of its own."""
        names = [self.column, *(source.column for source in self.first_of)]
        names += self.probabilities.values()
        return tuple(dict.fromkeys(filter(None, names)))

    @property
    def title(self) -> str:
        """The name by which results and other groupings refer to this one."""
        if self.probabilities:
            return self.name or PROBABLE_GROUP
        return self.name or " and ".join(self.columns) or " by ".join(self.cross)
