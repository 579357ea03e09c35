"""One row, picked from the data or typed in: its decision and its options."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from evenhand.analyses.counterfactuals.analysis import explain, ways_to_approval
from evenhand.analyses.counterfactuals.planning import plan_search
from evenhand.analyses.counterfactuals.results import Counterfactual
from evenhand.analyses.groups.metrics import reports_classes
from evenhand.analyses.reasons.analysis import reasons_of
from evenhand.analyses.reasons.results import Reason
from evenhand.attribution.choice import attributor_of
from evenhand.data.schema import Feature
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError
from evenhand.models.decisions import Decisions, decide
from evenhand.models.rule import DecisionRule
from evenhand.records import Floats, Record
from evenhand.runtime.execution import Executor
from evenhand.settings.words import words_for
from evenhand.subject.subject import Subject
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, spell


class CaseField(Record):
    """One feature of a case, with what a form needs to edit it."""

    name: str
    # As text, so that a form can hand it back. Empty for a missing value.
    value: str
    # Empty for a number.
    choices: tuple[str, ...]
    # The range of a number in the data, in words.
    in_data: str


class Case(Record):
    """One row as the model sees it, with its decision, reasons and counterfactuals."""

    row: int
    id: str | None
    fields: tuple[CaseField, ...]
    decision: str
    # What the score is, and its value; absent for a model that gives only labels.
    score: tuple[str, float] | None
    # None for a row that is not declined, and until they are worked out.
    reasons: tuple[Reason, ...] | None = None
    are_reasons_settled: bool = True
    # None until the search has finished.
    options: tuple[Counterfactual, ...] | None = None
    # The inputs in which the search could try only the data's categories.
    unlisted_categories: tuple[str, ...] = ()


def examine(
    subject: Subject, wanted: int | str, edits: Mapping[str, str], executor: Executor
) -> Iterator[Case]:
    """Yield the edited row with its decision, which is quick, and then with more each time.

    `wanted` is a position in the file, or an id.
    """
    assert subject.model is not None
    row = _find_row(subject, wanted)
    features = subject.schema.features
    values = subject.matrix[row].copy()
    for index, feature in enumerate(features):
        if feature.name in edits:
            values[index] = _parse_value(feature, edits[feature.name])
    matrix = values[None, :]
    decisions = decide(subject.model, subject.rule, subject.schema.decode(matrix))
    case = Case(
        **subject.located(row),
        fields=tuple(map(_case_field, features, subject.matrix[row])),
        decision=_decision_in_words(subject.rule, decisions, words_for(subject.definition)),
        score=_named_score(subject.rule, decisions),
        unlisted_categories=subject.unlisted_categories,
    )
    yield case
    if decisions.approved is not None and not decisions.approved[0]:
        attributed = attributor_of(subject, matrix).attribute(matrix, executor, ~decisions.approved)
        (reasons,) = reasons_of(subject, matrix, attributed.for_reasons)
        is_settled = bool(attributed.is_settled[0])
        case = case.model_copy(update={"reasons": reasons, "are_reasons_settled": is_settled})
        yield case
    yield case.model_copy(update={"options": _options(subject, matrix, executor)})


def _find_row(subject: Subject, wanted: int | str) -> int:
    """The place among the audited rows of the one with this position in the file, or this id."""
    if isinstance(wanted, str):
        rows = np.flatnonzero(subject.ids == wanted)
        if not len(rows):
            raise InputError(f"None of the audited rows has the id '{wanted}'.")
        return int(rows[0])
    nearest = int(np.abs(subject.file_rows - wanted).argmin())
    if subject.file_rows[nearest] != wanted:
        raise InputError(
            f"Row {wanted} was left out of the audit. "
            f"The nearest one that was kept is row {subject.file_rows[nearest]}."
        )
    return nearest


def _options(subject: Subject, matrix: Floats, executor: Executor) -> tuple[Counterfactual, ...]:
    """The row's nearest other outcomes, after its ways to approval if those are further off."""
    plan = plan_search(subject, matrix)
    nearest = explain(subject, plan, matrix, executor)
    approving = ways_to_approval(subject, plan, matrix, executor)
    found = [entry.changes for entry in approving if entry.steps]
    favourable = [subject.rule.classes[index] for index in subject.rule.favourable]
    if not found and any(entry.outcome in favourable for entry in nearest):
        # A genetic search can come upon an approval that it misses when it aims at one.
        return nearest
    return (*approving, *(entry for entry in nearest if entry.changes not in found))


def _parse_value(feature: Feature, text: str) -> float:
    """The number that encodes what the user typed for a feature. A blank is missing."""
    if not text.strip():
        return math.nan
    if feature.is_category:
        return Vocabulary(feature.categories).require(text, feature.name, "its values")
    try:
        return feature.number_of(text)
    except (ValueError, OverflowError):
        if feature.timeline is None:
            example = "number, such as 1200.5"
        else:
            example = f"date, such as {feature.value(feature.high)}"
        raise InputError(f"{feature.name}: '{text}' is not a {example}.") from None


def _case_field(feature: Feature, number: float) -> CaseField:
    value = feature.value(number)
    return CaseField(
        name=feature.name,
        value="" if value is None else spell(value),
        choices=tuple(map(spell, feature.categories)),
        in_data="" if feature.is_category else feature.span(feature.low, feature.high),
    )


def _decision_in_words(rule: DecisionRule, decisions: Decisions, words: Words) -> str:
    terms = words.terms
    parts = []
    if decisions.approved is not None:
        parts.append(capital(terms.approved if decisions.approved[0] else terms.declined))
    if decisions.predicted is not None and decisions.predicted[0] >= 0 and reports_classes(rule):
        parts.append(words.value(spell(rule.classes[decisions.predicted[0]])))
    return ": ".join(parts)


def _named_score(rule: DecisionRule, decisions: Decisions) -> tuple[str, float] | None:
    """The score that best explains the decision, with its title, if the model gives one."""
    if decisions.value is not None:
        return "Prediction", float(decisions.value[0])
    if decisions.risk is not None:
        if rule.cut_off is not None and rule.cut_off.key == "decline_above":
            return "Probability of an unfavourable outcome", float(decisions.risk[0])
        return "Probability of a favourable outcome", float(1 - decisions.risk[0])
    if decisions.probabilities is not None:
        return "Probability of that class", float(decisions.probabilities[0].max())
    return None
