"""The keys that say what is audited: the data, the model, the decision and the people."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evenhand.errors import InputError
from evenhand.settings.conditions import Condition
from evenhand.settings.features import FeatureSettings
from evenhand.settings.field_types import (
    Bands,
    Exact,
    Name,
    Names,
    Values,
    as_list,
    exact,
)
from evenhand.settings.model_options import BoosterOptions, HostedOptions
from evenhand.settings.people import Costs, GroupingSettings, SmallN
from evenhand.settings.read_options import ReadOptions
from evenhand.settings.report import ReportSettings
from evenhand.text.normalising import normalise_text

_DIRECTIONS = {"higher": 1, "lower": -1}
CUT_OFF_KEYS = ("decline_above", "approve_from", "approve_above")


def _require_ratio(value: float | str) -> float | str:
    if not 0 < exact(value) <= 1:
        raise ValueError("The screen is a ratio above 0 and at most 1, such as 0.8.")
    return value


def _as_median(value: Any) -> Any:
    return "median" if str(value).strip().lower() == "median" else value


def _require_distinct(levels: tuple[Any, ...]) -> tuple[Any, ...]:
    if not levels or len(set(levels)) < len(levels):
        raise ValueError("List each level once, in the order that it had in training.")
    return levels


class SubjectSettings(ReportSettings):
    """The keys that every analysis shares."""

    data: Name | None = Field(None, description="The evaluation data's file.")
    read: ReadOptions = ReadOptions()
    where: dict[Name, Condition] = Field(
        default_factory=dict,
        description="The rows to keep: by column, a list of values, or a `min` and a `max`.",
    )
    id: Name | None = Field(None, description="The column that names a row wherever one is shown.")
    model: Name | None = Field(None, description="The model's file or address.")
    classes: Values = Field((), description="Names for classes that the model knows by number.")
    python: Name | None = Field(None, description="Another Python to run the model in.")
    hosted: HostedOptions = HostedOptions()
    booster: BoosterOptions = BoosterOptions()
    categories: dict[Name, Annotated[Values, AfterValidator(_require_distinct)]] = Field(
        default_factory=dict,
        description="The levels of pandas categories that the model does not record.",
    )
    decision: Name | None = Field(None, description="A column of recorded decisions.")
    score: Name | None = Field(None, description="A column of recorded scores.")
    label: Name | None = Field(None, description="The column of what really happened.")
    weight: Name | None = Field(None, description="A column of sample weights.")
    favourable: Values = Field(
        (), description="The good class or decision; for a number, higher or lower."
    )
    favourable_label: Values = Field(
        (), description="The good outcome, where its name is not the good decision's."
    )
    order: Values = Field((), description="The classes, from worst to best.")
    inputs: Names = Field((), description="The model's columns, where it does not name them.")
    screen: Annotated[Exact, AfterValidator(_require_ratio)] = Field(
        0.8,
        description="The impact ratio below which a group is screened.",
        json_schema_extra={"exclusiveMinimum": 0, "maximum": 1},
    )
    decline_above: Exact | None = Field(None, description="A cut-off on the bad outcome or score.")
    approve_from: Exact | None = Field(None, description="A cut-off on the good outcome or score.")
    approve_above: Annotated[Literal["median"] | Exact, BeforeValidator(_as_median)] | None = Field(
        None, description="Approve strictly above this, or above the median of all rows."
    )
    out_of_fold: Annotated[int, Field(ge=2, le=20)] | None = Field(
        None, description="Refit in this many folds, for a model that was trained on this data."
    )
    costs: Costs = Costs()
    small_n: SmallN = SmallN()
    excluded: Names = Field((), description="Further columns that must have no effect.")
    groups: Annotated[tuple[GroupingSettings, ...], BeforeValidator(as_list)] = Field(
        (), description="The protected columns, their bands and their crosses."
    )
    features: dict[Name, FeatureSettings] = Field(
        default_factory=dict, description="Each feature's kind, and how it may change."
    )
    score_bands: Bands = Field((), description="Where each band of the score starts.")
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of every random draw.")

    @model_validator(mode="after")
    def _require_coherent_keys(self) -> Self:
        cut_offs = [key for key in CUT_OFF_KEYS if getattr(self, key) is not None]
        if len(cut_offs) > 1:
            raise InputError(
                f"Give '{cut_offs[0]}' or '{cut_offs[1]}', not both.",
                setting=(cut_offs[0],),
                in_form="Choose one kind of cut-off.",
            )
        titles = [grouping.title for grouping in self.groups]
        for title in titles:
            if titles.count(title) > 1:
                raise InputError(
                    f"Two groupings are called '{title}'. Give one another 'name'.",
                    setting=("groups",),
                    in_form=f"Two groupings are called '{title}'. Remove one.",
                )
        for column in self.lawful_inputs:
            if column in self.excluded:
                raise InputError(
                    f"'{column}' is both 'permitted' and 'excluded'. Choose one.",
                    setting=("excluded",),
                    in_form=f"'{column}' is also marked as a lawful input. Choose one.",
                )
        return self

    @property
    def has_cut_off(self) -> bool:
        return any(getattr(self, key) is not None for key in CUT_OFF_KEYS)

    @property
    def named_direction(self) -> int:
        """1 where `favourable` is 'higher', -1 where it is 'lower', and otherwise 0."""
        if len(self.favourable) != 1:
            return 0
        return _DIRECTIONS.get(normalise_text(self.favourable[0]), 0)

    @property
    def protected(self) -> tuple[str, ...]:
        """The groupings' columns and the excluded ones. Each is checked for direct use."""
        columns = [column for grouping in self.groups for column in grouping.columns]
        return tuple(dict.fromkeys([*columns, *self.excluded]))

    @property
    def plain_groupings(self) -> tuple[str, ...]:
        """The names of the groupings of known groups that are no crosses."""
        return tuple(one.title for one in self.groups if not (one.cross or one.probabilities))

    @property
    def probable_groupings(self) -> tuple[str, ...]:
        """The names of the groupings in which no row's group is known."""
        return tuple(grouping.title for grouping in self.groups if grouping.probabilities)

    @property
    def lawful_inputs(self) -> tuple[str, ...]:
        """The protected columns that the model may use all the same."""
        permitted = [grouping for grouping in self.groups if grouping.permitted]
        return tuple(dict.fromkeys(column for one in permitted for column in one.columns))
