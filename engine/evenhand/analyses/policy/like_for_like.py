"""Limits on gaps after the controls, within strata and in amounts."""

from collections.abc import Collection, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from evenhand.analyses.amounts.analysis import measured_amounts
from evenhand.analyses.context import AuditContext
from evenhand.analyses.controls.analysis import adjusted_gaps
from evenhand.analyses.controls.results import MOST_LEFT_OUT, Basis, Disparity
from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.audit_limits import AuditTest
from evenhand.analyses.policy.base import Judgement
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.probable import needs_known_groups
from evenhand.errors import listing, refusal_at, suggestion
from evenhand.settings.field_types import Name, exact
from evenhand.settings.words import words_for
from evenhand.text.vocabulary import sentence

_CAUSES = {
    "few_rows": "too few of the group can be compared",
    "few_reference_rows": "too few of the reference can be compared",
    "is_protected": "the groups are made from a column that is held still",
    "model_inputs": "the controls hold all that the model reads",
    "no_variation": "all who can be compared have the same result",
    "fixed": "the controls fix the result",
    "nearly_fixed": "a control, or the product or job, all but fixes the decision",
    "separated_group": "all of the group have the same decision",
    "separated_reference": "all of the reference have the same decision",
    "collinear": "the controls tell the group exactly",
    "no_strata": "no stratum has both groups and both decisions",
    "too_large": "the controls have too many categories",
}


class _GapTest(AuditTest):
    judges = "decisions"
    uses_weights = True

    def _groupings(
        self, context: PolicyContext, audit: AuditContext, judgement: Judgement
    ) -> list[str]:
        """The chosen groupings whose groups are known. Any other bars a pass."""
        known = []
        for name in self.chosen_groupings(context, [one.title for one in audit.definition.groups]):
            if name in audit.definition.probable_groupings:
                judgement.cannot_tell(needs_known_groups(name))
            else:
                known.append(name)
        return known


def _judged_on(gaps: Sequence[Disparity], bases: Collection[Basis]) -> list[Disparity]:
    """The gaps on some bases, and the fits on both that overturn them or were too large to make."""
    chosen = [gap for gap in gaps if gap.basis in bases]
    adjusted = {
        (gap.grouping, gap.group, gap.outcome, "both") for gap in chosen if gap.basis != "raw"
    }
    overturning = {
        (gap.grouping, gap.group, gap.outcome, "both") for gap in chosen if gap.is_contradicted
    }
    for gap in gaps:
        is_unmade = gap.obstacle is not None and gap.obstacle.cause == "too_large"
        if gap.key in overturning or (is_unmade and gap.key in adjusted):
            chosen.append(gap)
    return chosen


def _hold(
    audit: AuditContext,
    grouping: str,
    gaps: Sequence[Disparity],
    failing: Sequence[Disparity],
    judgement: Judgement,
) -> None:
    """Count the failing groups of one grouping, and say which others cannot be passed."""
    words = words_for(audit.definition)
    if any(gap.difference for gap in gaps):
        behind = dict.fromkeys(gap.reference if gap.is_reversed else gap.group for gap in failing)
        failure = f"Flagged in {grouping}: {listing(behind)}"
        judgement.at_most(f"flagged groups in {grouping}", len(behind), 0, failure)
    elif all(gap.obstacle and gap.obstacle.cause == "few_rows" for gap in gaps):
        judgement.cannot_tell(f"in {grouping}, fewer than two known groups can be compared")
    for gap in gaps:
        who = words.group(grouping, gap.group)
        if gap.difference is not None:
            judgement.values[f"{grouping}: {gap.group}, {gap.outcome}, {gap.basis}"] = (
                gap.difference.value
            )
        if gap in failing:
            continue
        if gap.verdict == "insufficient_n" and _is_simply_small(gap, audit):
            judgement.notes.append(sentence(f"{who} are too few for an estimate"))
        elif gap.obstacle is not None:
            judgement.cannot_tell(f"for {who}, {_CAUSES[gap.obstacle.cause]}")
        elif gap.leaves_out_many:
            judgement.cannot_tell(
                f"over {MOST_LEFT_OUT:.0%} of {who}, or of their reference, had to be left out"
            )
        elif gap.is_unclear_without_far:
            found = "flagged" if gap.is_hidden_by_far else "not clear"
            judgement.cannot_tell(f"without the rows that have extreme values, {who} are {found}")
        elif gap.is_contradicted:
            judgement.cannot_tell(f"the controls and the strata together suggest a gap for {who}")
        elif gap.verdict == "inconclusive":
            judgement.notes.append(sentence(f"{who} are neither flagged nor clear"))


def _is_simply_small(gap: Disparity, audit: AuditContext) -> bool:
    """Whether the group would be too small even if none of it had been left out."""
    population = audit.population
    if not population.is_sufficient(population.members(gap.grouping, gap.group)):
        return True
    return gap.left_out == 0 or gap.group_rows + gap.left_out < population.small_n.rows


class _ApprovalGapTest(_GapTest):
    # Also the key of the definition that it needs.
    basis: ClassVar[Basis]
    lack: ClassVar[str]

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        if not getattr(context.definition, self.basis):
            raise NotEvaluableError(self.lack)
        audit = self.audit(context, judgement, needs_approval=True)
        words = words_for(audit.definition)
        screen = exact(audit.definition.screen)
        judged = _judged_on(adjusted_gaps(audit), [self.basis])
        for name in self._groupings(context, audit, judgement):
            gaps = [gap for gap in judged if gap.grouping == name]
            flagged = [gap for gap in gaps if gap.verdict == "flagged"]
            _hold(audit, name, gaps, flagged, judgement)
            for gap in (gap for gap in gaps if gap not in flagged):
                who = words.group(name, gap.group)
                if gap.is_reversed:
                    judgement.cannot_tell(
                        f"the default reference is behind {who}; name a reference"
                    )
                elif gap.strata_behind:
                    judgement.cannot_tell(f"{who} are below the screen in some strata")
                elif gap.ratio is not None and gap.ratio.value < screen:
                    judgement.cannot_tell(f"{who} are below the screen, but too few to flag")


class AdjustedGapTest(_ApprovalGapTest):
    """No group is approved significantly less often, after allowing for the audit's controls."""

    title = "No gap after the controls"
    basis = "controls"
    lack = "it needs controls, and the audit has none"


class WithinStrataGapTest(_ApprovalGapTest):
    """No group is approved significantly less often within the same product or job."""

    title = "No gap within products or jobs"
    basis = "within"
    lack = "it needs products or jobs to compare within, and the audit has none"


class AmountGapTest(_GapTest):
    """No group's gap in an amount is significant and past its tolerance."""

    title = "No gap in amounts"

    amount: Name | None = Field(
        None, title="Amount", description="One of the audit's amounts. By default all of them."
    )
    basis: Literal["any", "raw", "controls", "within"] = Field(
        "any", title="Gaps to judge", description="Raw, after the controls, within strata, or all."
    )

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        columns = [amount.column for amount in context.definition.amounts]
        if not columns:
            raise NotEvaluableError("it needs amounts, and the audit has none")
        if self.amount is not None and self.amount not in columns:
            problem = f"'{self.amount}' is not one of the audit's amounts."
            raise refusal_at(("amount",), f"{problem} {suggestion(self.amount, columns)}")
        if self.basis in ("controls", "within") and not getattr(context.definition, self.basis):
            kind = AdjustedGapTest if self.basis == "controls" else WithinStrataGapTest
            raise NotEvaluableError(kind.lack)
        audit = self.audit(context, judgement)
        words = words_for(audit.definition)
        measured = measured_amounts(audit)
        amounts = {one.column: one for one in measured.amounts if self.amount in (None, one.column)}
        bases: list[Basis] = ["raw", "controls", "within"] if self.basis == "any" else [self.basis]
        judged = _judged_on([gap for gap in measured.disparities if gap.outcome in amounts], bases)
        for name in self._groupings(context, audit, judgement):
            gaps = [gap for gap in judged if gap.grouping == name]
            failing = [gap for gap in gaps if gap.verdict == "flagged" or gap.is_reversed]
            _hold(audit, name, gaps, failing, judgement)
            for gap in (gap for gap in gaps if gap not in failing):
                who = words.group(name, gap.group)
                if gap.strata_behind:
                    judgement.cannot_tell(f"{who} are past the tolerance in some strata")
                elif amounts[gap.outcome].is_exceeded_by(gap):
                    judgement.cannot_tell(f"{who} are past the tolerance, but too few to flag")
