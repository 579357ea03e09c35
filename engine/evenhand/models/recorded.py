"""Decisions that were already made: a column of decisions or of scores, and no model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import Vocabulary, natural_order, normalise_text, plain
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.decisions import Decisions, Truth, class_indices, read_truth
from evenhand.models.rule import DecisionRule, cut_off_of, names_a_direction, regression_rule
from evenhand.records import Scalar
from evenhand.text.wording import spell

MAX_CLASSES = 50


def recorded_decisions(
    definition: Definition, frame: pd.DataFrame
) -> tuple[DecisionRule, Decisions, Truth | None]:
    labels = frame[definition.label] if definition.label else None
    if definition.out_of_fold:
        raise InputError("out_of_fold refits a model, and this audit has none. Remove it.")
    if definition.decision:
        if cut_off_of(definition):
            raise InputError("A cut-off applies to a score, not to a 'decision' column. Remove it.")
        return _from_decisions(definition, _complete(frame[definition.decision]), labels)
    return _from_scores(definition, _complete(frame[str(definition.score)]), labels)


def distinct_classes(*columns: Any) -> list[Scalar]:
    """Values in order, with spellings that differ only in case or spaces counted once."""
    values: dict[str, Scalar] = {}
    for column in columns:
        known = Vocabulary(list(values.values()))
        for value in pd.Series(column).dropna().unique():
            if known.find(value) is None:
                values.setdefault(normalise_text(value), plain(value))
            if len(values) > MAX_CLASSES:
                raise InputError(
                    f"There are more than {MAX_CLASSES} different outcomes. For an outcome that "
                    "is a number, give 'favourable: higher' or 'favourable: lower'."
                )
    return sorted(values.values(), key=natural_order)


def bare(value: Scalar) -> str:
    """A value without the quotes and closing marks that exports leave: `>50K.` is `>50K`."""
    return normalise_text(value).rstrip(".,; '\"").lstrip("'\"") or normalise_text(value)


def _complete(column: "pd.Series[Any]") -> "pd.Series[Any]":
    gaps = np.flatnonzero(column.isna())
    if len(gaps):
        raise InputError(
            f"Column '{column.name}' is empty in {len(gaps):,} of the rows, first in data row "
            f"{gaps[0] + 1:,}. Every row needs a decision: fill those in or remove them."
        )
    return column


def _favourable_places(
    values: Sequence[Scalar], column: "pd.Series[Any]", key: str
) -> tuple[list[Scalar], tuple[int, ...]]:
    """The column's classes, and the positions of those that `values` name."""
    classes = distinct_classes(column)
    named = [place for place in map(Vocabulary(classes).find, values) if place is not None]
    good = {bare(value) for value in [*values, *(classes[place] for place in named)]}
    places = {place for place, value in enumerate(classes) if bare(value) in good}
    known = f"column '{column.name}' ({listing(map(spell, classes))})"
    if not values or (len(classes) > 1 and not places):
        raise InputError(f"'{key}' must name the good value of {known}.")
    if len(places) == len(classes) and len(set(map(bare, classes))) > 1:
        raise InputError(
            f"'{key}' names every value of {known}. Give the good decision as 'favourable', and "
            "the good outcome as 'favourable_label'."
        )
    return classes, tuple(sorted(places))


def _labels_truth(definition: Definition, labels: "pd.Series[Any] | None") -> Truth | None:
    """Labels have their own words: 1 may be good in `approved` and bad in `defaulted`."""
    if labels is None:
        return None
    values = definition.favourable_label or definition.favourable or definition.order[-1:]
    classes, good = _favourable_places(values, labels, "favourable_label")
    return read_truth(labels, DecisionRule("classification", tuple(classes), good))


def _from_decisions(
    definition: Definition, column: "pd.Series[Any]", labels: "pd.Series[Any] | None"
) -> tuple[DecisionRule, Decisions, Truth | None]:
    values = definition.favourable or definition.order[-1:]
    classes, good = _favourable_places(values, column, "favourable")
    known = Vocabulary(distinct_classes(classes, [] if labels is None else labels))
    for value in values if len(classes) > 1 else ():
        known.require(value, "favourable", "the decisions")
    approved = np.isin(class_indices(column, classes), good)
    rule = DecisionRule("classification", tuple(classes), good)
    return rule, Decisions(approved), _labels_truth(definition, labels)


def _from_scores(
    definition: Definition, column: "pd.Series[Any]", labels: "pd.Series[Any] | None"
) -> tuple[DecisionRule, Decisions, Truth | None]:
    if not pd.api.types.is_numeric_dtype(column):
        raise InputError(f"score: column '{column.name}' holds text. Name it as 'decision'.")
    value, cut_off = column.to_numpy(float), cut_off_of(definition)
    labels_are_classes = labels is not None and (
        bool(definition.favourable_label) or labels.nunique() <= 2
    )
    if names_a_direction(definition):
        rule = regression_rule(definition)
        if not labels_are_classes:
            decisions = Decisions(cut_off.approves(value) if cut_off else None, value=value)
            return rule, decisions, None if labels is None else read_truth(labels, rule)
    if cut_off is None:
        raise InputError(
            "A score column needs a cut-off: 'approve_from' where higher scores are better, or "
            "'decline_above' where they are worse."
        )
    risk = None
    if value.min() >= 0 and value.max() <= 1:
        risk = value if cut_off.key == "decline_above" else 1 - value
    decisions = Decisions(cut_off.approves(value), risk=risk, value=value)
    return (
        DecisionRule("classification", cut_off=cut_off),
        decisions,
        _labels_truth(definition, labels),
    )
