"""Decisions that were already made: a column of decisions or of scores, and no model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import Vocabulary, natural_order, plain
from evenhand.definition import Definition
from evenhand.errors import InputError, blaming, listing, refusal_at, with_remedy
from evenhand.models.decisions import Decisions, Truth, class_indices, read_truth
from evenhand.models.rule import DecisionRule, cut_off_of, names_a_direction, regression_rule
from evenhand.records import Scalar
from evenhand.settings.subject import CUT_OFF_KEYS
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

MAX_CLASSES = 50


def recorded_decisions(
    definition: Definition, frame: pd.DataFrame
) -> tuple[DecisionRule, Decisions, Truth | None]:
    """The rule, the decisions and the truth of an audit that has a column and no model."""
    labels = frame[definition.label] if definition.label else None
    if definition.out_of_fold:
        raise InputError(
            "out_of_fold refits a model, and this audit has none. Remove it.",
            setting=("out_of_fold",),
            in_form="There is no model to refit.",
        )
    if definition.decision:
        if definition.has_cut_off:
            setting = next(key for key in CUT_OFF_KEYS if getattr(definition, key) is not None)
            raise InputError(
                "A cut-off applies to a score, not to a 'decision' column. Remove it.",
                setting=(setting,),
                in_form="A cut-off applies to a score, not to a column of decisions.",
            )
        with blaming("decision"):
            return _from_decisions(definition, frame[definition.decision], labels)
    return _from_scores(definition, frame[str(definition.score)], labels)


def distinct_classes(*columns: Any) -> list[Scalar]:
    """Values in order, with spellings that differ only in case or spaces counted once."""
    values: dict[str, Scalar] = {}
    for column in columns:
        known = Vocabulary(list(values.values()))
        for value in pd.Series(column).dropna().unique():
            if known.find(value) is None:
                values.setdefault(normalise_text(value), plain(value))
            if len(values) > MAX_CLASSES:
                raise with_remedy(
                    f"There are more than {MAX_CLASSES} different outcomes.",
                    "For an outcome that is a number, give 'favourable: higher' or "
                    "'favourable: lower'.",
                    in_form="Choose a column with fewer values, or for a model that predicts a "
                    "number, give higher or lower as its favourable answer.",
                )
    return sorted(values.values(), key=natural_order)


def without_punctuation(value: Scalar) -> str:
    """A value without the quotes and closing marks that exports leave: `>50K.` is `>50K`."""
    text = normalise_text(value)
    return text.rstrip(".,; '\"").lstrip("'\"") or text


def _require_complete(column: "pd.Series[Any]", key: str) -> None:
    gaps = np.flatnonzero(column.isna())
    if len(gaps):
        raise InputError(
            f"Column '{column.name}' is empty in {len(gaps):,} of the rows, first in data row "
            f"{gaps[0] + 1:,}. Every row needs a decision: fill those in or remove them.",
            setting=(key,),
        )


def _rule_for(
    column: "pd.Series[Any]", good_values: Sequence[Scalar], key: str, setting: str = ""
) -> DecisionRule:
    """A rule with the column's classes, of which those that `good_values` name are favourable.

    An error names `key` as the way to give the values. `setting` gave them, if that is another.
    """
    classes = distinct_classes(column)
    vocabulary = Vocabulary(classes)
    good_spellings = {without_punctuation(value) for value in good_values}
    for value in good_values:
        index = vocabulary.find(value)
        if index is not None:
            good_spellings.add(without_punctuation(classes[index]))
    spellings = [without_punctuation(value) for value in classes]
    favourable = tuple(index for index, text in enumerate(spellings) if text in good_spellings)

    described = f"column '{column.name}' ({listing(map(spell, classes))})"
    if not good_values or (len(classes) > 1 and not favourable):
        raise InputError(
            f"'{key}' must name the good value of {described}.",
            setting=(setting or key,),
            in_form=f"Choose the good value of {described}.",
        )
    if len(favourable) == len(classes) and len(set(spellings)) > 1:
        raise InputError(
            f"'{key}' names every value of {described}. Give the good decision as 'favourable', "
            "and the good outcome as 'favourable_label'.",
            setting=(setting or key,),
            in_form=f"Every value of {described} is chosen. Leave out the adverse ones.",
        )
    return DecisionRule("classification", tuple(classes), favourable)


def _truth_of(definition: Definition, labels: "pd.Series[Any] | None") -> Truth | None:
    """Read the labels by a rule of their own: 1 may be good in `approved`, bad in `defaulted`."""
    if labels is None:
        return None
    good_values = definition.favourable_label or definition.favourable or definition.order[-1:]
    # Scores have no good value of their own, which leaves `favourable` to the labels.
    setting = "favourable" if definition.score and not definition.favourable_label else ""
    with blaming("label"):
        return read_truth(labels, _rule_for(labels, good_values, "favourable_label", setting))


def _from_decisions(
    definition: Definition, column: "pd.Series[Any]", labels: "pd.Series[Any] | None"
) -> tuple[DecisionRule, Decisions, Truth | None]:
    _require_complete(column, "decision")
    good_values = definition.favourable or definition.order[-1:]
    rule = _rule_for(column, good_values, "favourable")
    known = Vocabulary(distinct_classes(list(rule.classes), [] if labels is None else labels))
    # Where everyone got one decision, the good value need not be in the data.
    if len(rule.classes) > 1:
        for value in good_values:
            known.require(value, ("favourable",), "the decisions")
    approved = np.isin(class_indices(column, rule.classes), rule.favourable)
    return rule, Decisions(approved), _truth_of(definition, labels)


def _from_scores(
    definition: Definition, column: "pd.Series[Any]", labels: "pd.Series[Any] | None"
) -> tuple[DecisionRule, Decisions, Truth | None]:
    _require_complete(column, "score")
    if not pd.api.types.is_numeric_dtype(column):
        raise refusal_at(
            ("score",),
            f"column '{column.name}' holds text. Name it as 'decision'.",
            in_form=f"Column '{column.name}' holds text. Audit it as a column of decisions.",
        )
    scores = column.to_numpy(float)
    cut_off = cut_off_of(definition)
    if cut_off is not None and cut_off.is_strict and cut_off.approves(scores).any():
        # The same rows, from a number that a table of cut-offs can show.
        cut_off = replace(cut_off, threshold=float(scores[cut_off.approves(scores)].min()))
    if names_a_direction(definition):
        # Built first, since it refuses a cut-off that contradicts the direction.
        rule = replace(regression_rule(definition), cut_off=cut_off)
        if not _are_classes(labels, definition):
            approved = cut_off.approves(scores) if cut_off else None
            truth = None if labels is None else read_truth(labels, rule)
            return rule, Decisions(approved, value=scores), truth

    if cut_off is None:
        raise with_remedy(
            "A score column needs a cut-off:",
            "'approve_from' where higher scores are better, or 'decline_above' where they are "
            "worse.",
            in_form="approve from a score where higher is better, or decline above one where "
            "higher is worse.",
            setting=("approve_from",),
        )
    risk = None
    if scores.min() >= 0 and scores.max() <= 1:
        risk = scores if cut_off.key == "decline_above" else 1 - scores
    rule = DecisionRule("classification", cut_off=cut_off)
    decisions = Decisions(cut_off.approves(scores), risk=risk, value=scores)
    return rule, decisions, _truth_of(definition, labels)


def _are_classes(labels: "pd.Series[Any] | None", definition: Definition) -> bool:
    """Whether there are labels, and they are classes and not amounts on the score's scale."""
    if labels is None:
        return False
    return bool(definition.favourable_label) or labels.nunique() <= 2
