"""Choosing, ordering and numbering the matters."""

from collections.abc import Sequence

from evenhand.records import Finding, Matter
from evenhand.report.matters.changes import change_stories
from evenhand.report.matters.group_stories import GroupStories
from evenhand.report.matters.like_for_like import LikeForLike
from evenhand.report.matters.other_stories import other_stories
from evenhand.report.matters.story import Story, Topic, Unclaimed
from evenhand.result import Audit, definition_of, words_of

MOST_MATTERS = 5
_MOST_HEADLINES = 6


def matters_of(audit: Audit) -> tuple[Matter, ...]:
    """The audit's matters. One that was saved without any has them gathered from its findings."""
    return audit.summary or gather_matters(audit)


def gather_matters(audit: Audit) -> tuple[Matter, ...]:
    """Gather the findings into at most five matters, which hold every flag between them."""
    words = words_of(audit)
    unclaimed = Unclaimed(audit.findings)
    stories = list(change_stories(audit, unclaimed))
    like_for_like = LikeForLike(audit, unclaimed)
    of_groups = GroupStories(audit, definition_of(audit), words, unclaimed, like_for_like)
    stories += [*of_groups.of_approvals(), *of_groups.of_predictions()]
    stories += like_for_like.stories()
    stories += other_stories(audit, words, unclaimed)
    stories.sort(key=lambda story: story.rank)
    if any(map(_must_be_told, stories[MOST_MATTERS:])):
        last = MOST_MATTERS - 1
        stories[last:] = [_together([story for story in stories[last:] if _must_be_told(story)])]
    return tuple(
        Matter(
            number=number,
            level=story.level,
            headline=story.headline,
            findings=tuple(finding.id for finding in story.findings),
            detail=story.detail,
        )
        for number, story in enumerate(stories[:MOST_MATTERS], start=1)
    )


def cautions_left_out(audit: Audit) -> list[Finding]:
    """The cautions that belong to no matter."""
    told = {name for matter in matters_of(audit) for name in matter.findings}
    return [one for one in audit.findings if one.level == "caution" and one.id not in told]


def _must_be_told(story: Story) -> bool:
    return story.level == "flag" or story.topic in (Topic.INPUTS, Topic.CHANGE)


def _together(stories: Sequence[Story]) -> Story:
    """One story in place of several, which says how many they are."""
    headlines = [story.headline for story in stories[:_MOST_HEADLINES]]
    if len(stories) > _MOST_HEADLINES:
        headlines.append("The appendix has the others.")
    return Story(
        Topic.OTHER,
        f"There are {len(stories):,} further matters, {len(stories) + MOST_MATTERS - 1:,} in all.",
        " ".join(headlines),
        tuple(finding for story in stories for finding in story.findings),
    )
