"""Limits on an audit's flags and proxies. A test runs the analysis that it needs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import Field

from evenhand.analyses.context import AuditContext
from evenhand.analyses.groups.analysis import known_and_probable_groups
from evenhand.analyses.groups.count_words import in_counts
from evenhand.analyses.groups.results import Group, GroupingSummary, flags
from evenhand.analyses.groups.unknown_findings import unknown_note
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.limits import MaxShare
from evenhand.analyses.policy.probable import doubt_probable_groups, needs_known_groups
from evenhand.analyses.proxies.analysis import checked_invariance, probed_proxies
from evenhand.analyses.proxies.notes import left_out_notes
from evenhand.analyses.proxies.results import Proxy
from evenhand.errors import InputError, listing
from evenhand.settings.field_types import Bands, Name, Value
from evenhand.settings.people import MISSING, GroupingSettings
from evenhand.settings.words import words_for
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import decimal, series, with_interval


class AuditTest(PolicyTest):
    """A test of one of the audit's own analyses, for one grouping or for all."""

    protected_col: Name | None = Field(
        None,
        title="Groups to compare",
        description="A grouping of the audit, or any column. By default every grouping.",
    )
    bands: Bands = Field((), title="Bands start at")
    pos_label: Value | None = Field(
        None,
        title="Positive outcome",
        description="The class that counts as positive. By default the audit's favourable one.",
    )

    def audit(
        self, context: PolicyContext, judgement: Judgement, needs_approval: bool = False
    ) -> AuditContext:
        """Return the audit's context, with the test's own grouping and positive class."""
        changes = {}
        if needs_approval or self.pos_label is not None:
            changes = self.approval_keys(context, judgement)
        extra = self.extra_grouping(context)
        if extra is not None:
            others = [
                grouping for grouping in context.definition.groups if grouping.title != extra.title
            ]
            changes["groups"] = [*others, extra]
        return context.audit_with(**changes)

    def approval_keys(self, context: PolicyContext, judgement: Judgement) -> dict[str, Any]:
        """The keys to change so that the test's positive class is the favourable one."""
        if self.pos_label is None and context.names_approval:
            return {}
        answers = context.group_answers
        positive = answers.positive(self.pos_label)
        if positive == answers.favourable:
            return {}
        definition = context.definition
        if definition.has_cut_off or context.has_recorded_beside_model:
            raise InputError(
                "pos_label contradicts the audit's favourable outcome and decision rule.",
                setting=("pos_label",),
                in_form="This contradicts the audit's favourable outcome and decision rule.",
            )
        if self.pos_label is None:
            judgement.notes.append(f"Positive means {answers.named(positive)}.")
        return {"favourable": [answers.classes[index] for index in positive]}

    def extra_grouping(self, context: PolicyContext) -> GroupingSettings | None:
        """The grouping that the test asks for, unless the audit has it."""
        if self.protected_col is None or self._matching_grouping(context) is not None:
            return None
        titled = [
            grouping
            for grouping in context.definition.groups
            if grouping.title == self.protected_col
        ]
        column = (titled[0].column if titled else None) or self.protected_col
        own = [grouping for grouping in context.definition.groups if grouping.column == column]
        unknown = tuple(code for grouping in own for code in grouping.unknown)
        return GroupingSettings(
            name=self.protected_col, column=column, bands=self.bands, unknown=unknown
        )

    def _matching_grouping(self, context: PolicyContext) -> GroupingSettings | None:
        """The audit's grouping with the test's bands, found by its name or else by its column."""
        groupings = context.definition.groups
        matches = [grouping for grouping in groupings if grouping.title == self.protected_col]
        if not matches:
            matches = [grouping for grouping in groupings if grouping.column == self.protected_col]
        if self.bands:
            matches = [grouping for grouping in matches if grouping.bands == self.bands]
        return matches[0] if len(matches) == 1 else None

    def chosen_known_groupings(
        self, context: PolicyContext, judgement: Judgement, names: Iterable[str]
    ) -> list[str]:
        """The chosen groupings of known groups. Any chosen probable one bars a pass."""
        known = list(names)
        probable = [name for name in context.definition.probable_groupings if name not in known]
        chosen = self.chosen_groupings(context, [*known, *probable])
        for name in chosen:
            if name not in known:
                judgement.cannot_tell(needs_known_groups(name))
        return [name for name in chosen if name in known]

    def chosen_groupings(self, context: PolicyContext, names: Iterable[str]) -> list[str]:
        """The named grouping, or else all of them."""
        if self.protected_col is not None:
            grouping = self._matching_grouping(context)
            wanted = self.protected_col if grouping is None else grouping.title
            return [name for name in names if name == wanted]
        if self.bands:
            raise InputError(
                "'bands' needs 'protected_col', to say which column they cut.",
                setting=("protected_col",),
                in_form="Choose the column that the bands cut.",
            )
        all_names = list(names)
        if not all_names:
            raise InputError(
                "Name the groups with 'protected_col'.",
                setting=("protected_col",),
                in_form="Choose a column, since the audit has no protected one.",
            )
        return all_names


class ProxyAurocTest(AuditTest):
    """The permitted features tell no protected group from the rest better than the limit."""

    title = "No strong proxy"

    max_auroc: MaxShare = Field(
        title="Largest AUROC allowed",
        description="0.5 is chance, and 1 gives the group away every time.",
    )

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        audit = self.audit(context, judgement)
        proxies = {proxy.attribute: proxy for proxy in probed_proxies(audit)}
        for name in self.chosen_known_groupings(context, judgement, proxies):
            judgement.notes += left_out_notes(proxies[name], words_for(context.definition))
            self._hold(proxies[name], judgement)
        read = [check.attribute for check in checked_invariance(audit) if check.is_input]
        if read:
            judgement.notes.append(
                f"The model reads {series(read, 20)} directly, which only excluded_no_effect tests."
            )

    def _hold(self, proxy: Proxy, judgement: Judgement) -> None:
        name = proxy.attribute
        if proxy.auroc is None or proxy.boosted_auroc is None:
            judgement.cannot_tell(f"for {name}, {proxy.not_evaluable}")
            return
        judgement.values[f"{name}, logistic"] = proxy.auroc.value
        judgement.values[f"{name}, boosted"] = proxy.boosted_auroc.value
        highest = max(proxy.auroc.value, proxy.boosted_auroc.value)
        whose = ""
        if proxy.exposures and proxy.exposures[0].auroc >= highest:
            worst = proxy.exposures[0]
            highest = worst.auroc
            whose = f"; group {worst.group!r} against the rest"
            judgement.notes.append(f"For {name}, '{worst.group}' is the easiest group to tell.")
        failure = f"Proxy AUROC for {name} = {highest:.4f} > max_auroc {self.max_auroc}{whose}"
        judgement.at_most(f"proxy AUROC of {name}", highest, self.max_auroc, failure)


class NoFlaggedGroupTest(AuditTest):
    """No group is approved significantly less often than the screen allows, whatever its size."""

    title = "No flagged group"

    judges = "decisions"
    uses_weights = True

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        changes = self.approval_keys(context, judgement)
        extra = self.extra_grouping(context)
        if extra is not None:
            # Beside the audit's groupings, its p-values would be adjusted for theirs too.
            changes["groups"] = [extra]
        analysis = known_and_probable_groups(context.audit_with(**changes))
        summaries = {summary.name: summary for summary in analysis.groupings}
        for name in self.chosen_groupings(context, summaries):
            groups = [group for group in analysis.groups if group.grouping == name]
            if summaries[name].is_probable:
                doubt_probable_groups(groups, context.definition.small_n, judgement)
            _judge_flags(summaries[name], groups, judgement, words_for(context.definition))


def _judge_flags(
    summary: GroupingSummary, groups: Sequence[Group], judgement: Judgement, words: Words
) -> None:
    name = summary.name
    flagged = flags(groups)
    comparable = [group for group in groups if group.is_sufficient and group.group != MISSING]
    if summary.not_evaluable:
        judgement.cannot_tell(f"in {name}, {summary.not_evaluable}")
    elif len(comparable) < 2:
        judgement.cannot_tell(f"in {name}, fewer than two known groups are large enough to compare")
    if flagged or not summary.not_evaluable:
        failure = f"Flagged in {name}: {listing(group.group for group in flagged)}"
        if any(group.group == summary.reference for group in flagged):
            failure += f"; '{summary.reference}' is the reference"
        judgement.at_most(f"flagged groups in {name}", len(flagged), 0, failure)

    for group in groups:
        if group.metrics.impact_ratio:
            judgement.values[f"{name}: {group.group}"] = group.metrics.impact_ratio.value
    judgement.notes += _notes_on_flagged(summary, groups, flagged, words)
    for note in unknown_note(groups, words):
        judgement.notes.append(f"{note.headline} {note.detail}")
    judgement.notes += _notes_on_unflagged(
        name, [group for group in groups if group not in flagged], words
    )


def _notes_on_flagged(
    summary: GroupingSummary, groups: Sequence[Group], flagged: Sequence[Group], words: Words
) -> Iterator[str]:
    """Give the counts behind each flag that has no impact ratio."""
    by_name = {group.group: group for group in groups}
    for group in flagged:
        if group.flag:
            role = ", the reference group" if group.group == summary.reference else ""
            other = by_name[group.flag.against]
            yield (
                f"Among {words.group(summary.name, group.group)}{role}, {_approvals(group)} are "
                f"{words.terms.approved}, against {_approvals(other)} among "
                f"{words.group(summary.name, other.group)}."
            )


def _notes_on_unflagged(grouping: str, groups: Sequence[Group], words: Words) -> Iterator[str]:
    """Name the groups that are neither flagged nor clear."""
    inconclusive = [group for group in groups if group.verdict == "inconclusive"]
    unsettled = {
        "neither flagged nor clear": inconclusive,
        "too few for an estimate": [group for group in groups if not group.is_sufficient],
        f"{words.terms.declined} significantly more often": [
            group for group in groups if group.denial_gap
        ],
    }
    for state, members in unsettled.items():
        if members:
            who = words.groups(grouping, [group.group for group in members], limit=9)
            yield sentence(f"{who} are {state}")
    for group in inconclusive:
        if group.below_screen and group.metrics.impact_ratio:
            yield sentence(
                f"{words.group(grouping, group.group)} are below the screen, at "
                f"{with_interval(group.metrics.impact_ratio, decimal)}, but are too few to flag"
            )


def _approvals(group: Group) -> str:
    return in_counts(group, group.approvals)
