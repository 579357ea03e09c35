"""Tests of which features the model relies on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.limits import MaxShare
from evenhand.analyses.proxies.analysis import analyse_invariance
from evenhand.analyses.proxies.notes import untried_notes
from evenhand.analyses.proxies.results import Invariance
from evenhand.data.table import require_columns
from evenhand.definition import Definition
from evenhand.errors import InputError
from evenhand.settings.field_types import Names
from evenhand.settings.words import words_for
from evenhand.subject.subject import Subject
from evenhand.text.wording import series


class FeatureDominanceTest(PolicyTest):
    """No one feature has more of the attribution than the limit."""

    title = "No dominant feature"

    max_top_share: MaxShare = Field(
        0.9,
        title="Largest share allowed",
        description="Of the attribution to all features, such as 0.9 for 90%.",
    )

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        importance = _record_importance(context, judgement)
        top_feature = next(iter(importance))
        share = max(importance.values()) / sum(importance.values())
        failure = (
            f"Top feature accounts for {share:.2f} of attribution (> max_top_share "
            f"{self.max_top_share}); attributions: {importance}"
        )
        judgement.at_most(f"share of {top_feature}", share, self.max_top_share, failure)


class TopFeaturesTest(PolicyTest):
    """The features with the most attribution are all among those expected."""

    title = "Expected top features"

    expected_features: Names = Field(title="Expected features")
    k: Annotated[int, Field(ge=1)] = Field(3, title="Top features to check")

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        importance = _record_importance(context, judgement)
        schema = context.subject.schema
        indices = [schema.index_of(name) for name in self.expected_features]
        expected = {schema.names[index] for index in indices if index is not None}
        if expected.issuperset(importance):
            judgement.notes.append("Every feature of this model is expected, so any order passes.")
        unexpected = [name for name in self._top_features(importance) if name not in expected]
        failure = f"Unexpected top-{self.k} features: {unexpected}; attributions: {importance}"
        judgement.at_most(f"unexpected among the top {self.k}", len(unexpected), 0, failure)

    def _top_features(self, importance: dict[str, float]) -> list[str]:
        """The first k features and any that tie with the last, less those with no attribution."""
        top_sizes = list(importance.values())[: self.k]
        least = min(top_sizes)
        return [name for name, size in importance.items() if size >= least and size > 0]


class ExcludedNoEffectTest(PolicyTest):
    """Changing an excluded column changes no score or decision."""

    title = "Excluded columns have no effect"

    columns: Names = Field(
        (),
        title="Columns",
        description="By default the protected ones, and the others that the model must not use.",
    )

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        subject = context.subject_with_model
        lawful = context.definition.lawful_inputs
        forbidden = [name for name in context.definition.protected if name not in lawful]
        names = self.columns or forbidden
        if lawful and not self.columns:
            judgement.notes.append(f"Marked as lawful, and so not tested: {series(lawful, 20)}.")
        if not names:
            raise InputError(
                "Name the excluded columns with 'columns'.",
                setting=("columns",),
                in_form="Choose some, since the audit has no column that the model must not use.",
            )
        not_features = [name for name in names if name not in subject.schema.names]
        require_columns(subject.frame, not_features, ("columns",))
        subject = _with_protected(subject, context.definition, names)
        checks = analyse_invariance(subject, context.executor, names)
        judgement.notes += _what_was_tried(checks, len(subject.frame))
        for check in checks:
            judgement.notes += untried_notes(check, words_for(context.definition))
            _judge_invariance(check, judgement)


def _with_protected(subject: Subject, definition: Definition, names: Sequence[str]) -> Subject:
    """The subject with all these columns protected, since an input may stand for two together."""
    unprotected = [name for name in names if name not in definition.protected]
    if not unprotected:
        return subject
    excluded = (*definition.excluded, *unprotected)
    return replace(subject, definition=definition.model_copy(update={"excluded": excluded}))


def _judge_invariance(check: Invariance, judgement: Judgement) -> None:
    if check.not_evaluable:
        judgement.cannot_tell(f"for {check.attribute}, {check.not_evaluable}")
    changed = max(check.scores_changed or 0, check.decisions_changed or 0)
    failure = (
        f"{check.attribute} changes the score or decision of {changed:,} of {check.rows:,} rows"
    )
    judgement.at_most(f"rows that {check.attribute} changes", changed, 0, failure)


def _what_was_tried(checks: Sequence[Invariance], rows: int) -> list[str]:
    """Sentences on what a finding of no change rests on."""
    unread = [check for check in checks if check.is_unread]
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


def _record_importance(context: PolicyContext, judgement: Judgement) -> dict[str, float]:
    """Record and return the size of each feature's attribution, the largest first."""
    if not any(context.importance.values()):
        raise NotEvaluableError("no feature changes the model's score")
    judgement.values = context.importance
    if reason := context.attributors[0].method.why_sampled:
        judgement.notes.append(f"The attributions are sampled and not exact, because {reason}.")
    return context.importance
