"""The story of what has changed since the last audit."""

from collections.abc import Iterator

from evenhand.analyses.since.findings import DOUBTS_ID, change_id
from evenhand.analyses.since.words import SinceWords
from evenhand.report.matters.story import (
    MOST_OTHERS,
    Story,
    Topic,
    Unclaimed,
    by_level,
    more_in_appendix,
    told_by_findings,
)
from evenhand.result import Audit

_KINDS = ("since/", "since-", "slide/")


def change_stories(audit: Audit, unclaimed: Unclaimed) -> Iterator[Story]:
    """Tell of all the groups that are worse or better off, the worst first."""
    findings = unclaimed.take(lambda finding: finding.id.startswith(_KINDS))
    if not findings:
        return
    if audit.since is None:
        yield told_by_findings(Topic.CHANGE, findings)
        return
    told = SinceWords(audit)
    changes = {change_id(change): change for change in told.since.compared}
    main, *others = by_level(findings)
    doubts = told.doubts(told.since.doubts)
    sentences = [main.detail]
    if doubts not in main.detail:
        sentences.append(doubts)
    listed = [finding for finding in others if finding.id != DOUBTS_ID]
    caveats = []
    for finding in listed[:MOST_OTHERS]:
        if change := changes.get(finding.id):
            sentences.append(f"{finding.headline.rstrip('.')}, {told.ratios(change)}.")
            sentences.append(told.why(change) if change.split else told.moves(change))
            caveats += told.caveats_of_why(change)
        else:
            sentences.append(finding.headline)
    sentences += [caveat for caveat in dict.fromkeys(caveats) if caveat not in main.detail]
    sentences.append(more_in_appendix(len(listed)))
    yield Story(Topic.CHANGE, main.headline, " ".join(filter(None, sentences)), (main, *others))
