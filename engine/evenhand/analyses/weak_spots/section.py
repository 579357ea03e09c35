"""Charts and tables of the weak spots."""

from evenhand.analyses.weak_spots.results import Searched, WeakSpot, WeakSpotSearch
from evenhand.analyses.weak_spots.words import (
    caveats,
    condition_in_words,
    face_value_in_words,
    fault_in_words,
    format_of,
    measure_in_words,
    segment_in_words,
    summary,
)
from evenhand.result import Audit, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Chart, Paragraph, Point, Section, Table
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import amount, capital, points, signed

_INTERVALS = "Each line is a 95% interval."


def charts(audit: Audit, search: WeakSpotSearch) -> list[Chart]:
    """A chart for each question that has spots, or else one of what could have been missed."""
    if not audit.weak_spots:
        return [_blind_chart(audit, search)] if search.blind_spots else []
    words = words_of(audit)
    of_errors: list[Point] = []
    of_gaps: list[Point] = []
    for number, spot in enumerate(audit.weak_spots, start=1):
        rows = of_gaps if spot.kind == "gap" else of_errors
        rows.append(_point(number, spot, search, words))
    found = []
    if of_errors:
        found.append(
            blocks.chart(
                "How far each segment is from others with the same scores",
                f"Each is set against all {words.terms.people} with such scores. {_INTERVALS}",
                of_errors,
                as_percent=not search.is_amount,
                line=(0, "as others"),
            )
        )
    if of_gaps:
        found.append(
            blocks.chart(
                "How much wider the gap is in each segment",
                f"The group in brackets is {words.terms.approved} less often. {_INTERVALS}",
                of_gaps,
                as_percent=True,
                line=(0, "as overall"),
            )
        )
    return found


def _point(number: int, spot: WeakSpot, search: WeakSpotSearch, words: Words) -> Point:
    conditions = "; ".join(condition_in_words(condition, words) for condition in spot.conditions)
    is_amount = search.is_amount and spot.kind != "gap"
    if spot.kind == "gap":
        remark = f"({words.group_label(str(spot.group))})"
    elif spot.kind == "wrong":
        remark = "in errors"
    else:
        remark = f"in {words.outcome if is_amount else 'risk'}"
    show = signed(amount) if is_amount else points
    label = f"{number}. {capital(conditions)}"
    return blocks.point(label, spot.excess, show, mark="caution", remark=remark)


def _blind_chart(audit: Audit, search: WeakSpotSearch) -> Chart:
    people = words_of(audit).terms.people
    rows = [
        Point(
            label=f"A segment of {blind.share:.0%} of {people}",
            text=amount(blind.excess) if search.is_amount else f"{100 * blind.excess:.0f} pts",
            value=blind.excess,
            mark="muted",
        )
        for blind in search.blind_spots
    ]
    return blocks.chart(
        "What the search could have missed",
        "A segment whose outcomes are this far from what its scores imply would often go unseen. "
        "Much smaller segments are not searched at all.",
        rows,
        as_percent=not search.is_amount,
        bars=True,
    )


def spots_table(audit: Audit, search: WeakSpotSearch) -> Table:
    words = words_of(audit)
    rows: list[list[Cell | str]] = []
    for number, spot in enumerate(audit.weak_spots, start=1):
        show = format_of(spot, search)
        fault = sentence(fault_in_words(spot, search, audit))
        measure = f"The figures are the {measure_in_words(spot, search, words)}."
        rows.append(
            [
                f"{number}. {capital(segment_in_words(spot.conditions, words))}",
                " ".join([fault, measure, *face_value_in_words(spot, audit)]),
                f"{spot.n:,}",
                show(spot.observed.value),
                show(spot.expected),
            ]
        )
    return blocks.table(
        "The weak spots",
        ["Segment", "What is amiss", capital(words.terms.people), "Found", "Expected"],
        rows,
        wide=(0, 1),
        note=(
            f"The figures come from {words.terms.people} whom the search never saw. The expected "
            "one is that of everyone with such scores, or for a gap, the overall gap."
        ),
    )


def searches_table(audit: Audit, search: WeakSpotSearch) -> Table:
    words = words_of(audit)
    rows = [
        [
            _question_in_words(searched, words),
            f"{searched.searching_rows:,}",
            f"{searched.confirming_rows:,}",
            f"{searched.candidates:,}",
            f"{searched.confirmed:,}",
        ]
        for searched in search.searches
    ]
    return blocks.table(
        "What was searched",
        ["Question", "Searched on", "Tested on", "Segments tested", "Confirmed"],
        rows,
        note=f"Segments were made of {words.columns(search.features, limit=30)}.",
    )


def _question_in_words(searched: Searched, words: Words) -> str:
    if searched.grouping is None:
        return "Where are the predictions wrong more than the scores admit?"
    group = words.group(searched.grouping, str(searched.group))
    reference = words.group(searched.grouping, str(searched.reference))
    return f"Where is the gap between {group} and {reference} much wider?"


def weak_spots_section(audit: Audit) -> Section | None:
    search = audit.weak_spot_search
    if search is None:
        return None
    content: list[Block] = [
        *charts(audit, search),
        Paragraph(text=" ".join([summary(audit, search), *caveats(audit, search)])),
    ]
    if audit.weak_spots:
        content.append(spots_table(audit, search))
    content.append(searches_table(audit, search))
    return Section(key="weak_spots", title="Weak spots", blocks=tuple(content))
