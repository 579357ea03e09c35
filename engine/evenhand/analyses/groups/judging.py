"""From the exact tests of approvals to each group's ratios, verdict and flag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from evenhand.analyses.groups import verdicts
from evenhand.analyses.groups.approval_tests import ExactTest, Pair
from evenhand.analyses.groups.results import Group, ShownGap
from evenhand.analyses.groups.unknown import with_bounds
from evenhand.settings.people import MISSING, SmallN
from evenhand.stats.estimator import OWN_RATIO, choose_reference, estimate_ratio, is_below_screen
from evenhand.stats.evidence import Evidence
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.subject.population import GroupedEvidence


def why_no_ratios(approvals: GroupedEvidence) -> str | None:
    """Give the reason why no impact ratio can be taken against the reference, if there is one."""
    if all(rate.value == 1 for rate in approvals.evidence):
        return "everyone is approved"
    if all(rate.value == 0 for rate in approvals.evidence):
        return "no one is approved"
    reference = approvals.reference
    if reference is not None and not approvals.is_sufficient[reference]:
        return "the chosen reference group is too small"
    by_label = zip(approvals.grouping.labels, approvals.is_sufficient, strict=True)
    comparable = [label for label, is_sufficient in by_label if is_sufficient and label != MISSING]
    if reference is None or len(comparable) < 2:
        return "fewer than two groups are large enough to compare"
    if approvals.evidence[reference].value == 0:
        return "no one in the reference group is approved"
    return None


@dataclass(frozen=True)
class ApprovalVerdicts:
    """Gives groups their verdicts, from tests that were adjusted over the whole audit."""

    tests: Mapping[Pair, ExactTest]
    # The number of comparisons between sufficient groups that the tests are adjusted for.
    family_size: int
    screen: Fraction
    small_n: SmallN
    seed: int

    def judge(self, approvals: GroupedEvidence, groups: Sequence[Group]) -> list[Group]:
        """Add to the groups of one grouping their tests, ratios, verdicts and flags."""
        has_ratios = why_no_ratios(approvals) is None
        yardstick = approvals.yardstick
        if yardstick is None:
            return list(groups)
        judged = []
        for index, group in enumerate(groups):
            rate = approvals.evidence[index]
            if index != yardstick:
                test = self.tests[Pair(group.grouping, index, yardstick)]
                tested = {"compared_with": groups[yardstick].group, **test._asdict()}
                group = group.model_copy(update=tested)
            if has_ratios and index == yardstick:
                group = _as_reference(group, rate)
            elif has_ratios and group.is_sufficient:
                group = self._with_verdict(group, rate, approvals.evidence[yardstick])
            if group.group != MISSING:
                group = self._with_shown_gap(group, approvals, index)
            judged.append(group)
        return with_bounds(judged, self.screen)

    def _with_verdict(self, group: Group, rate: Evidence, reference: Evidence) -> Group:
        impact_ratio = estimate_ratio(rate, reference, self.seed)
        assert impact_ratio is not None
        assert group.adjusted_p_value is not None
        ratios = {
            "impact_ratio": impact_ratio,
            "denial_ratio": estimate_ratio(rate.complement, reference.complement, self.seed),
        }
        if group.group == MISSING:
            # Rows of unknown group are disclosed, and get no verdict.
            return group.model_copy(update={"metrics": group.metrics.model_copy(update=ratios)})
        is_below = is_below_screen(rate, reference, self.screen)
        verdict = verdicts.verdict(impact_ratio, is_below, group.adjusted_p_value, self.screen)
        rows_to_settle = None
        if verdict == "inconclusive":
            rows_to_settle = verdicts.rows_to_settle(rate, reference, self.screen, self.family_size)
        return group.model_copy(
            update={
                "metrics": group.metrics.model_copy(update=ratios),
                "verdict": verdict,
                "below_screen": is_below,
                "shortfall": verdicts.shortfall(rate, reference),
                "rows_to_settle": rows_to_settle,
            }
        )

    def _differing(self, approvals: GroupedEvidence, index: int) -> dict[int, float]:
        """Find the groups whose approvals differ significantly from one's, with their p-values."""
        grouping = approvals.grouping
        is_default_reference = grouping.reference is None and index == approvals.reference
        differing = {}
        for other, label in enumerate(grouping.labels):
            pairs = [Pair(grouping.name, index, other), Pair(grouping.name, other, index)]
            tests = [self.tests[pair] for pair in pairs if pair in self.tests]
            adjusted = min((test.adjusted_p_value for test in tests), default=1.0)
            if adjusted >= SIGNIFICANCE or label == MISSING:
                continue
            # A few rows were passed over as the default reference, and do not become one here.
            if (
                is_default_reference
                and approvals.evidence[other].effective_rows < self.small_n.rows
            ):
                continue
            differing[other] = adjusted
        return differing

    def _with_shown_gap(self, group: Group, approvals: GroupedEvidence, index: int) -> Group:
        """Record the widest significant gap past the screen, in approvals or else in declines."""
        differing = self._differing(approvals, index)
        best = choose_reference({other: approvals.evidence[other] for other in differing})
        if best is None:
            return group
        gap = ShownGap(against=approvals.grouping.labels[best], adjusted_p_value=differing[best])
        rate = approvals.evidence[index]
        if is_below_screen(rate, approvals.evidence[best], self.screen):
            return group.model_copy(update={"flag": gap})
        if verdicts.is_declined_past_screen(rate, approvals.evidence[best], self.screen):
            return group.model_copy(update={"denial_gap": gap})
        return group


def _as_reference(group: Group, rate: Evidence) -> Group:
    has_declines = rate.value < 1
    ratios = {"impact_ratio": OWN_RATIO, "denial_ratio": OWN_RATIO if has_declines else None}
    metrics = group.metrics.model_copy(update=ratios)
    return group.model_copy(
        update={"verdict": "reference", "below_screen": False, "metrics": metrics}
    )
