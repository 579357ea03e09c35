"""The stories that no gap tells: the inputs, rules and tests, and how the model treats groups."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from evenhand.records import Finding
from evenhand.report.matters.story import Story, Topic, Unclaimed, told_by_findings
from evenhand.result import Audit
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import count

_MOST_HEADLINE_WORDS = 25
_DOUBTS = ("reconciliation", "uniform-outcomes", "reversed-outcomes", "outcomes-repeat-decisions")


def other_stories(audit: Audit, words: Words, unclaimed: Unclaimed) -> Iterator[Story]:
    """Tell of every flag and caution that is still unclaimed."""
    topics: list[tuple[Topic, Callable[[Finding], bool]]] = [
        (Topic.INPUTS, _is_about_inputs),
        (Topic.DIRECT_USE, _is_about_direct_use),
    ]
    for topic, is_wanted in topics:
        if findings := unclaimed.take_if_notable(is_wanted):
            yield told_by_findings(topic, findings)
    if spots := unclaimed.take_if_notable(partial(_is_of_section, "weak_spots")):
        yield _weak_spots_story(spots, audit, words)
    if rules := unclaimed.take_if_notable(partial(_is_of_section, "verification")):
        yield _checks_story(_most_broken_first(rules, audit), "The model breaks {} rules.")
    if tests := unclaimed.take_if_notable(partial(_is_of_section, "suite")):
        yield _checks_story(tests, "{} policy tests failed.")
    if proxies := unclaimed.take_if_notable(lambda finding: finding.id.startswith("proxy/")):
        yield _proxy_story(proxies, words)
    for summary in audit.groupings:
        if findings := unclaimed.take(partial(_is_notable_about, summary.name)):
            yield told_by_findings(Topic.TREATMENT, findings)
    for finding in unclaimed.take(lambda finding: finding.level != "note"):
        yield told_by_findings(Topic.OTHER, [finding])


def _is_about_inputs(finding: Finding) -> bool:
    return finding.section == "inputs" or finding.id in _DOUBTS


def _is_about_direct_use(finding: Finding) -> bool:
    return finding.id.startswith(("direct-use/", "near-copy/"))


def _is_of_section(section: str, finding: Finding) -> bool:
    return finding.section == section


def _is_notable_about(grouping: str, finding: Finding) -> bool:
    return finding.about == grouping and finding.level != "note"


def _weak_spots_story(findings: list[Finding], audit: Audit, words: Words) -> Story:
    """The story of the weak spots. A segment that takes many words moves out of the headline."""
    story = told_by_findings(Topic.WEAK_SPOTS, findings)
    if len(story.headline.split()) <= _MOST_HEADLINE_WORDS or not audit.weak_spots:
        return story
    features = list(dict.fromkeys(name for spot in audit.weak_spots for name in spot.features))
    spots = count(len(audit.weak_spots), "weak spot")
    headline = f"The audit found {spots}, marked out by {words.columns(features)}."
    return replace(story, headline=headline, detail=f"{story.headline} {story.detail}")


def _most_broken_first(findings: list[Finding], audit: Audit) -> list[Finding]:
    """Order the findings on rules by the real rows that break them."""
    results = audit.verification.results if audit.verification else ()
    breaking = {f"rule/{result.name}": result.rows_breaking or 0 for result in results}
    return sorted(findings, key=lambda finding: -breaking.get(finding.id, 0))


def _checks_story(findings: list[Finding], headline_of_several: str) -> Story:
    """The story of rules or tests. Where several are flagged, its headline counts them."""
    story = told_by_findings(Topic.CHECKS, findings)
    flags = sum(finding.level == "flag" for finding in findings)
    if flags < 2:
        return story
    detail = f"{story.headline} {story.detail}"
    return replace(story, headline=headline_of_several.format(flags), detail=detail)


def _proxy_story(findings: list[Finding], words: Words) -> Story:
    """One story for all the protected columns that can be inferred, though no gap was shown."""
    columns = [finding.id.removeprefix("proxy/") for finding in findings]
    return Story(
        Topic.OTHER,
        sentence(f"the other columns give away {words.columns(columns)}, at least in part"),
        "Leaving a protected column out of a model does not then keep it from mattering. The next "
        "step is to check that the inputs which reveal it are needed.",
        tuple(findings),
    )
