"""Tests that compare groups' rates, in exact fractions."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from evenhand.analyses.policy.answers import Answers, NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import Context
from evenhand.analyses.policy.limits import Limit, MaxShare, MaxShareOrOff
from evenhand.data.table import require_columns
from evenhand.data.values import natural_order
from evenhand.errors import listing
from evenhand.models.decisions import Truth
from evenhand.records import Ints
from evenhand.settings.field_types import Name, Value
from evenhand.subject.grouping import MISSING, build_groupings, partition
from evenhand.subject.outcomes import OutcomeTable, is_sufficient
from evenhand.text.wording import count, series


def rows_by_group(
    context: Context, answers: Answers, column: str, min_n: int, judgement: Judgement
) -> dict[str, Ints]:
    """Each group's rows, but for groups under `min_n` rows. The notes name the small ones."""
    labels, codes = _groups(context, column)
    groups = {label: np.flatnonzero(codes == code) for code, label in enumerate(labels)}
    kept = {label: rows for label, rows in groups.items() if len(rows) >= max(min_n, 1)}
    truth = None
    if answers.actual is not None and len(answers.classes) == 2:
        truth = Truth(answers.actual >= 0, answers.actual == 1)

    def is_small(rows: Ints) -> bool:
        return not is_sufficient(rows, truth, context.definition.small_n)

    def named(labels: Iterable[str]) -> str:
        return series(
            [f"'{label}' ({count(len(groups[label]), 'row')})" for label in labels], limit=20
        )

    if left_out := named(label for label in groups if label not in kept):
        judgement.notes.append(f"Left out by min_n: {left_out}.")
    if small := named(label for label, rows in kept.items() if is_small(rows)):
        judgement.notes.append(f"Counted in spite of insufficient n: {small}.")
    return kept


def _groups(context: Context, column: str) -> tuple[list[str], Ints]:
    """An audit's own grouping of that name, or else the column's values as modeltest lists them."""
    settings = context.definition.groups
    if any(one.title == column for one in settings):
        require_columns(context.frame, filter(None, [one.column for one in settings]), "groups")
        groupings = build_groupings(context.frame, settings)
        grouping = next(one for one in groupings if one.name == column)
        return list(grouping.labels), grouping.codes
    require_columns(context.features, [column], "The test's groups")
    values = context.features[column]
    grouping = partition(values.astype(str).where(values.notna()), column)
    is_number = pd.api.types.is_numeric_dtype(values)
    labels = sorted(
        grouping.labels,
        key=lambda label: (label == MISSING, natural_order(label) if is_number else label),
    )
    return labels, np.array([labels.index(label) for label in grouping.labels])[grouping.codes]


class _GroupTest(PolicyTest):
    judges = "decisions"

    protected_col: Name
    max_diff: MaxShare = 0.1
    pos_label: Value | None = None
    min_n: Annotated[int, Field(ge=0)] = 0

    def rates(
        self, context: Context, judgement: Judgement, among: bool | None = None
    ) -> dict[str, Fraction]:
        """The share selected in each group, `among` its true positives or negatives."""
        answers = context.group_answers
        positive = answers.positive(self.pos_label)
        judgement.notes.append(f"Positive means {answers.named(positive)}.")
        groups = rows_by_group(context, answers, self.protected_col, self.min_n, judgement)
        if among is not None:
            groups = _with_outcome(answers, positive, among, groups, judgement)
            doubt_outcomes(context, answers, judgement)
        selected = np.isin(answers.predicted, positive)
        if not selected.any():
            judgement.notes.append("The model selects no one at all.")
        elif selected.all() and context.recorded_column:
            judgement.cannot_tell("the file records no one who was not selected")
        elif selected.all():
            judgement.notes.append("The model selects everyone.")
        if len(groups) < 2:
            raise NotEvaluableError("there are fewer than two groups to compare")
        if len(groups.keys() - {MISSING}) < 2:
            judgement.cannot_tell("there are fewer than two known groups to compare")
        return {
            label: Fraction(int(selected[rows].sum()), len(rows)) for label, rows in groups.items()
        }

    def hold_gap(
        self, judgement: Judgement, name: str, rates: Mapping[str, Fraction], listed: str
    ) -> None:
        gap = max(rates.values()) - min(rates.values())
        judgement.at_most(
            name,
            gap,
            self.max_diff,
            f"{name} = {float(gap):.4f} > max_diff {self.max_diff}; {listed}: {_floats(rates)}",
        )


class EqualOpportunityTest(_GroupTest):
    """Groups' true-positive rates differ by at most max_diff."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        rates = self.rates(context, judgement, among=True)
        judgement.values = _floats(rates)
        self.hold_gap(judgement, "Equal opportunity TPR gap", rates, "TPRs")


class StatisticalParityTest(_GroupTest):
    """Groups' selection rates differ by at most max_diff, and their ratio is at least min_ratio."""

    max_diff: MaxShareOrOff = 0.1
    min_ratio: Limit = 0.8

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.max_diff == 1 and self.min_ratio <= 0:
            raise ValueError(
                "The test cannot fail, since no difference is above 1 and no ratio is below 0."
            )
        return self

    def judge(self, context: Context, judgement: Judgement) -> None:
        rates = self.rates(context, judgement)
        judgement.values = _floats(rates)
        self.hold_gap(judgement, "Selection-rate difference", rates, "rates")
        if not any(rates.values()):
            raise NotEvaluableError("no one is selected, so there is no ratio")
        ratio = min(rates.values()) / max(rates.values())
        failure = (
            f"Disparate-impact ratio = {float(ratio):.3f} < min_ratio {self.min_ratio}; "
            f"rates: {_floats(rates)}"
        )
        judgement.at_least("Disparate-impact ratio", ratio, self.min_ratio, failure)


class EqualizedOddsTest(_GroupTest):
    """Groups' true-positive rates, and their false-positive rates, differ by at most max_diff."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        for name, among in (("TPR", True), ("FPR", False)):
            rates = self.rates(context, judgement, among)
            judgement.values |= {f"{name} of {label}": float(rate) for label, rate in rates.items()}
            self.hold_gap(judgement, f"Equalized odds {name} gap", rates, f"{name}s")


def _with_outcome(
    answers: Answers,
    positive: tuple[int, ...],
    is_positive: bool,
    groups: Mapping[str, Ints],
    judgement: Judgement,
) -> dict[str, Ints]:
    """Each group's truly positive or negative rows, for the groups whose labels can give a rate."""
    if reason := answers.unlabelled_side(positive):
        raise NotEvaluableError(f"{reason}, so error rates cannot be known")
    note_labels(answers, judgement)
    has_outcome = (answers.labels >= 0) & (np.isin(answers.labels, positive) == is_positive)
    kept = {}
    empty = []
    for label, rows in groups.items():
        if not has_outcome[rows].any():
            empty.append(label)
        elif reason := answers.unlabelled_side(positive, rows):
            judgement.cannot_tell(f"in '{label}', {reason}")
        else:
            kept[label] = rows[has_outcome[rows]]
    if empty:
        truth = "positive" if is_positive else "negative"
        judgement.cannot_tell(f"no row of {listing(empty)} is truly {truth}")
    return kept


def doubt_outcomes(context: Context, answers: Answers, judgement: Judgement) -> None:
    """Bar a pass of recorded decisions whose outcomes look filled in or reversed.

    A model can really be that good or that bad, so for a model the doubt is a note.
    """
    if not answers.favourable:
        return
    labelled = answers.labels >= 0
    table = OutcomeTable.of(
        good=np.isin(answers.labels[labelled], answers.favourable),
        approved=np.isin(answers.predicted[labelled], answers.favourable),
    )
    if table.looks_filled_in:
        doubt = f"all {table.declined:,} declined rows have one outcome, which may be filled in"
    elif table.looks_reversed:
        doubt = "approved rows turn out worse than declined ones, so the outcomes may be reversed"
    else:
        return
    if context.recorded_column:
        judgement.cannot_tell(doubt)
    else:
        judgement.notes.append(f"Check the labels: {doubt}.")


def note_labels(answers: Answers, judgement: Judgement) -> None:
    """Say how many rows a figure rests on, where some have no label."""
    labelled = int((answers.labels >= 0).sum())
    if labelled < len(answers.labels):
        judgement.notes.append(f"Only {labelled:,} of {len(answers.labels):,} rows have a label.")


def _floats(rates: Mapping[str, Fraction]) -> dict[str, float]:
    return {label: float(rate) for label, rate in rates.items()}
