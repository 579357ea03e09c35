"""A matter before it has its number, and the findings that no matter has yet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import get_args

from evenhand.records import Finding, Level

# The findings that a story names after its main one.
MOST_OTHERS = 2


class Topic(IntEnum):
    """What a story is about, in the order of stories of one level."""

    # Every other result rests on the inputs.
    INPUTS = 0
    CHANGE = 1
    GAP = 2
    DIRECT_USE = 3
    CHECKS = 4
    UNKNOWN_GROUPS = 5
    UNSETTLED_GAP = 6
    TREATMENT = 7
    WEAK_SPOTS = 8
    OTHER = 9


@dataclass(frozen=True)
class Story:
    topic: Topic
    headline: str
    detail: str
    # The main finding comes first.
    findings: tuple[Finding, ...]
    # The people affected, times the size of the gap.
    weight: float = 0

    @property
    def level(self) -> Level:
        return by_level(self.findings)[0].level

    @property
    def rank(self) -> tuple[int, int, float]:
        return get_args(Level).index(self.level), self.topic, -self.weight


def by_level(findings: Iterable[Finding]) -> list[Finding]:
    """The findings with the flags first, and otherwise in their own order."""
    return sorted(findings, key=lambda finding: get_args(Level).index(finding.level))


def told_by_findings(topic: Topic, findings: Sequence[Finding]) -> Story:
    """A story in the words of its main finding, followed by the headlines of the next few."""
    main, *others = by_level(findings)
    notable = [finding.headline for finding in others if finding.level != "note"]
    sentences = [main.detail, *notable[:MOST_OTHERS], more_in_appendix(len(notable))]
    return Story(topic, main.headline, " ".join(filter(None, sentences)), (main, *others))


def more_in_appendix(others: int) -> str:
    """Say how many of a story's other findings it does not name. Empty if it names them all."""
    unnamed = others - MOST_OTHERS
    return f"The appendix has {unnamed:,} more of the kind." if unnamed > 0 else ""


class Unclaimed:
    """The findings that no story has taken, so that each belongs to at most one."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._findings = list(findings)

    def matching(self, is_wanted: Callable[[Finding], bool]) -> list[Finding]:
        return [finding for finding in self._findings if is_wanted(finding)]

    def take(self, is_wanted: Callable[[Finding], bool]) -> list[Finding]:
        taken = self.matching(is_wanted)
        self._findings = self.matching(lambda finding: not is_wanted(finding))
        return taken

    def take_ids(self, names: set[str]) -> list[Finding]:
        return self.take(lambda finding: finding.id in names)

    def take_if_notable(self, is_wanted: Callable[[Finding], bool]) -> list[Finding]:
        """Take the findings only if one of them is more than a note."""
        is_notable = any(finding.level != "note" for finding in self.matching(is_wanted))
        return self.take(is_wanted) if is_notable else []
