"""The statement of what was audited."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from evenhand.definition import Definition
from evenhand.models.blackbox import describe
from evenhand.models.decisions import Decisions
from evenhand.models.fold_comparison import performance_remark
from evenhand.models.rule import CutOff, DecisionRule
from evenhand.settings.words import words_for
from evenhand.stats.evidence import Metric, observe
from evenhand.subject.grouping import Grouping
from evenhand.subject.inputs import Inputs
from evenhand.subject.population import Population
from evenhand.subject.requirements import requirements_of
from evenhand.subject.results import Scope
from evenhand.subject.subject import Subject
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, spell

_PACKAGES = ("evenhand", "scikit-learn", "numpy", "pandas", "scipy")
_MOST_CLASSES = 9


def describe_scope(
    subject: Subject, inputs: Inputs, population: Population, decisions: Decisions
) -> Scope:
    """State what was audited. `decisions` are the group metrics', which may be out of fold."""
    return Scope(
        date=datetime.now(UTC).date().isoformat(),
        rows=len(subject.frame),
        labelled=None if subject.truth is None else int(subject.truth.known.sum()),
        good_labels=_good_labels(subject),
        approved=None if decisions.approved is None else int(decisions.approved.sum()),
        task=subject.rule.task,
        outcomes=_outcomes(subject.rule),
        model=None if subject.model is None else describe(subject.model.estimator),
        features=tuple(subject.schema.names),
        decision=_record_and_model_in_words(subject),
        files=inputs.files,
        versions=_versions(),
        remarks=_remarks(subject, inputs, population.groupings, decisions),
        requirements=requirements_of(inputs.model),
        effective_rows=None if population.weights is None else population.everyone.effective_rows,
        weighted_approval_rate=_weighted_approval_rate(population, decisions),
        left_out=inputs.table.left_out,
    )


def _weighted_approval_rate(population: Population, decisions: Decisions) -> float | None:
    if population.weights is None or decisions.approved is None:
        return None
    return observe(Metric(decisions.approved), population.everyone).value


def _remarks(
    subject: Subject, inputs: Inputs, groupings: Sequence[Grouping], decisions: Decisions
) -> tuple[str, ...]:
    """What was chosen or assumed in reading the data, forming groups and asking the model."""
    remarks = list(inputs.table.notes)
    for grouping in groupings:
        remarks.extend(grouping.notes)
    if subject.model is not None:
        remarks.extend(subject.model.remarks)
    if subject.definition.out_of_fold:
        remarks.append(
            f"The figures by group are pooled over {subject.definition.out_of_fold} folds, each "
            "decided by a copy of the model that was refitted without those "
            f"{words_for(subject.definition).terms.people}. Every other check uses the model as "
            "uploaded."
        )
        if subject.model is not None and subject.truth is not None:
            remarks.append(performance_remark(decisions, subject.decisions, subject.truth))
    if subject.model is None and decisions.risk is not None and subject.truth is not None:
        remarks.append("The scores lie between 0 and 1, so they are checked as probabilities.")
    return tuple(remarks)


def _outcomes(rule: DecisionRule) -> tuple[str, ...]:
    """The names of the possible decisions, with the favourable ones first."""
    if rule.classes:
        order = np.argsort(~rule.favourable_mask, kind="stable")
        return tuple(spell(rule.classes[index]) for index in order)
    return ("approved", "declined") if rule.has_approval else ()


def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in _PACKAGES}
    return {"python": platform.python_version(), **packages}


def _good_labels(subject: Subject) -> tuple[str, ...]:
    """The values of the label column that count as a good outcome."""
    truth = subject.truth
    label = subject.definition.label
    if truth is None or truth.good is None or truth.actual is None or label is None:
        return ()
    good_values = subject.frame[label][truth.good & truth.known].unique()
    return tuple(sorted(map(spell, good_values)))


def _record_and_model_in_words(subject: Subject) -> str:
    """How rows are decided: by any recorded column beside the model, and by the subject's rule."""
    by_model = decision_in_words(subject)
    record = subject.record
    if record is None:
        return by_model
    follows = record.scores is not None and subject.rule.cut_off is not None
    lead = (
        "By the model's cut-off, which follows from that" if follows else "By the model's own rule"
    )
    by_record = _rule_in_words(record.rule, record.definition)
    return f"{by_record} {lead}, {by_model[0].lower()}{by_model[1:]}"


def decision_in_words(subject: Subject) -> str:
    """The subject's own rule as a sentence, without any recorded column beside it."""
    return _rule_in_words(subject.rule, subject.definition)


def _rule_in_words(rule: DecisionRule, definition: Definition) -> str:
    words = words_for(definition)
    terms = words.terms
    people = capital(terms.people)
    if rule.cut_off is not None:
        quantity = _compared_quantity(rule, rule.cut_off, definition, words)
        if rule.cut_off.key == "decline_above":
            return f"{people} are {terms.declined} when {quantity} is above {rule.cut_off.text}."
        if rule.cut_off.is_strict:
            return f"{people} are {terms.approved} when {quantity} is above {rule.cut_off.text}."
        return f"{people} are {terms.approved} when {quantity} is {rule.cut_off.text} or more."
    if rule.task == "regression":
        better = {1: "higher is better", -1: "lower is better", 0: "neither direction is better"}
        number = f"the {words.outcome}" if words.label else "a number"
        return f"The model predicts {number}, with no cut-off; {better[rule.better_direction]}."

    favourable, others = _favourable_and_other_classes(rule, words)
    if definition.decision:
        column = words.column(definition.decision)
        sides = []
        if favourable:
            sides.append(f"as {terms.approved} when {column} is {favourable}")
        if others:
            sides.append(f"as {terms.declined} when {'it' if sides else column} is {others}")
        return f"{people} count {', and '.join(sides)}."
    names = [spell(value) for value in rule.classes]
    if not rule.favourable:
        classes = words.values(names, _MOST_CLASSES, "or")
        return f"The model predicts {classes}; none counts as favourable."
    predicted = f"a favourable outcome ({favourable})"
    text = f"{people} are {terms.approved} when the model predicts {predicted}."
    if rule.order:
        ranked = words.values([names[index] for index in rule.order], _MOST_CLASSES)
        text += f" From worst to best, the outcomes are {ranked}."
    return text


def _compared_quantity(
    rule: DecisionRule, cut_off: CutOff, definition: Definition, words: Words
) -> str:
    """What the cut-off is compared with, in words."""
    if definition.score:
        return f"their {words.column(definition.score)}"
    if rule.task == "regression":
        return f"the {words.prediction}"
    favourable, others = _favourable_and_other_classes(rule, words)
    if cut_off.key == "decline_above":
        return f"the probability of an unfavourable outcome ({others})"
    return f"the probability of a favourable outcome ({favourable})"


def _favourable_and_other_classes(rule: DecisionRule, words: Words) -> tuple[str, str]:
    """The favourable classes and the others, each in the form `a or b`."""
    names = [words.value(spell(value)) for value in rule.classes]
    favourable = [names[index] for index in rule.favourable]
    others = [name for index, name in enumerate(names) if index not in rule.favourable]
    return " or ".join(favourable), " or ".join(others)
