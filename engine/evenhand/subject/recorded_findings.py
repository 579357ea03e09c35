"""Findings about the values in columns of recorded decisions and outcomes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenhand.models.recorded import without_punctuation
from evenhand.records import Finding
from evenhand.settings.words import words_for
from evenhand.subject.subject import Subject
from evenhand.text.vocabulary import Words
from evenhand.text.wording import series, spell

SECTION = "inputs"


def recorded_findings(subject: Subject) -> Iterator[Finding]:
    """Name the values that count as adverse only because they were not named as favourable."""
    frame = subject.frame
    words = words_for(subject.definition)
    source = subject.record or subject
    if source.definition.decision and source.decisions.approved is not None:
        declined = frame[source.definition.decision][~source.decisions.approved]
        yield from _several_values(declined, words.terms.declined, words)
    truth = subject.truth
    # A model's labels are held to its classes, and amounts have no spellings.
    if subject.model is None and truth is not None and truth.actual is not None:
        assert truth.good is not None
        bad = frame[subject.definition.label][truth.known & ~truth.good]
        yield from _several_values(bad, "an unfavourable outcome", words)


def _several_values(adverse: "pd.Series[Any]", meaning: str, words: Words) -> Iterator[Finding]:
    """A caution if the adverse cells hold more than one value, spellings aside."""
    counts = adverse.value_counts()
    # A pandas category also lists the levels that no row has.
    counts = counts[counts > 0]
    if len({without_punctuation(spell(value)) for value in counts.index}) < 2:
        return
    values = [
        f"{words.value(spell(value))} ({words.people(int(rows))})" for value, rows in counts.items()
    ]
    column = words.column(str(adverse.name))
    yield Finding(
        id=f"adverse-values/{adverse.name}",
        level="caution",
        section=SECTION,
        headline=f"The audit counts {len(counts)} different values of {column} as {meaning}.",
        detail=f"The values are {series(values, limit=50)}. Name as favourable any that is a "
        "spelling of a favourable value. Any that means neither, such as a withdrawn or pending "
        "case, does not belong among them.",
    )
