"""What every policy test has: parameters, and a judgement that ends in one of four states."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Annotated, Any

from pydantic import PlainValidator

from evenhand.errors import InputError, cause
from evenhand.setting_types import Settings, exact
from evenhand.suites.context import Context, NotEvaluableError
from evenhand.suites.results import Measure, PolicyResult, Status


def _as_number(value: Any) -> int | float:
    """A whole number stays whole, so that a message shows the limit as it was typed."""
    text = str(value).strip()
    return int(text) if re.fullmatch(r"[-+]?\d{1,15}", text) else float(exact(text))


Limit = Annotated[int | float, PlainValidator(_as_number)]


@dataclass
class Judgement:
    """Gathers a test's numbers. The first limit that is missed gives the detail."""

    measures: list[Measure] = field(default_factory=list)
    values: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None
    # Why part of the test has no answer. A failure in the rest still stands.
    undefined: str | None = None

    def at_most(self, name: str, value: Fraction | float, limit: float, failure: str) -> None:
        self._hold(name, value, limit, "at most", exact_value(value) <= exact(limit), failure)

    def at_least(self, name: str, value: Fraction | float, limit: float, failure: str) -> None:
        self._hold(name, value, limit, "at least", exact_value(value) >= exact(limit), failure)

    def _hold(
        self,
        name: str,
        value: Fraction | float,
        limit: float,
        bound: Any,
        is_met: bool,
        failure: str,
    ) -> None:
        self.measures.append(
            Measure(name=name, value=float(value), limit=limit, bound=bound, is_met=is_met)
        )
        self.failure = self.failure or (None if is_met else failure)


def exact_value(value: Fraction | float) -> Fraction:
    return value if isinstance(value, Fraction) else exact(float(value))


class PolicyTest(Settings):
    """A subclass's fields are its parameters, and its docstring is shown to users."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        raise NotImplementedError

    def result(self, context: Context) -> PolicyResult:
        judgement, detail = Judgement(), ""
        status: Status = "passed"
        try:
            self.judge(context, judgement)
        except NotEvaluableError as error:
            judgement.undefined = str(error)
        except InputError as error:
            status, detail = "error", str(error)
        except Exception as error:
            # An error is never a pass, and the other tests still have to run.
            status, detail = "error", cause(error)
        if status != "error" and judgement.failure:
            status, detail = "failed", judgement.failure
            judgement.notes += [f"Partly not evaluable: {judgement.undefined}."] * bool(
                judgement.undefined
            )
        elif status != "error" and (judgement.undefined or not judgement.measures):
            status, detail = (
                "not_evaluable",
                f"Not evaluable: {judgement.undefined or 'there is nothing to measure'}.",
            )
        return PolicyResult(
            name=type(self).__name__,
            about=getattr(self, "protected_col", None) or getattr(self, "group_col", ""),
            status=status,
            detail=detail,
            measures=tuple(judgement.measures),
            values=judgement.values,
            notes=tuple(judgement.notes),
        )
