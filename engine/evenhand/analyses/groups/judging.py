"""From the exact tests of approvals to each group's ratios, verdict and flag."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from evenhand.analyses.groups import verdicts
from evenhand.analyses.groups.approval_tests import ExactTest, GroupingCounts, Pair
from evenhand.analyses.groups.ratios import denial_ratio, impact_ratio
from evenhand.analyses.groups.results import Group, ShownGap
from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.settings.field_types import exact
from evenhand.subject.grouping import MISSING

_OWN_RATIO = Estimate(value=1, low=1, high=1, method="reference")


def why_no_ratios(counts: GroupingCounts) -> str | None:
    """The reason why no impact ratio can be taken against the reference, if there is one."""
    if all(approved == rows for approved, rows in counts.approvals):
        return "everyone is approved"
    if all(approved == 0 for approved, _ in counts.approvals):
        return "no one is approved"
    reference = counts.reference
    if reference is not None and not counts.is_sufficient[reference]:
        return "the chosen reference group is too small"
    if reference is None or sum(counts.is_sufficient) < 2:
        return "fewer than two groups are large enough to compare"
    if counts.approvals[reference][0] == 0:
        return "no one in the reference group is approved"
    return None


@dataclass(frozen=True)
class ApprovalJudge:
    tests: Mapping[Pair, ExactTest]
    # The number of comparisons between sufficient groups that the tests are adjusted for.
    family_size: int
    definition: Definition

    @property
    def screen(self) -> Fraction:
        return exact(self.definition.screen)

    def judge(self, counts: GroupingCounts, groups: Sequence[Group]) -> list[Group]:
        """The groups of one grouping, with their tests, ratios, verdicts and flags."""
        has_ratios = why_no_ratios(counts) is None
        yardstick = counts.yardstick
        if yardstick is None:
            return list(groups)
        judged = []
        for index, group in enumerate(groups):
            if index != yardstick:
                test = self.tests[Pair(group.grouping, index, yardstick)]
                tested = {"compared_with": groups[yardstick].group, **test._asdict()}
                group = group.model_copy(update=tested)
            if has_ratios and index == yardstick:
                group = _as_reference(group)
            elif has_ratios and group.is_sufficient:
                group = self._with_verdict(group, groups[yardstick])
            judged.append(self._with_shown_gaps(group, self._differing(counts, groups, index)))
        return judged

    def _with_verdict(self, group: Group, reference: Group) -> Group:
        assert group.adjusted_p_value is not None
        seed = self.definition.seed
        ratio = impact_ratio(group.approvals, reference.approvals, seed)
        ratios = {
            "impact_ratio": ratio,
            "denial_ratio": denial_ratio(group.approvals, reference.approvals, seed),
        }
        is_below = verdicts.is_below_screen(group.approvals, reference.approvals, self.screen)
        verdict = verdicts.verdict(ratio, is_below, group.adjusted_p_value, self.screen)
        rows_to_settle = None
        if verdict == "inconclusive":
            rows_to_settle = verdicts.rows_to_settle(
                group.approvals, reference.approvals, self.screen, self.family_size
            )
        return group.model_copy(
            update={
                "metrics": group.metrics.model_copy(update=ratios),
                "verdict": verdict,
                "below_screen": is_below,
                "shortfall": verdicts.shortfall(group.approvals, reference.approvals),
                "rows_to_settle": rows_to_settle,
            }
        )

    def _differing(
        self, counts: GroupingCounts, groups: Sequence[Group], index: int
    ) -> Iterator[tuple[Group, float]]:
        """The groups whose approvals differ significantly from one's, with adjusted p-values."""
        name = counts.grouping.name
        for position, other in enumerate(groups):
            pairs = [Pair(name, index, position), Pair(name, position, index)]
            tests = [self.tests[pair] for pair in pairs if pair in self.tests]
            adjusted = min((test.adjusted_p_value for test in tests), default=1.0)
            if adjusted >= verdicts.SIGNIFICANCE or other.group == MISSING:
                continue
            # A few rows were passed over as the default reference, and do not become one here.
            is_passed_over = index == counts.reference and counts.grouping.reference is None
            if is_passed_over and other.n < self.definition.small_n.rows:
                continue
            yield other, adjusted

    def _with_shown_gaps(self, group: Group, differing: Iterator[tuple[Group, float]]) -> Group:
        """Record the widest significant gap past the screen, in approvals or else in declines."""
        highest = max(differing, key=lambda pair: Fraction(*pair[0].approvals), default=None)
        if highest is None:
            return group
        other, adjusted = highest
        gap = ShownGap(against=other.group, adjusted_p_value=adjusted)
        if verdicts.is_below_screen(group.approvals, other.approvals, self.screen):
            return group.model_copy(update={"flag": gap})
        if verdicts.is_declined_past_screen(group.approvals, other.approvals, self.screen):
            return group.model_copy(update={"denial_gap": gap})
        return group


def _as_reference(group: Group) -> Group:
    approved, rows = group.approvals
    ratios = {"impact_ratio": _OWN_RATIO, "denial_ratio": _OWN_RATIO if approved < rows else None}
    metrics = group.metrics.model_copy(update=ratios)
    return group.model_copy(
        update={"verdict": "reference", "below_screen": False, "metrics": metrics}
    )
