"""The audit definition: what the command line reads and the dashboard's form edits."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.analyses.drivers.settings import DriverSettings
from evenhand.errors import InputError
from evenhand.settings.features import FeatureSettings
from evenhand.settings.field_types import (
    Bands,
    Exact,
    Name,
    Names,
    Settings,
    Values,
    as_list,
    as_request,
    exact,
)
from evenhand.settings.model_options import BoosterOptions, HostedOptions, without_secrets
from evenhand.settings.people import Costs, GroupingSettings, SmallN
from evenhand.settings.read_options import ReadOptions
from evenhand.storage.files import read_file
from evenhand.storage.yaml_files import parse_yaml, validated


def _as_screen(value: float | str) -> float | str:
    if not 0 < exact(value) <= 1:
        raise ValueError("The screen is a ratio above 0 and at most 1, such as 0.8.")
    return value


# Keys that change the report and no result, so that they need no new run.
REPORT_KEYS = ("owner", "purpose", "data_period", "responses", "attach_rows")
SectionName = Literal["groups", "proxy", "counterfactuals", "drivers", "reasons", "cut_offs"]


def _distinct(levels: tuple[Any, ...]) -> tuple[Any, ...]:
    if not levels or len(set(levels)) < len(levels):
        raise ValueError("List each level once, in the order that it had in training.")
    return levels


class Definition(Settings):
    title: Name = "Model audit"
    notes: Name = ""
    owner: Name = ""
    purpose: Name = ""
    data_period: Name = ""
    # The analyst's answer to each finding, by its id.
    responses: dict[Name, Name] = Field(default_factory=dict)
    attach_rows: bool = False
    data: Name | None = None
    read: ReadOptions = ReadOptions()
    model: Name | None = None
    classes: Values = ()
    python: Name | None = None
    hosted: HostedOptions = HostedOptions()
    booster: BoosterOptions = BoosterOptions()
    # The levels of columns that the model was given as pandas categories, and does not record.
    categories: dict[Name, Annotated[Values, AfterValidator(_distinct)]] = Field(
        default_factory=dict
    )
    decision: Name | None = None
    score: Name | None = None
    label: Name | None = None
    favourable: Values = ()
    favourable_label: Values = ()
    order: Values = ()
    inputs: Names = ()
    screen: Annotated[Exact, AfterValidator(_as_screen)] = 0.8
    decline_above: Exact | None = None
    approve_from: Exact | None = None
    out_of_fold: Annotated[int, Field(ge=2, le=20)] | None = None
    costs: Costs = Costs()
    small_n: SmallN = SmallN()
    excluded: Names = ()
    groups: Annotated[tuple[GroupingSettings, ...], BeforeValidator(as_list)] = ()
    features: dict[Name, FeatureSettings] = Field(default_factory=dict)
    counterfactuals: CounterfactualSettings = CounterfactualSettings()
    drivers: DriverSettings = DriverSettings()
    score_bands: Bands = ()
    alternatives: Annotated[AlternativeSettings | None, BeforeValidator(as_request)] = None
    compare: Annotated[Names, Field(max_length=10)] = ()
    sections: Annotated[tuple[SectionName, ...], BeforeValidator(as_list)] = get_args(SectionName)
    suite: Name | None = None
    train_data: Name | None = None
    specs: Name | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.decline_above is not None and self.approve_from is not None:
            raise ValueError("Give 'decline_above' or 'approve_from', not both.")
        titles = [grouping.title for grouping in self.groups]
        for title in titles:
            if titles.count(title) > 1:
                raise ValueError(f"Two groupings are called '{title}'. Give one another 'name'.")
        return self

    @property
    def protected(self) -> tuple[str, ...]:
        """The columns that are not permitted as inputs."""
        columns = [grouping.column for grouping in self.groups if grouping.column]
        return tuple(dict.fromkeys([*columns, *self.excluded]))

    def as_keys(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def as_public_keys(self) -> dict[str, Any]:
        """For results, which are handed on."""
        public = {
            "model": self.model and without_secrets(self.model),
            "compare": tuple(map(without_secrets, self.compare)),
        }
        return self.model_copy(update=public).as_keys()

    def to_yaml(self) -> str:
        keys = self.as_keys()
        if len(self.favourable) == 1:
            keys["favourable"] = self.favourable[0]
        return yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, width=100)


def definition_from(keys: object, name: str = "The definition") -> Definition:
    return validated(Definition, keys, name)


def read_definition(path: Path) -> Definition:
    definition = definition_from(parse_yaml(read_file(path), path.name), path.name)
    if definition.data is None:
        raise InputError(f"{path.name} names no data. Add a line such as 'data: applicants.csv'.")
    return definition
