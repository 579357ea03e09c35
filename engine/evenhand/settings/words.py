"""The words that an audit's keys choose."""

from evenhand.settings.people import GroupingSettings
from evenhand.settings.subject import SubjectSettings
from evenhand.text.group_phrases import Division
from evenhand.text.vocabulary import TERMS, Words


def words_for(settings: SubjectSettings, favourable_outcomes: tuple[str, ...] = ()) -> Words:
    """Return the words for these keys. With a finished audit, use `words_of` instead."""
    plain = {
        grouping.title: _division(grouping) for grouping in settings.groups if not grouping.cross
    }
    divisions: dict[str, tuple[Division, ...]] = {}
    for grouping in settings.groups:
        parts = grouping.cross or (grouping.title,)
        divisions[grouping.title] = tuple(plain.get(part, Division(part)) for part in parts)
    probability_names = {
        column: f"{label} probability"
        for grouping in settings.groups
        for label, column in grouping.probabilities.items()
    }
    return Words(
        terms=TERMS[settings.use],
        names=probability_names | settings.names,
        divisions=divisions,
        label=settings.label,
        favourable_outcomes=favourable_outcomes,
    )


def _division(grouping: GroupingSettings) -> Division:
    return Division(grouping.column or grouping.title, has_bands=bool(grouping.bands))
