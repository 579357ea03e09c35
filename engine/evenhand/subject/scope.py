"""The statement of what was audited."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from evenhand.definition import Definition
from evenhand.errors import listing
from evenhand.models.blackbox import describe
from evenhand.models.decisions import Decisions
from evenhand.models.fold_comparison import performance_remark
from evenhand.models.rule import DecisionRule
from evenhand.subject.grouping import Grouping
from evenhand.subject.inputs import Inputs
from evenhand.subject.results import Scope
from evenhand.subject.subject import Subject
from evenhand.text.wording import spell

_PACKAGES = ("evenhand", "scikit-learn", "numpy", "pandas", "scipy")


def describe_scope(
    subject: Subject, inputs: Inputs, groupings: Sequence[Grouping], decisions: Decisions
) -> Scope:
    """`decisions` are those behind the group metrics, which may be out of fold."""
    remarks = [*inputs.table.notes, *(note for grouping in groupings for note in grouping.notes)]
    if subject.model is not None:
        remarks.extend(subject.model.remarks)
    if subject.definition.out_of_fold:
        remarks.append(
            f"Group metrics use predictions pooled over {subject.definition.out_of_fold} folds, "
            "each from a copy of the model refitted without those rows. Counterfactuals, burden "
            "and every other check use the model as uploaded."
        )
        if subject.model is not None and subject.truth is not None:
            remarks.append(performance_remark(decisions, subject.decisions, subject.truth))
    if subject.model is None and decisions.risk is not None and subject.truth is not None:
        remarks.append("Scores lie between 0 and 1, so calibration treats them as probabilities.")
    return Scope(
        date=datetime.now(UTC).date().isoformat(),
        rows=len(subject.frame),
        labelled=None if subject.truth is None else int(subject.truth.known.sum()),
        good_labels=_good_labels(subject),
        approved=None if decisions.approved is None else int(decisions.approved.sum()),
        task=subject.rule.task,
        outcomes=tuple(
            spell(subject.rule.classes[at])
            for at in np.argsort(~subject.rule.favourable_mask, kind="stable")
        )
        or ("approved", "declined") * subject.rule.has_approval,
        model=None if subject.model is None else describe(subject.model.estimator),
        features=tuple(subject.schema.names),
        decision=_decisions_in_words(subject),
        files=inputs.files,
        versions={"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        remarks=tuple(remarks),
    )


def _good_labels(subject: Subject) -> tuple[str, ...]:
    truth, label = subject.truth, subject.definition.label
    if truth is None or truth.good is None or truth.actual is None or label is None:
        return ()
    return tuple(sorted(map(spell, subject.frame[label][truth.good & truth.known].unique())))


def _decisions_in_words(subject: Subject) -> str:
    own = decision_in_words(subject)
    record = subject.record
    if record is None:
        return own
    follows = record.scores is not None and subject.rule.cut_off is not None
    label = "The model's cut-off, which follows from that" if follows else "The model's own rule"
    recorded = _rule_in_words(record.rule, record.definition)
    return f"{recorded} {label}: {own[0].lower()}{own[1:]}"


def decision_in_words(subject: Subject) -> str:
    return _rule_in_words(subject.rule, subject.definition)


def _rule_in_words(rule: DecisionRule, definition: Definition) -> str:
    names = [spell(value) for value in rule.classes]
    good = " or ".join(f"'{names[place]}'" for place in rule.favourable)
    bad = " or ".join(f"'{name}'" for at, name in enumerate(names) if at not in rule.favourable)
    if rule.cut_off is not None:
        declines = rule.cut_off.key == "decline_above"
        quantity = f"the probability of {bad if declines else good}"
        if definition.score or rule.task == "regression":
            quantity = f"'{definition.score}'" if definition.score else "the prediction"
        if declines:
            return f"Declined when {quantity} is above {rule.cut_off.text}."
        return f"Approved when {quantity} is {rule.cut_off.text} or more."
    if rule.task == "regression":
        better = {1: "higher is better", -1: "lower is better", 0: "neither direction is better"}
        return f"The model predicts a number, with no threshold; {better[rule.better_direction]}."
    if definition.decision:
        sides = [f"approved when {good}"] * bool(good) + [f"declined when {bad}"] * bool(bad)
        return f"By the column '{definition.decision}': {', and '.join(sides)}."
    if not rule.favourable:
        return f"The model predicts one of {listing(names)}; none counts as favourable."
    order = f" Worst to best: {listing(names[at] for at in rule.order)}." if rule.order else ""
    return f"Approved when the model predicts {good}.{order}"
