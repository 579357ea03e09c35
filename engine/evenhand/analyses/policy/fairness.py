"""Tests that compare groups' rates, in exact fractions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Self, TypeAlias

import numpy as np
from pandas.api.types import is_numeric_dtype
from pydantic import Field, model_validator

from evenhand.analyses.policy.answers import Answers, NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.limits import Limit, MaxShare, MaxShareOrOff
from evenhand.analyses.policy.probable import estimated_rates, needs_known_groups
from evenhand.data.table import require_columns
from evenhand.data.values import natural_order
from evenhand.errors import InputError, listing
from evenhand.models.decisions import Truth
from evenhand.settings.field_types import Name, Value
from evenhand.settings.people import MISSING
from evenhand.stats.estimator import choose_reference, ratio
from evenhand.stats.evidence import Evidence, Members, Metric, observe
from evenhand.stats.outcome_table import OutcomeTable
from evenhand.subject.grouping import Grouping, build_groupings, partition
from evenhand.subject.population import Population
from evenhand.text.wording import count, series

_NamedRates: TypeAlias = tuple[str, dict[str, Evidence]]
_ONLY_UNKNOWN = (
    "It fails only because those of unknown group count as a group. The known groups are within "
    "its limits."
)


def members_by_group(
    context: PolicyContext, answers: Answers, column: str, min_n: int, judgement: Judgement
) -> dict[str, Members]:
    """Find each group's members, but for groups under `min_n` rows. Notes name the small ones."""
    grouping, labels = _grouping(context, column)
    truth = None
    if answers.actual is not None and len(answers.classes) == 2:
        truth = Truth(known=answers.actual >= 0, good=answers.actual == 1)
    small_n = context.definition.small_n
    population = Population(len(context.frame), [grouping], truth, small_n, context.audit.weights)
    groups = {label: population.members(grouping.name, label) for label in labels}
    kept = {label: members for label, members in groups.items() if len(members) >= min_n}

    def named(labels: Iterable[str]) -> str:
        sizes = [f"'{label}' ({count(len(groups[label]), 'row')})" for label in labels]
        return series(sizes, limit=20)

    if left_out := named(label for label in groups if label not in kept):
        judgement.notes.append(f"Left out by min_n: {left_out}.")
    if small := named(label for label in kept if not population.is_sufficient(kept[label])):
        judgement.notes.append(f"Counted in spite of insufficient n: {small}.")
    return kept


def _grouping(context: PolicyContext, column: str) -> tuple[Grouping, Sequence[str]]:
    """Return the audit's grouping of that name, or else the column's, and its labels in order."""
    if column in context.definition.probable_groupings:
        raise NotEvaluableError(needs_known_groups(column))
    settings = context.definition.groups
    if any(one.title == column for one in settings):
        require_columns(
            context.frame, [name for one in settings for name in one.columns], ("groups",)
        )
        groupings = build_groupings(context.frame, settings, context.inputs.table.file_values)
        grouping = next(one for one in groupings if one.name == column)
        return grouping, grouping.labels
    require_columns(context.features, [column], "The test's groups")
    values = context.features[column]
    grouping = partition(values.astype(str).where(values.notna()), column)
    known = [label for label in grouping.labels if label != MISSING]
    # This is the order in which modeltest lists them.
    labels = sorted(known, key=natural_order) if is_numeric_dtype(values) else sorted(known)
    if MISSING in grouping.labels:
        labels.append(MISSING)
    return grouping, labels


class _GroupTest(PolicyTest):
    judges = "decisions"
    uses_weights = True

    protected_col: Name = Field(
        title="Groups to compare", description="A grouping of the audit, or any column."
    )
    max_diff: MaxShare = Field(
        0.1,
        title="Largest difference allowed",
        description="Between two groups' rates, such as 0.1 for 10 points.",
    )
    pos_label: Value | None = Field(
        None,
        title="Positive outcome",
        description="The class that counts as positive. By default the audit's favourable one.",
    )
    min_n: Annotated[int, Field(ge=0)] = Field(
        0,
        title="Fewest rows in a group",
        description="Groups with fewer rows than this are left out.",
    )

    def rates(
        self, context: PolicyContext, judgement: Judgement, among: bool | None = None
    ) -> dict[str, Evidence]:
        """Observe the share selected in each group, `among` its true positives or negatives."""
        answers = context.group_answers
        positive = answers.positive(self.pos_label)
        judgement.notes.append(f"Positive means {answers.named(positive)}.")
        selected = np.isin(answers.predicted, positive)
        if among is None and self.protected_col in context.definition.probable_groupings:
            rates = estimated_rates(context, self.protected_col, selected, self.min_n, judgement)
        else:
            groups = members_by_group(context, answers, self.protected_col, self.min_n, judgement)
            if among is not None:
                groups = _with_outcome(answers, positive, among, groups, judgement)
                doubt_outcomes(context, answers, judgement)
            rates = {label: observe(Metric(selected), members) for label, members in groups.items()}
        if not selected.any():
            judgement.notes.append("The model selects no one at all.")
        elif selected.all() and context.recorded_column:
            judgement.cannot_tell("the file records no one who was not selected")
        elif selected.all():
            judgement.notes.append("The model selects everyone.")
        if len(rates) < 2:
            raise NotEvaluableError("there are fewer than two groups to compare")
        if len(rates.keys() - {MISSING}) < 2:
            judgement.cannot_tell("there are fewer than two known groups to compare")
        return rates

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        known_alone = Judgement()
        has_unknown = False
        for name, rates in self.observed(context, judgement):
            self.hold(judgement, name, rates)
            known = {label: rate for label, rate in rates.items() if label != MISSING}
            has_unknown |= MISSING in rates
            if len(known) > 1 and any(rate.value for rate in known.values()):
                self.hold(known_alone, name, known)
        if has_unknown and judgement.failure and known_alone.conclude().status == "passed":
            judgement.notes.append(_ONLY_UNKNOWN)

    def observed(self, context: PolicyContext, judgement: Judgement) -> Iterator[_NamedRates]:
        """Each kind of rate that the test compares, by group, and record them in `judgement`."""
        raise NotImplementedError

    def hold(self, judgement: Judgement, name: str, rates: Mapping[str, Evidence]) -> None:
        """Hold one kind of rate to the test's limits."""
        raise NotImplementedError

    def hold_gap(
        self, judgement: Judgement, name: str, rates: Mapping[str, Evidence], listed: str
    ) -> None:
        """Hold the widest difference between two groups' rates to `max_diff`."""
        values = [rate.exact for rate in rates.values()]
        gap = max(values) - min(values)
        judgement.at_most(
            name,
            gap,
            self.max_diff,
            f"{name} = {float(gap):.4f} > max_diff {self.max_diff}; {listed}: {_floats(rates)}",
        )


class EqualOpportunityTest(_GroupTest):
    """Groups' true-positive rates differ by no more than the limit."""

    title = "Equal opportunity"

    def observed(self, context: PolicyContext, judgement: Judgement) -> Iterator[_NamedRates]:
        rates = self.rates(context, judgement, among=True)
        judgement.values = _floats(rates)
        yield "TPR", rates

    def hold(self, judgement: Judgement, name: str, rates: Mapping[str, Evidence]) -> None:
        self.hold_gap(judgement, f"Equal opportunity {name} gap", rates, f"{name}s")


class StatisticalParityTest(_GroupTest):
    """Groups' approval rates are close, both as a difference and as a ratio."""

    title = "Equal approval rates"

    max_diff: MaxShareOrOff = Field(
        0.1,
        title="Largest difference allowed",
        description="Between two groups' rates, such as 0.1 for 10 points. 1 turns this limit off.",
    )
    min_ratio: Limit = Field(
        0.8,
        title="Smallest ratio allowed",
        description="The lowest rate divided by the highest. 0 turns this limit off.",
    )

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.max_diff == 1 and self.min_ratio <= 0:
            raise InputError(
                "The test cannot fail, since no difference is above 1 and no ratio is below 0.",
                setting=("max_diff",),
            )
        return self

    def observed(self, context: PolicyContext, judgement: Judgement) -> Iterator[_NamedRates]:
        rates = self.rates(context, judgement)
        judgement.values = _floats(rates)
        yield "Selection-rate", rates

    def hold(self, judgement: Judgement, name: str, rates: Mapping[str, Evidence]) -> None:
        self.hold_gap(judgement, f"{name} difference", rates, "rates")
        reference = choose_reference(rates)
        assert reference is not None
        lowest = ratio(min(rates.values(), key=lambda rate: rate.exact), rates[reference])
        if lowest is None:
            raise NotEvaluableError("no one is selected, so there is no ratio")
        failure = (
            f"Disparate-impact ratio = {float(lowest):.3f} < min_ratio {self.min_ratio}; "
            f"rates: {_floats(rates)}"
        )
        judgement.at_least("Disparate-impact ratio", lowest, self.min_ratio, failure)


class EqualizedOddsTest(_GroupTest):
    """Groups' true-positive rates, and their false-positive rates, differ within the limit."""

    title = "Equal error rates"

    def observed(self, context: PolicyContext, judgement: Judgement) -> Iterator[_NamedRates]:
        for name, among in (("TPR", True), ("FPR", False)):
            rates = self.rates(context, judgement, among)
            judgement.values |= {f"{name} of {label}": rate.value for label, rate in rates.items()}
            yield name, rates

    def hold(self, judgement: Judgement, name: str, rates: Mapping[str, Evidence]) -> None:
        self.hold_gap(judgement, f"Equalized odds {name} gap", rates, f"{name}s")


def _with_outcome(
    answers: Answers,
    positive: tuple[int, ...],
    is_positive: bool,
    groups: Mapping[str, Members],
    judgement: Judgement,
) -> dict[str, Members]:
    """Keep the truly positive or negative rows, of the groups whose labels can give a rate."""
    if reason := answers.unlabelled_side(positive):
        raise NotEvaluableError(f"{reason}, so error rates cannot be known")
    note_labels(answers, judgement)
    has_outcome = (answers.labels >= 0) & (np.isin(answers.labels, positive) == is_positive)
    kept = {}
    empty = []
    for label, members in groups.items():
        if not has_outcome[members.rows].any():
            empty.append(label)
        elif reason := answers.unlabelled_side(positive, members.rows):
            judgement.cannot_tell(f"in '{label}', {reason}")
        else:
            kept[label] = members.where(has_outcome)
    if empty:
        truth = "positive" if is_positive else "negative"
        judgement.cannot_tell(f"no row of {listing(empty)} is truly {truth}")
    return kept


def doubt_outcomes(context: PolicyContext, answers: Answers, judgement: Judgement) -> None:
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
        judgement.notes.append(
            f"Only {labelled:,} of {len(answers.labels):,} rows have a known outcome."
        )


def _floats(rates: Mapping[str, Evidence]) -> dict[str, float]:
    return {label: rate.value for label, rate in rates.items()}
