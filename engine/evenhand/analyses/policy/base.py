"""What every policy test has: parameters, and a judgement that ends in one of four states."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar, Literal, NamedTuple

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.results import Measure, PolicyResult, Status
from evenhand.errors import InputError, cause
from evenhand.settings.field_types import Settings, exact
from evenhand.text.wording import count

_SHOWN_BLIND_SPOTS = 5
_NOTHING_MEASURED = "there is nothing to measure"
_WEIGHTED = "The figures are weighted, and the counts are of rows."
_UNWEIGHTED = "This test does not use the weights: each row counts once."


class Conclusion(NamedTuple):
    status: Status
    detail: str
    in_form: str


@dataclass
class Judgement:
    """Gathers a test's numbers. The first limit that is missed gives the detail."""

    measures: list[Measure] = field(default_factory=list)
    values: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None
    # Why parts of the test have no answer. Any of them bars a pass; a failure still stands.
    # Each comes with its words for a form.
    blind_spots: dict[str, str] = field(default_factory=dict)

    def at_most(self, name: str, value: Fraction | float, limit: float, failure: str) -> None:
        self._hold(name, value, limit, "at most", failure)

    def at_least(self, name: str, value: Fraction | float, limit: float, failure: str) -> None:
        self._hold(name, value, limit, "at least", failure)

    def fail(self, detail: str) -> None:
        self.failure = self.failure or detail

    def cannot_tell(self, reason: str, in_form: str = "") -> None:
        """Record why a part of the test has no answer, which bars a pass."""
        self.blind_spots[reason] = in_form or reason

    def _hold(
        self,
        name: str,
        value: Fraction | float,
        limit: float,
        bound: Literal["at most", "at least"],
        failure: str,
    ) -> None:
        """Record a measure, and fail if it misses its limit. The comparison is exact."""
        if not math.isfinite(value):
            self.cannot_tell(f"{name} is undefined")
            return
        measured = value if isinstance(value, Fraction) else exact(float(value))
        is_met = measured <= exact(limit) if bound == "at most" else measured >= exact(limit)
        self.measures.append(
            Measure(name=name, value=float(value), limit=limit, bound=bound, is_met=is_met)
        )
        if not is_met:
            self.fail(failure)

    def conclude(self) -> Conclusion:
        unknown = _first_few(list(self.blind_spots))
        if self.failure:
            if unknown:
                self.notes.append(f"Partly not evaluable: {unknown}.")
            return Conclusion("failed", self.failure, self.failure)
        if not unknown and self.measures:
            return Conclusion("passed", "", "")
        reasons = self.blind_spots or {_NOTHING_MEASURED: _NOTHING_MEASURED}
        return Conclusion(
            "not_evaluable",
            f"Not evaluable: {_first_few(list(reasons))}.",
            f"Not evaluable: {_first_few(list(reasons.values()))}.",
        )


def _first_few(reasons: list[str]) -> str:
    if len(reasons) > _SHOWN_BLIND_SPOTS:
        hidden = len(reasons) - _SHOWN_BLIND_SPOTS
        reasons = [*reasons[:_SHOWN_BLIND_SPOTS], f"and {hidden} more"]
    return "; ".join(reasons)


class PolicyTest(Settings):
    """A subclass's fields are its parameters, and its docstring is shown to users."""

    # The type's name in a form, where each field has a title too.
    title: ClassVar[str]
    # What the test is about. "decisions" are the recorded ones if there are any, else the model's.
    judges: ClassVar[Literal["model", "decisions", "data"]] = "model"
    # Whether its figures are weighted, in an audit with sample weights.
    uses_weights: ClassVar[bool] = False

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        """Measure what the test is about, and record that in `judgement`."""
        raise NotImplementedError

    def result(self, context: PolicyContext) -> PolicyResult:
        """Run the test. A fault in it becomes the status "error", and is not raised."""
        judgement = Judgement()
        status, detail, in_form = self._run(context, judgement)
        if context.definition.weight is not None and judgement.measures:
            judgement.notes.append(_WEIGHTED if self.uses_weights else _UNWEIGHTED)
        return PolicyResult(
            name=type(self).__name__,
            about=getattr(self, "protected_col", None) or getattr(self, "group_col", ""),
            status=status,
            detail=detail,
            measures=tuple(judgement.measures),
            values=judgement.values,
            notes=tuple(dict.fromkeys(judgement.notes)),
            detail_in_form="" if in_form == detail else in_form,
        )

    def _run(self, context: PolicyContext, judgement: Judgement) -> Conclusion:
        try:
            if self.judges == "model":
                _check_model_against_record(context, judgement)
            self.judge(context, judgement)
            if self.judges == "decisions":
                self._check_model_too(context, judgement)
        except NotEvaluableError as error:
            judgement.cannot_tell(str(error))
        except InputError as error:
            return Conclusion("error", str(error), self._with_field(error))
        except Exception as error:
            # An error is never a pass, and the other tests still have to run.
            return Conclusion("error", cause(error), cause(error))
        return judgement.conclude()

    def _with_field(self, error: InputError) -> str:
        """The error in a form's words, after the title of the parameter at fault if one is."""
        fields = type(self).model_fields
        if error.setting and error.setting[0] in fields:
            return f"{fields[error.setting[0]].title}: {error.in_form}"
        return error.in_form

    def _check_model_too(self, context: PolicyContext, judgement: Judgement) -> None:
        """Bar a pass of recorded decisions that the model beside them would not get."""
        reconciliation = context.reconciliation
        if reconciliation is None:
            return
        judgement.notes.append(
            f"This judges the decisions recorded in '{reconciliation.column}', not the model's."
        )
        overrides = reconciliation.overrides.total
        if overrides == 0 or judgement.failure:
            return
        test = self
        answers = context.group_answers
        if answers.positive(getattr(self, "pos_label", None)) == answers.favourable:
            # The record's word for approval may be none of the model's classes.
            test = self.model_copy(update={"pos_label": None})
        status, detail, in_form = test._run(context.without_record, Judgement())
        if status != "passed":
            reason = (
                f"the model decides {count(overrides, 'row')} otherwise, and its own decisions do "
                "not pass"
            )
            judgement.cannot_tell(
                f"{reason} ({detail.rstrip('.')})", f"{reason} ({in_form.rstrip('.')})"
            )


def _check_model_against_record(context: PolicyContext, judgement: Judgement) -> None:
    """Bar a pass of a model that did not make the record, and name any smaller difference."""
    reconciliation = context.reconciliation
    if reconciliation is None:
        return
    column = reconciliation.column
    if reconciliation.is_refuted:
        judgement.cannot_tell(f"this model did not make what is recorded in '{column}'")
    elif reconciliation.differing:
        judgement.notes.append(
            f"This judges the model, not the record in '{column}', from which it differs in "
            f"{reconciliation.differing:,} of {count(reconciliation.rows, 'row')}."
        )
