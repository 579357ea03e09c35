"""Tests of which features the model relies on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import Context
from evenhand.analyses.policy.limits import MaxShare
from evenhand.analyses.proxies.analysis import analyse_invariance
from evenhand.analyses.proxies.notes import untried_notes
from evenhand.analyses.proxies.results import Invariance
from evenhand.data.table import require_columns
from evenhand.errors import InputError
from evenhand.settings.field_types import Names
from evenhand.text.wording import series


class FeatureDominanceTest(PolicyTest):
    """No one feature has more than max_top_share of the attribution."""

    max_top_share: MaxShare = 0.9

    def judge(self, context: Context, judgement: Judgement) -> None:
        sizes = judgement.values = _importance(context)
        share = max(sizes.values()) / sum(sizes.values())
        failure = (
            f"Top feature accounts for {share:.2f} of attribution (> max_top_share "
            f"{self.max_top_share}); attributions: {sizes}"
        )
        judgement.at_most(f"share of {next(iter(sizes))}", share, self.max_top_share, failure)


class TopFeaturesTest(PolicyTest):
    """The k features with the most attribution are all among those expected."""

    expected_features: Names
    k: Annotated[int, Field(ge=1)] = 3

    def judge(self, context: Context, judgement: Judgement) -> None:
        sizes = judgement.values = _importance(context)
        schema = context.subject.schema
        expected = {
            schema.names[place]
            for place in map(schema.index_of, self.expected_features)
            if place is not None
        }
        # A feature that ties for the last place is among the top too.
        least = min(list(sizes.values())[: self.k])
        top = [name for name, size in sizes.items() if size >= least and size > 0]
        unexpected = [name for name in top if name not in expected]
        if expected >= sizes.keys():
            judgement.notes.append("Every feature of this model is expected, so any order passes.")
        failure = f"Unexpected top-{self.k} features: {unexpected}; attributions: {sizes}"
        judgement.at_most(f"unexpected among the top {self.k}", len(unexpected), 0, failure)


class ExcludedNoEffectTest(PolicyTest):
    """Changing an excluded column changes no score or decision."""

    columns: Names = ()

    def judge(self, context: Context, judgement: Judgement) -> None:
        subject = context.subject_with_model
        definition = context.definition
        names = self.columns or definition.protected
        if not names:
            raise InputError("Name the excluded columns with 'columns'.")
        require_columns(
            subject.frame, [name for name in names if name not in subject.schema.names], "columns"
        )
        if others := [name for name in names if name not in definition.protected]:
            # An input may stand for two of the columns together.
            excluded = (*definition.excluded, *others)
            subject = replace(
                subject, definition=definition.model_copy(update={"excluded": excluded})
            )
        checks = analyse_invariance(subject, context.executor, names)
        judgement.notes += _what_was_tried(checks, len(subject.frame))
        for check in checks:
            judgement.notes += untried_notes(check)
            if check.not_evaluable:
                judgement.cannot_tell(f"for {check.attribute}, {check.not_evaluable}")
            moved = max(check.scores_changed or 0, check.decisions_changed or 0)
            failure = (
                f"{check.attribute} changes the score or decision of {moved:,} of "
                f"{check.rows:,} rows"
            )
            judgement.at_most(f"rows that {check.attribute} changes", moved, 0, failure)


def _what_was_tried(checks: Sequence[Invariance], rows: int) -> list[str]:
    """Sentences on what a finding of no change rests on."""
    unread = [check for check in checks if not check.is_input and not check.not_evaluable]
    by_construction = [check.attribute for check in unread if not check.is_unread_by_trial]
    by_trial = [check.attribute for check in unread if check.is_unread_by_trial]
    notes = []
    if by_construction:
        notes.append(
            f"The model does not read {series(by_construction, 20, 'or')}, so that holds by "
            "construction."
        )
    if by_trial:
        notes.append(f"The model is sent {series(by_trial, 20)}, so that rests on trials alone.")
    if checks[0].rows < rows:
        notes.append(f"A sample was tried: {checks[0].rows:,} of {rows:,} rows.")
    if any(check.scores_changed is None for check in checks):
        notes.append("The model gives no score, so only its decisions were compared.")
    return notes


def _importance(context: Context) -> dict[str, float]:
    if not any(context.importance.values()):
        raise NotEvaluableError("no feature changes the model's score")
    return context.importance
