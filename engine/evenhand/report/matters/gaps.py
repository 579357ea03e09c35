"""The groups that are behind in approvals, and which crossed groups add to what their parts say."""

import math
from dataclasses import dataclass

from evenhand.analyses.groups.results import Group
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.settings.field_types import exact
from evenhand.stats.evidence import KnownRate, Share
from evenhand.text.group_phrases import CROSS_MARK, is_unknown, split_label

_KINDS = ("impact", "denial", "small-but-different", "low-reference")
# A ratio under this share of the screen is far below it.
_FAR = 0.75


@dataclass(frozen=True)
class Gap:
    """A group, the one that it is behind, and the finding that says so."""

    group: Group
    other: Group
    finding: Finding
    # For a crossed group, the plain groups that it lies in.
    parts: tuple[Group, ...]
    is_crossed: bool
    # The approvals that the group lacks to reach the screen, or below 0 its surplus.
    weight: float
    # Whether it is flagged, and far below the screen.
    is_far: bool

    @property
    def is_flagged(self) -> bool:
        return self.finding.level == "flag"

    @property
    def is_in_declines(self) -> bool:
        return self.finding.id.startswith("denial/")

    @property
    def is_shown(self) -> bool:
        """Whether chance is an unlikely cause."""
        return self.is_flagged or not self.finding.id.startswith("impact/")

    @property
    def is_of_unknown_group(self) -> bool:
        groups = [self.group, *self.parts]
        return any(is_unknown(group.group) for group in groups)

    @property
    def is_against_unknown_group(self) -> bool:
        return any(map(is_unknown, self.other.group.split(CROSS_MARK)))

    @property
    def shortfall(self) -> int:
        """The approvals that the group lacks to reach the other's rate."""
        difference = self.other.approvals.exact - self.group.approvals.exact
        return math.ceil(difference * self.group.n)

    @property
    def rank(self) -> tuple[bool, bool, bool, float]:
        """A sort key: the surest and then the gravest gap of a known group comes first."""
        # Depth counts twice, or a majority just under the screen would hide a group far under it.
        depth = abs(self.weight) / self.group.n
        gravity = self.weight * depth
        return not self.is_flagged, not self.is_shown, self.is_of_unknown_group, -gravity


def approval_gaps(audit: Audit, definition: Definition) -> list[Gap]:
    """Each group that a flag or a caution says is behind another, the weightiest first."""
    findings = {finding.id: finding for finding in audit.findings if finding.level != "note"}
    groups = {(group.grouping, group.group): group for group in audit.groups}
    crossings = {grouping.title: grouping.cross for grouping in definition.groups}
    gaps = []
    for group in audit.groups:
        names = [f"{kind}/{group.grouping}/{group.group}" for kind in _KINDS]
        finding = next((findings[name] for name in names if name in findings), None)
        other = groups.get((group.grouping, str(_label_ahead(group))))
        if finding is None or other is None or other.approvals.exact <= group.approvals.exact:
            continue
        crossed = crossings.get(group.grouping, ())
        labels = split_label(group.group, len(crossed))
        keys = list(zip(crossed, labels, strict=False))
        parts = [groups[key] for key in keys if key in groups]
        weight = short_of_screen(group, other.approvals.value, definition)
        far_rate = _FAR * exact(definition.screen) * other.approvals.value
        is_far = finding.level == "flag" and group.approvals.value < far_rate
        gaps.append(Gap(group, other, finding, tuple(parts), bool(crossed), weight, is_far))
    return sorted(gaps, key=lambda gap: gap.rank)


def short_of_screen(group: Group, reference_rate: float, definition: Definition) -> float:
    """The approvals that a group lacks to reach the screen.

    This weighs the people affected with the size of the gap. By the whole shortfall, a large group
    that is barely below the screen would come before a small one that is far below it.
    """
    return (float(exact(definition.screen)) * reference_rate - group.approvals.value) * group.n


def _label_ahead(group: Group) -> str | None:
    """The group that this one's finding holds it against."""
    if group.flag and group.verdict != "flagged":
        return group.flag.against
    if group.denial_gap and not group.below_screen:
        return group.denial_gap.against
    return group.compared_with


def is_worse_than_parts_predict(gap: Gap, audit: Audit, definition: Definition) -> bool:
    """Whether a crossed group's rate is surely, and by the screen, below what its parts predict.

    The prediction adds each part's distance from the overall rate, in log-odds.
    """
    rate = gap.group.metrics.approval_rate
    if rate is None or rate.high is None or not gap.parts:
        return False
    overall = _log_odds(KnownRate(audit.scope.approval_rate, audit.scope.rows))
    predicted_log_odds = overall + sum(_log_odds(part.approvals) - overall for part in gap.parts)
    predicted = 1 / (1 + math.exp(-predicted_log_odds))
    return rate.high < predicted and rate.value < exact(definition.screen) * predicted


def _log_odds(share: Share | KnownRate) -> float:
    # The halves keep a rate of 0 or 1 finite.
    events = share.value * share.rows
    return math.log((events + 0.5) / (share.rows - events + 0.5))
