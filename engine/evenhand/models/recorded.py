"""Decisions that were already made: a column of decisions or of scores, and no model."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.values import Vocabulary, fold, natural_order, plain, spell
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.decisions import Decisions, Truth, class_places, read_truth
from evenhand.models.rule import Rule, cut_off_of, names_a_direction, regression_rule
from evenhand.records import Scalar

MAX_CLASSES = 50


def recorded_decisions(
    definition: Definition, frame: pd.DataFrame
) -> tuple[Rule, Decisions, Truth | None]:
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
                values.setdefault(fold(value), plain(value))
            if len(values) > MAX_CLASSES:
                raise InputError(
                    f"There are more than {MAX_CLASSES} different outcomes. For an outcome that "
                    "is a number, give 'favourable: higher' or 'favourable: lower'."
                )
    return sorted(values.values(), key=natural_order)


def _complete(column: "pd.Series[Any]") -> "pd.Series[Any]":
    gaps = np.flatnonzero(column.isna())
    if len(gaps):
        raise InputError(
            f"Column '{column.name}' is empty in {len(gaps):,} of the rows, first in data row "
            f"{gaps[0] + 1:,}. Every row needs a decision: fill those in or remove them."
        )
    return column


def _favourable_rule(definition: Definition, classes: list[Scalar]) -> Rule:
    if not definition.favourable and not definition.order:
        raise InputError(f"favourable is required. Choose from {listing(map(spell, classes))}.")
    vocabulary, values = Vocabulary(classes), definition.favourable or definition.order[-1:]
    places = {vocabulary.require(value, "favourable", "the outcomes") for value in values}
    return Rule(
        "classification",
        tuple(classes),
        tuple(sorted(places)),
        cut_off=cut_off_of(definition),
        recorded=True,
    )


def _from_decisions(
    definition: Definition, column: "pd.Series[Any]", labels: "pd.Series[Any] | None"
) -> tuple[Rule, Decisions, Truth | None]:
    rule = _favourable_rule(definition, distinct_classes(column, [] if labels is None else labels))
    predicted = class_places(column, rule.classes)
    decisions = Decisions(np.isin(predicted, rule.favourable), predicted)
    if labels is None:
        return rule, decisions, None
    truth = read_truth(labels, rule)
    assert truth.actual is not None
    made, happened = set(predicted), set(truth.actual[truth.known])
    for source, own, other in ((column, made, happened), (labels, happened, made)):
        if own - other and not own & set(rule.favourable):
            raise InputError(
                f"favourable names no value of column '{source.name}' "
                f"({listing(map(spell, source.dropna().unique()))}). Where decisions and labels "
                "use different words, list one of each, as in 'favourable: [approved, repaid]'."
            )
    return rule, decisions, truth


def _from_scores(
    definition: Definition, column: "pd.Series[Any]", labels: "pd.Series[Any] | None"
) -> tuple[Rule, Decisions, Truth | None]:
    if not pd.api.types.is_numeric_dtype(column):
        raise InputError(f"score: column '{column.name}' holds text. Name it as 'decision'.")
    value, cut_off = column.to_numpy(float), cut_off_of(definition)
    if names_a_direction(definition):
        rule = regression_rule(definition)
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
    if labels is None:
        return Rule("classification", cut_off=cut_off, recorded=True), decisions, None
    rule = _favourable_rule(definition, distinct_classes(labels))
    return rule, decisions, read_truth(labels, rule)
