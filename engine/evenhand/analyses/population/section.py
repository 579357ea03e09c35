"""Charts and sentences on who is in the data, and what it lacks."""

from collections.abc import Sequence

from evenhand.analyses.population.recoding_section import recoding_table
from evenhand.analyses.population.results import GroupSize, MissingValues, PopulationSummary
from evenhand.analyses.population.waterfall_section import waterfall
from evenhand.result import Audit, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Chart, Heading, Paragraph, Point, Section, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, count, percent, series

TITLE = "Population and data quality"
REMARKS_TITLE = "What was assumed in reading the inputs"
_MOST_BARS = 12
_MOST_GAPS = 3


def size_charts(audit: Audit, summary: PopulationSummary) -> list[Chart]:
    """A chart of the groups' sizes for each plain grouping."""
    words = words_of(audit)
    charts = []
    for name in _groupings(summary):
        groups = [group for group in summary.groups if group.grouping == name]
        largest = sorted(groups, key=lambda group: -group.n)[:_MOST_BARS]
        points = [_size_point(audit, words, group) for group in groups if group in largest]
        caption = f"Each bar is a share of all {words.people(audit.scope.rows)}."
        if len(largest) < len(groups):
            caption += f" These are the {len(largest)} largest of {len(groups)} groups."
        if too_small := sum(not group.is_sufficient for group in groups):
            verb = "is" if too_small == 1 else "are"
            caption += f" Of the groups, {too_small:,} {verb} too small to assess."
        title = f"Who is in the data, by {words.grouping(name)}"
        charts.append(blocks.chart(title, caption, points, as_percent=True, bars=True))
    return charts


def _groupings(summary: PopulationSummary) -> list[str]:
    return list(dict.fromkeys(group.grouping for group in summary.groups))


def _size_point(audit: Audit, words: Words, group: GroupSize) -> Point:
    share = group.n / audit.scope.rows
    text = _number_and_share(group.n, audit)
    return Point(
        label=words.group_label(group.group),
        text=text if group.is_sufficient else f"{text}, too few",
        value=share,
        mark="plain" if group.is_sufficient and not group.is_unknown else "muted",
    )


def _number_and_share(number: int, audit: Audit) -> str:
    return f"{number:,} ({percent(number / audit.scope.rows)})"


def quality_in_words(audit: Audit, summary: PopulationSummary) -> str:
    """The rows, their outcomes, unknown groups, repeats and missing values, as one paragraph."""
    words = words_of(audit)
    sentences = [
        f"The data has {words.people(audit.scope.rows)}, one to a row.",
        _outcomes_in_words(audit, words, summary),
        *_unknown_groups_in_words(audit, words, summary),
        _duplicates_in_words(audit, words, summary.duplicates),
        _missing_in_words(audit, summary.features),
    ]
    return " ".join(sentences)


def _outcomes_in_words(audit: Audit, words: Words, summary: PopulationSummary) -> str:
    labelled = audit.scope.labelled
    if labelled is None:
        return "It does not say what really happened to them."
    if labelled == audit.scope.rows:
        return "What really happened is known for all of them."
    text = f"What really happened is known for {_number_and_share(labelled, audit)}"
    known = [group for group in summary.groups if group.is_sufficient and not group.is_unknown]
    if not known or labelled == 0:
        return f"{text}."
    least = min(known, key=lambda group: (group.labelled or 0) / group.n)
    whom = words.group(least.grouping, least.group)
    return f"{text}, and least often for {whom} ({percent((least.labelled or 0) / least.n)})."


def _unknown_groups_in_words(audit: Audit, words: Words, summary: PopulationSummary) -> list[str]:
    sentences = []
    for name in _groupings(summary):
        groups = [group for group in summary.groups if group.grouping == name]
        if unknown := sum(group.n for group in groups if group.is_unknown):
            number = _number_and_share(unknown, audit)
            sentences.append(f"{capital(words.grouping(name))} is not known for {number}.")
    if summary.groups and not sentences:
        return [f"Every {words.terms.person}'s group is known."]
    return sentences


def _duplicates_in_words(audit: Audit, words: Words, duplicates: int) -> str:
    if duplicates == 0:
        return "No row repeats another."
    verb = "repeats" if duplicates == 1 else "repeat"
    return (
        f"Of the rows, {_number_and_share(duplicates, audit)} {verb} an earlier one in every "
        f"column. All were kept, since different {words.terms.people} can look alike; if they are "
        "copies, the results are less certain than they appear."
    )


def _missing_in_words(audit: Audit, features: Sequence[MissingValues]) -> str:
    if not features:
        return "Missing values were not counted, since no model's inputs are named."
    incomplete = sum(feature.missing > 0 for feature in features)
    inputs = count(len(features), "input")
    if incomplete == 0:
        return f"No value is missing in the {inputs}."
    return f"Values are missing in {incomplete:,} of the {inputs}."


def missing_table(audit: Audit, summary: PopulationSummary) -> Table | None:
    """The features with missing values, most first. None where there are none."""
    words = words_of(audit)
    incomplete = [feature for feature in summary.features if feature.missing]
    if not incomplete:
        return None
    incomplete.sort(key=lambda feature: -feature.missing)
    rows = [
        [
            capital(words.column(feature.feature)),
            _number_and_share(feature.missing, audit),
            _uneven_in_words(words, feature) if summary.groups else "No known groups were chosen.",
        ]
        for feature in incomplete
    ]
    return blocks.table(
        "Missing values",
        ["Input", "Missing", "By group"],
        rows,
        wide=(0, 2),
        note="A category such as Unknown counts as missing. "
        "A group is named where its share is at least 5 points above everyone else's, and "
        "the gap is too large for chance. The model may then treat it differently for that alone.",
    )


def _uneven_in_words(words: Words, feature: MissingValues) -> str:
    if not feature.uneven:
        return "No group was shown to lack it much more often."
    widest = sorted(feature.uneven, key=lambda gap: gap.share_of_others - gap.share)
    phrases = [
        f"{words.group(gap.grouping, gap.group)} ({percent(gap.share)}, against "
        f"{percent(gap.share_of_others)} of the rest)"
        for gap in widest[:_MOST_GAPS]
    ]
    if others := len(widest) - len(phrases):
        phrases.append(count(others, "other group"))
    return f"It is missing more often for {series(phrases)}."


def population_section(audit: Audit) -> Section | None:
    summary = audit.population
    if summary is None:
        return None
    content: list[Block] = [
        *filter(None, [waterfall(audit), recoding_table(audit)]),
        *size_charts(audit, summary),
        Paragraph(text=quality_in_words(audit, summary)),
    ]
    if table := missing_table(audit, summary):
        content.append(table)
    if audit.scope.remarks:
        content.append(Heading(text=REMARKS_TITLE))
        content += [Paragraph(text=remark) for remark in audit.scope.remarks]
    return Section(key="population", title=TITLE, blocks=tuple(content))
