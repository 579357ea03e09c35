"""Limits on the audit's own results. Outside an audit, a test runs the analysis that it needs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evenhand.counterfactuals.results import Scores
from evenhand.errors import InputError, listing
from evenhand.groups.grouping import MISSING
from evenhand.groups.results import Group, GroupingSummary, flags
from evenhand.records import Estimate
from evenhand.result import Audit
from evenhand.setting_types import Bands, Name, Value
from evenhand.suites.base import Judgement, PolicyTest
from evenhand.suites.context import Context, NotEvaluableError
from evenhand.suites.limits import MaxShare, MinScore
from evenhand.verification.claims import bind_claims
from evenhand.verification.setting import setting_for
from evenhand.verification.spec_files import read_specs
from evenhand.verification.verifier import verify
from evenhand.wording import count


class _AuditTest(PolicyTest):
    protected_col: Name | None = None
    bands: Bands = ()
    pos_label: Value | None = None

    def audit(self, context: Context, section: str, needs_approval: bool = False) -> Audit:
        definition, changes = context.definition, dict[str, Any]()
        others = [group for group in definition.groups if group.title != self.protected_col]
        if self.protected_col and (self.bands or len(others) == len(definition.groups)):
            changes["groups"] = [*others, {"column": self.protected_col, "bands": self.bands}]
        if self.pos_label is not None or (needs_approval and not context.within):
            answers = context.answers
            positive = answers.positive(self.pos_label)
            if positive != answers.favourable:
                if definition.decline_above is not None or definition.approve_from is not None:
                    raise InputError(
                        "pos_label contradicts the audit's favourable outcome and cut-off."
                    )
                changes["favourable"] = [answers.classes[place] for place in positive]
        return context.audit(section, **changes)

    def chosen(self, names: Iterable[str]) -> list[str]:
        """The named grouping, or else all of them."""
        found = [name for name in names if self.protected_col in (None, name)]
        if not found and self.protected_col is None:
            raise InputError("Name the groups with 'protected_col'.")
        return found


class _ScoreTest(_AuditTest):
    min_score: MinScore

    def hold(self, judgement: Judgement, name: str, score: Estimate | None) -> None:
        if score is None:
            judgement.cannot_tell(f"{name} is undefined")
        else:
            judgement.at_least(
                name,
                score.value,
                self.min_score,
                f"{name} = {score.value:.2f} < min_score {self.min_score}",
            )

    def scores(
        self, context: Context, judgement: Judgement, needs_approval: bool = False
    ) -> Scores:
        audit = self.audit(context, "counterfactuals", needs_approval)
        if audit.search is None:
            raise NotEvaluableError("it needs a model to ask")
        if stuck := audit.search.rows_without_counterfactual:
            judgement.notes.append(f"No counterfactual was found for {count(stuck, 'row')}.")
        if small := [
            entry.group
            for entry in audit.search.burdens
            if needs_approval
            and not entry.is_sufficient
            and self.protected_col in (None, entry.grouping)
        ]:
            judgement.notes.append(f"Left out for insufficient n: {listing(small)}.")
        return audit.scores


class RobustnessScoreTest(_ScoreTest):
    """The robustness score, from 0 to 100, is at least min_score."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        self.hold(judgement, "robustness", self.scores(context, judgement).robustness)


class ExplainabilityScoreTest(_ScoreTest):
    """The explainability score, from 0 to 100, is at least min_score."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        self.hold(judgement, "explainability", self.scores(context, judgement).explainability)


class BurdenFairnessTest(_ScoreTest):
    """The fairness score of burden, from 0 to 100, is at least min_score."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        fairness = self.scores(context, judgement, needs_approval=True).fairness
        for name in self.chosen(fairness):
            self.hold(judgement, f"burden fairness by {name}", fairness[name])


class ProxyAurocTest(_AuditTest):
    """The permitted features predict no protected attribute with an AUROC over max_auroc."""

    max_auroc: MaxShare

    def judge(self, context: Context, judgement: Judgement) -> None:
        proxies = {proxy.attribute: proxy for proxy in self.audit(context, "proxy").proxy}
        for name in self.chosen(proxies):
            linear, boosted = proxies[name].auroc, proxies[name].boosted_auroc
            if linear is None or boosted is None:
                judgement.cannot_tell(f"for {name}, {proxies[name].not_evaluable}")
                continue
            judgement.values |= {
                f"{name}, logistic": linear.value,
                f"{name}, boosted": boosted.value,
            }
            highest = max(linear.value, boosted.value)
            judgement.at_most(
                f"proxy AUROC of {name}",
                highest,
                self.max_auroc,
                f"Proxy AUROC for {name} = {highest:.4f} > max_auroc {self.max_auroc}",
            )


class NoFlaggedGroupTest(_AuditTest):
    """No group is approved significantly less often than the screen allows, whatever its size."""

    def judge(self, context: Context, judgement: Judgement) -> None:
        audit = self.audit(context, "groups", needs_approval=True)
        summaries = {summary.name: summary for summary in audit.groupings}
        for name in self.chosen(summaries):
            groups = [group for group in audit.groups if group.grouping == name]
            _judge_flags(summaries[name], groups, judgement)


def _judge_flags(summary: GroupingSummary, groups: Sequence[Group], judgement: Judgement) -> None:
    name = summary.name
    flagged = flags(groups)
    if summary.not_evaluable:
        judgement.cannot_tell(f"in {name}, {summary.not_evaluable}")
    elif sum(group.is_sufficient and group.group != MISSING for group in groups) < 2:
        judgement.cannot_tell(f"in {name}, fewer than two known groups are large enough to compare")
    if flagged or not summary.not_evaluable:
        failure = f"Flagged in {name}: {listing(group.group for group in flagged)}"
        if any(group.group == summary.reference for group in flagged):
            failure += f"; '{summary.reference}' is the reference"
        judgement.at_most(f"flagged groups in {name}", len(flagged), 0, failure)

    for group in groups:
        if group.metrics.impact_ratio:
            judgement.values[f"{name}: {group.group}"] = group.metrics.impact_ratio.value
    by_name = {group.group: group for group in groups}
    for group in flagged:
        if group.flag:
            role = "the reference " if group.group == summary.reference else ""
            other = by_name[group.flag.against]
            judgement.notes.append(
                f"In {name}, {role}'{group.group}' has {_approvals(group)} approved, against "
                f"{_approvals(other)} of '{other.group}'."
            )
    others = [group for group in groups if group not in flagged]
    unsettled = {
        "inconclusive": [group for group in others if group.verdict == "inconclusive"],
        "insufficient n": [group for group in others if not group.is_sufficient],
        "declined significantly more often": [group for group in others if group.denial_gap],
    }
    for state, members in unsettled.items():
        if members:
            judgement.notes.append(f"In {name}, {state}: {listing(one.group for one in members)}.")


def _approvals(group: Group) -> str:
    approved, rows = group.approvals
    return f"{approved:,} of {rows:,}"


class SpecsProvedTest(PolicyTest):
    """Every rule is proved: those of the audit, or those in the file that specs names."""

    specs: Name | None = None

    def judge(self, context: Context, judgement: Judgement) -> None:
        verification = context.within[2].verification if context.within else None
        if self.specs:
            specs = read_specs(
                *context.inputs.sources.read(
                    "specs", Path(context.definition.suite or "").parent / self.specs
                )
            )
            verification = verify(
                bind_claims(specs, setting_for(context.subject_with_model, specs)), context.executor
            )
        if verification is None:
            raise InputError("There are no rules to prove. Name their file with 'specs'.")
        broken, unknown = (
            [one.name for one in verification.results if one.verdict == verdict]
            for verdict in ("violated", "unknown")
        )
        judgement.notes += [
            f"The proof of '{one.name}' is vacuous."
            for one in verification.results
            if one.is_vacuous
        ]
        if unknown:
            judgement.cannot_tell(f"{listing(unknown)} could not be decided")
        judgement.at_most("rules violated", len(broken), 0, f"Rules violated: {listing(broken)}")
