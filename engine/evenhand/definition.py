"""The audit definition: what the command line reads and the dashboard's form edits."""

import re
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from evenhand.errors import InputError
from evenhand.settings.field_types import (
    Bands,
    Exact,
    Name,
    Names,
    Settings,
    Value,
    Values,
    as_list,
    exact,
)
from evenhand.settings.read_options import ReadOptions
from evenhand.storage.files import read_file
from evenhand.storage.yaml_files import parse_yaml, validated


def _as_screen(value: float | str) -> float | str:
    if not 0 < exact(value) <= 1:
        raise ValueError("The screen is a ratio above 0 and at most 1, such as 0.8.")
    return value


def _as_share(value: float | str) -> float | str:
    if exact(value) < 0 or (exact(value) > 1 and not str(value).endswith("%")):
        raise ValueError(f"Write a share with its sign, such as 20%, not '{value}'.")
    return value


def _as_rows(value: Any) -> int | str:
    if str(value) in ("all", "declined"):
        return str(value)
    if not str(value).isdecimal() or int(value) < 1:
        raise ValueError(f"Expected all, declined or a number of rows, not '{value}'.")
    return int(value)


def _not_declined(value: int | str) -> int | str:
    if value == "declined":
        raise ValueError("Expected all or a number of rows: drivers need approved rows too.")
    return value


def _as_request(value: Any) -> Any:
    """`true` asks for an analysis with its usual settings."""
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).casefold(), value)


Kind = Literal["category", "integer", "number", "date"]
# Keys that change the report and no result, so that they need no new run.
REPORT_KEYS = ("owner", "purpose", "data_period", "responses", "attach_rows")
SectionName = Literal["groups", "proxy", "counterfactuals", "drivers", "reasons", "cut_offs"]


class HostedOptions(Settings):
    # From a header's name to the environment variable that holds its value.
    headers: dict[str, str] = Field(default_factory=dict)
    batch: Annotated[int, Field(ge=1)] = 1000
    timeout: Annotated[float, Field(gt=0, le=3600)] = 20
    retries: Annotated[int, Field(ge=0, le=10)] = 3


class BoosterOptions(Settings):
    # Of a booster that was stopped early: the rounds up to its best, or all that it holds.
    rounds: Literal["best", "all"] = "best"
    # The number that stood for a missing value in training, which XGBoost's files do not keep.
    missing: Annotated[float, Field(allow_inf_nan=False)] | None = None


def _distinct(levels: tuple[Any, ...]) -> tuple[Any, ...]:
    if not levels or len(set(levels)) < len(levels):
        raise ValueError("List each level once, in the order that it had in training.")
    return levels


def is_address(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


def without_secrets(address: str) -> str:
    """An address without any password or query. A file's name stays as it is."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", address) if is_address(address) else address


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


class FeatureSettings(Settings):
    kind: Kind | None = None
    change: Literal["never", "up", "down", "any"] | None = None
    min: float | None = None
    max: float | None = None
    within: Annotated[Exact, AfterValidator(_as_share)] | None = None
    values: Values | None = None
    order: Values = ()


class CounterfactualSettings(Settings):
    method: Literal["auto", "search", "exact"] = "auto"
    scale: Literal["mad", "range"] = "mad"
    sparsity: Annotated[float, Field(ge=0)] = 0.1
    max_changes: Annotated[int, Field(ge=1)] | None = None
    count: Annotated[int, Field(ge=1, le=10)] = 1
    rows: Annotated[int | str, PlainValidator(_as_rows)] | None = None
    shift: Annotated[float, Field(gt=0)] = 0.5
    explain: Name | None = None


class DriverSettings(Settings):
    rows: Annotated[int | str, PlainValidator(_as_rows), AfterValidator(_not_declined)] | None = (
        None
    )


class AlternativeSettings(Settings):
    candidates: Annotated[int, Field(ge=1, le=200)] = 50
    # In AUROC.
    max_loss: Annotated[float, Field(ge=0, le=0.5)] = 0.01
    grouping: Name | None = None
    group: Name | None = None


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
    alternatives: Annotated[AlternativeSettings | None, BeforeValidator(_as_request)] = None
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
