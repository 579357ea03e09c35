"""Slow falls in the history, and what it leaves out."""

from collections.abc import Iterator

from evenhand.analyses.history.results import History, Slide
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import count, decimal, series, signed, with_interval


def slide_clause(slide: Slide, words: Words) -> str:
    who = words.group(slide.grouping, slide.group)
    return f"{who} are worse off than at the audit of {slide.period}"


def history_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    words = words_of(audit)
    for history in audit.history:
        for slide in history.slides:
            reference = words.group(slide.grouping, history.references[slide.grouping])
            change = with_interval(slide.change, signed(decimal))
            yield Finding(
                id=f"slide/{slide.grouping}/{slide.group}",
                level="caution",
                section="history",
                headline=sentence(slide_clause(slide, words)),
                detail=f"Their ratio to {reference} has gone from {decimal(slide.before)} to "
                f"{decimal(slide.after)}, a change of {change}. The next step is to find when the "
                "fall began, and why.",
                about=slide.grouping,
            )


def history_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    words = words_of(audit)
    for history in audit.history:
        if sentences := list(_left_out(history, definition, words)):
            text = " ".join(sentences)
            yield NotAssessed(id=f"history/{history.basis}", section="history", text=text)


def _left_out(history: History, definition: Definition, words: Words) -> Iterator[str]:
    # Of the last audit alone, the comparison with it has said so.
    if history.incomparable and definition.earlier_audits:
        yield (
            f"The history leaves out the audit of {series(history.incomparable)}, which judged "
            "another outcome or no groups."
        )
    if history.dropped_periods:
        yield f"The history leaves out the earliest {count(history.dropped_periods, 'period')}."
    if history.undated_rows:
        yield f"The history leaves out {words.people(history.undated_rows)} with no date."
    if history.basis == "audits":
        return
    if probable := definition.probable_groupings:
        names = series([words.grouping(name) for name in probable], conjunction="or")
        yield f"There is no history by {names} within one file, since that needs known groups."
    if not any(rate.ratio for period in history.periods for rate in period.rates):
        yield f"No {history.basis} has enough of any group and its reference for a ratio."
