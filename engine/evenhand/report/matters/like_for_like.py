"""What the controls and strata add to a gap's story, and the stories that they and amounts tell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evenhand.analyses.amounts.findings import finding_id as amount_finding_id
from evenhand.analyses.controls.findings import finding_id
from evenhand.analyses.controls.results import Basis, Disparity
from evenhand.analyses.controls.words import GapWords
from evenhand.analyses.groups.results import Group
from evenhand.records import Finding
from evenhand.report.matters.story import Story, Topic, Unclaimed, by_level, told_by_findings
from evenhand.result import Audit
from evenhand.text.group_phrases import is_unknown, split_label
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import count

_REMAINS = "a gap remains"
_UNSETTLED = "a further check leaves the gap in doubt"
_NOT_SHOWN = "no gap was shown"


@dataclass(frozen=True)
class LikeForLike:
    audit: Audit
    unclaimed: Unclaimed

    @cached_property
    def _approvals(self) -> GapWords:
        return GapWords(self.audit)

    @cached_property
    def _predictions(self) -> list[GapWords]:
        """The amounts that are the model's or the record's own number."""
        score = self._approvals.definition.score
        amounts = [one for one in self.audit.amounts if one.is_prediction or one.column == score]
        return [GapWords(self.audit, amount) for amount in amounts]

    def claim(self, group: Group, other: Group) -> str:
        """What a headline adds where a gap in approvals survives every adjustment."""
        adjusted = _adjusted(self._approvals, group, other)
        if adjusted and all(gap.verdict == "flagged" for gap in adjusted):
            return ", even like for like"
        return ""

    def survival(self, group: Group, other: Group) -> list[str]:
        """Whether a group's gap to another survives the controls and the strata."""
        has_approvals = self.audit.scope.approved is not None
        sentences: list[str] = []
        for told in [self._approvals] if has_approvals else self._predictions:
            adjusted = _adjusted(told, group, other)
            sentences += map(told.what_remains, adjusted)
            sentences.append(told.proxies(adjusted))
        return list(filter(None, sentences))

    def survival_of_others(self, pairs: Sequence[tuple[Group, Group]]) -> list[str]:
        """Which further groups' gaps survive: the controls, or where there are none the strata."""
        told = self._approvals
        adjusted = [gap for group, other in pairs for gap in _adjusted(told, group, other)]
        has_controls = any(gap.basis == "controls" for gap in adjusted)
        basis: Basis = "controls" if has_controls else "within"
        gaps = [gap for gap in adjusted if gap.basis == basis and gap.difference]
        claims: dict[str, list[str]] = {_REMAINS: [], _UNSETTLED: [], _NOT_SHOWN: []}
        for gap in gaps:
            claims[_claim_of(gap)].append(gap.group)
        clauses = [
            f"{claim} for {told.words.groups(gaps[0].grouping, labels)}"
            for claim, labels in claims.items()
            if labels
        ]
        if not clauses:
            return []
        return [sentence(f"{told.short_condition(basis)}, {', and '.join(clauses)}")]

    def next_step(self, group: Group) -> str:
        """The file review, where the group has matched pairs. Else empty."""
        for pairs in self.audit.pair_counts:
            if (pairs.grouping, pairs.group) == (group.grouping, group.group) and pairs.listed:
                listed = count(pairs.listed, "matched pair")
                return f"The next step is a file review, from the top of the {listed}."
        return ""

    def take_about(self, groups: Sequence[Group]) -> list[Finding]:
        """Take the findings on these groups' adjusted gaps, and on the crossed groups in them."""
        told = {(group.grouping, group.group) for group in groups}
        names = {f"control-proxy/{group.grouping}" for group in groups}
        for gap in self._approvals.gaps:
            if gap.basis != "raw" and not told.isdisjoint(self._lies_in(gap)):
                names.add(finding_id(gap))
        if self.audit.scope.approved is None:
            gaps = [gap for amount in self._predictions for gap in amount.gaps]
            names |= {amount_finding_id(gap) for gap in gaps if told & self._lies_in(gap)}
        return self.unclaimed.take_ids(names)

    def _lies_in(self, gap: Disparity) -> set[tuple[str, str]]:
        """The gap's own group, and for a crossed one its parts."""
        groupings = self._approvals.definition.groups
        crossed = next((one.cross for one in groupings if one.title == gap.grouping), ())
        parts = zip(crossed, split_label(gap.group, len(crossed)), strict=False)
        return {(gap.grouping, gap.group), *parts}

    def stories(self) -> Iterator[Story]:
        """Tell of adjusted gaps that no raw gap's story holds, and of each amount."""
        for grouping in self._approvals.groupings:
            gaps = [gap for gap in self._approvals.gaps if gap.basis != "raw"]
            flagged = [gap for gap in gaps if gap.verdict == "flagged" or gap.is_hidden_by_far]
            groups = {(grouping, gap.group) for gap in flagged if gap.grouping == grouping}
            related = [gap for gap in gaps if groups & self._lies_in(gap)]
            yield from self._story({finding_id(gap): gap for gap in related})
        for amount in self.audit.amounts:
            raw = [gap for gap in GapWords(self.audit, amount).gaps if gap.basis == "raw"]
            yield from self._story({amount_finding_id(gap): gap for gap in raw})

    def _story(self, gaps: dict[str, Disparity]) -> Iterator[Story]:
        """One story, led by the weightiest gap of a plain and known group, if any is flagged."""
        findings = self.unclaimed.matching(lambda finding: finding.id in gaps)
        if all(finding.level != "flag" for finding in findings):
            return

        def rank(finding: Finding) -> tuple[bool, int, float]:
            gap = gaps[finding.id]
            return self._is_of_unknown(gap), len(self._lies_in(gap)), -_weight(gap)

        findings = by_level(sorted(self.unclaimed.take_ids(set(gaps)), key=rank))
        main = gaps[findings[0].id]
        topic = Topic.UNKNOWN_GROUPS if self._is_of_unknown(main) else Topic.GAP
        # A caution only says "may", which would blur the flags.
        story = told_by_findings(topic, [one for one in findings if one.level == "flag"])
        yield replace(story, findings=tuple(findings))

    def _is_of_unknown(self, gap: Disparity) -> bool:
        return any(is_unknown(label) for _, label in self._lies_in(gap))


def _adjusted(told: GapWords, group: Group, other: Group) -> list[Disparity]:
    gaps = filter(told.is_telling, told.gaps_of(group.grouping, group.group).values())
    return [gap for gap in gaps if gap.basis != "raw" and gap.reference == other.group]


def _claim_of(gap: Disparity) -> str:
    if gap.verdict == "flagged":
        return _REMAINS
    return _UNSETTLED if gap.is_contradicted or gap.is_hidden_by_far else _NOT_SHOWN


def _weight(gap: Disparity) -> float:
    return abs(gap.difference.value) * gap.group_rows if gap.difference else 0
