"""Which flags and cautions are new, worse, better or gone, and which were not looked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from evenhand.analyses.groups.results import Group
from evenhand.analyses.since.comparing import Compared
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.rates import earlier_twins, label_key
from evenhand.analyses.since.results import FindingChange, GroupChange
from evenhand.analyses.stored import SECTIONS
from evenhand.records import Finding, Level
from evenhand.result import Audit, definition_of

# The kinds of finding about one group's approvals.
_OF_APPROVALS = ("impact", "denial", "small-but-different", "low-reference")
# By section, the settings that decide whether one of its findings is made at all.
_DECIDING_KEYS = {
    "groups": ("screen", "label", "favourable_label"),
    "controls": ("screen", "controls", "within"),
    "amounts": ("amounts", "controls", "within"),
    "counterfactuals": ("counterfactuals", "features"),
}


def finding_changes(
    differences: Differences, today: Audit, compared: Compared
) -> tuple[list[FindingChange], int]:
    """Return the changes, and the number of flags and cautions that stand as they did."""
    audits = _TwoAudits(differences, today, compared)
    before = _by_id(_in_todays_spelling(differences.earlier, today))
    now = _by_id(today.findings)
    names = [name for name in {**now, **before} if _is_notable(before.get(name), now.get(name))]
    changes = [audits.change(before.get(name), now.get(name)) for name in names]
    found = [change for change in changes if change is not None]
    return found, len(names) - len(found)


def _in_todays_spelling(earlier: Audit, today: Audit) -> list[Finding]:
    """The earlier findings, under the ids that they would have with today's labels."""
    endings = {
        f"/{grouping}/{twin.group}": f"/{grouping}/{label}"
        for (grouping, label), twin in earlier_twins(earlier.groups, today.groups).items()
        if twin.group != label
    }

    def respelt(finding: Finding) -> Finding:
        for old, new in endings.items():
            if finding.id.endswith(old):
                return finding.model_copy(update={"id": finding.id.removesuffix(old) + new})
        return finding

    return list(map(respelt, earlier.findings))


def _by_id(findings: Sequence[Finding]) -> dict[str, Finding]:
    return {finding.id: finding for finding in findings if finding.section != "since"}


def _is_notable(*findings: Finding | None) -> bool:
    return any(finding is not None and finding.level != "note" for finding in findings)


def _gravity(finding: Finding | None) -> int:
    """2 for a flag, 1 for a caution, and 0 for a note or no finding."""
    return 0 if finding is None else get_args(Level)[::-1].index(finding.level)


@dataclass(frozen=True)
class _TwoAudits:
    differences: Differences
    today: Audit
    compared: Compared

    def change(self, before: Finding | None, now: Finding | None) -> FindingChange | None:
        finding = now if now is not None and _gravity(now) else before
        assert finding is not None
        group = self._group_change(finding)
        step = _gravity(now) - _gravity(before)
        is_in_doubt = any(doubt.bears_on(finding.about) for doubt in self.compared.doubts)
        if step > 0 and not self._could_find(self.differences.earlier, finding):
            status = "first_checked"
        elif step > 0:
            status = "worse" if _gravity(before) else "new"
        elif step < 0 and not self._could_find(self.today, finding):
            status = "not_rechecked"
        elif step < 0 and (is_in_doubt or not self._may_have_improved(finding)):
            status = "not_clearly_better"
        elif step < 0:
            status = "better" if _gravity(now) else "gone"
        elif group is not None and group.status == "worse":
            status = "worse"
        elif group is not None and group.status == "better" and not is_in_doubt:
            status = "better"
        else:
            return None
        return FindingChange.model_validate(
            {
                "id": finding.id,
                "status": status,
                "headline": finding.headline,
                "level_before": before and before.level,
                "level_after": now and now.level,
                "is_within_chance": group is not None and not group.is_shown,
            }
        )

    def _may_have_improved(self, finding: Finding) -> bool:
        """False for a finding on approvals whose group has not clearly gained on the others."""
        if group := self._group_change(finding):
            return group.status == "better"
        against_it = [
            change
            for change in self.compared.groups
            if finding.id in _ids_about(change.grouping, str(change.reference))
        ]
        # A reference gains when a group that was ahead of it falls back.
        ahead = [one for one in against_it if one.before and one.before.ratio.value > 1]
        return not against_it or any(one.status == "worse" for one in ahead)

    def _group_change(self, finding: Finding) -> GroupChange | None:
        """The tested change in the ratio that the finding is about, if there is one."""
        for change in self.compared.groups:
            names = _ids_about(change.grouping, change.group)
            if change.change is not None and finding.id in names:
                return change
        return None

    def _could_find(self, audit: Audit, finding: Finding) -> bool:
        """Whether the audit looked for this finding as the other did. In doubt, it did not."""
        if finding.section == "inputs":
            return True
        changed = {change.key for change in self.differences.settings()}
        if not _ran(audit, finding.section) or not self.differences.is_same_outcome:
            return False
        if self.differences.changed_basis:
            return False
        if changed & set(_DECIDING_KEYS.get(finding.section, ())):
            return False
        if not _has_subject(audit, finding):
            return False
        rows = max(self.today.scope.rows, self.differences.earlier.scope.rows)
        is_other_gap = finding.about is not None and self._group_change(finding) is None
        if is_other_gap and audit.scope.rows < rows / 2:
            return False
        if group := self._group_of(finding):
            return self._has_group(audit, group, finding)
        return not self._lacks_part(audit, finding)

    def _group_of(self, finding: Finding) -> Group | None:
        groups = (*self.today.groups, *self.differences.earlier.groups)
        return next(
            (one for one in groups if finding.id.endswith(f"/{one.grouping}/{one.group}")), None
        )

    def _has_group(self, audit: Audit, group: Group, finding: Finding) -> bool:
        """Whether both audits measured the group, against the same reference."""
        key = (group.grouping, group.group)
        tested = [change for change in self.compared.groups if change.change is not None]
        keys = {(one.grouping, label) for one in tested for label in (one.group, one.reference)}
        references = [
            {
                label_key(one.name, str(one.reference))
                for one in side.groupings
                if one.name == group.grouping and one.reference_named
            }
            for side in (self.today, self.differences.earlier)
        ]
        if key not in keys or references[0] != references[1]:
            return False
        if finding.section in ("controls", "amounts"):
            gaps = [
                gap
                for gap in audit.disparities
                if label_key(gap.grouping, gap.group) == label_key(*key)
            ]
            return bool(gaps) and all(gap.obstacle is None for gap in gaps)
        return finding.section == "groups" or not self._lacks_part(audit, finding)

    def _lacks_part(self, audit: Audit, finding: Finding) -> bool:
        """Whether the audit left out something of the finding's section that the other had."""
        other = self.differences.earlier if audit is self.today else self.today
        had_too = {omission.id for omission in other.not_assessed}
        for omission in audit.not_assessed:
            _, _, about = omission.id.partition("/")
            is_related = not about or finding.id.endswith(about) or about == finding.about
            if omission.section == finding.section and is_related and omission.id not in had_too:
                return True
        if finding.section == "proxy" or finding.about is None:
            return False
        return not _measured(other, finding.about) <= _measured(audit, finding.about)


def _ids_about(grouping: str, group: str) -> list[str]:
    """The ids that a finding about the group's approvals may have."""
    return [f"{kind}/{grouping}/{group}" for kind in _OF_APPROVALS]


def _measured(audit: Audit, grouping: str) -> set[tuple[str, str]]:
    groups = [one for one in audit.groups if one.grouping == grouping and one.is_sufficient]
    return {label_key(grouping, one.group) for one in groups}


def _ran(audit: Audit, section: str) -> bool:
    if section in audit.unavailable:
        return False
    if audit.format > 1:
        return section in audit.analyses
    # Format 1 has no list of what ran.
    is_asked = section in SECTIONS and not definition_of(audit).turns_off(section)
    return is_asked or any(finding.section == section for finding in audit.findings)


def _has_subject(audit: Audit, finding: Finding) -> bool:
    """Whether the audit reached an answer on the rule, test, model or column of the finding."""
    kind, _, name = finding.id.partition("/")
    if kind == "weak-spot":
        # Each audit searches afresh, and does not try the other's segments.
        return False
    if kind == "rule":
        rules = audit.verification.results if audit.verification else ()
        return any(rule.name == name and rule.verdict != "unknown" for rule in rules)
    if kind == "policy":
        tests = audit.suite.results if audit.suite else ()
        same = [test for test in tests if name.startswith(f"{test.name}/{test.about}/")]
        return bool(same) and all(test.status in ("passed", "failed") for test in same)
    if kind == "comparison":
        return any(comparison.model == name for comparison in audit.comparisons)
    if kind == "proxy":
        return any(proxy.attribute == name for proxy in audit.proxy)
    if kind in ("direct-use", "near-copy"):
        return any(check.attribute == name for check in audit.invariance)
    return True
