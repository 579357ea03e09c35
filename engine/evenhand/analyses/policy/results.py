"""What a policy test reports."""

from typing import Literal, TypeAlias

from pydantic import Field

from evenhand.records import Record

Status: TypeAlias = Literal["passed", "failed", "not_evaluable", "error"]


class Measure(Record):
    """A measured number beside its limit."""

    name: str
    value: float
    limit: float
    bound: Literal["at most", "at least"]
    is_met: bool


class PolicyResult(Record):
    # The test's class name, as in modeltest.
    name: str
    # What it was applied to, such as the protected column.
    about: str = ""
    status: Status
    detail: str = ""
    measures: tuple[Measure, ...] = ()
    # The figures behind the measures, by group or feature.
    values: dict[str, float] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # The detail for someone who knows only the dashboard's forms. Empty where it is the same.
    detail_in_form: str = ""

    @property
    def passed(self) -> bool:
        return self.status == "passed"


class SuiteResult(Record):
    name: str
    results: tuple[PolicyResult, ...]

    @property
    def passed(self) -> bool:
        return bool(self.results) and all(result.passed for result in self.results)
