"""How the file's values became groups, where the analyst had a hand in that."""

from collections.abc import Sequence

from evenhand.records import Scalar
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.people import MISSING, GroupingSettings, GroupSource
from evenhand.text import blocks
from evenhand.text.blocks import Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, spell

_MOST_VALUES = 12


def recoding_table(audit: Audit) -> Table | None:
    """Each grouping's combined columns, merges and unknown values. None where none has any."""
    words = words_of(audit)
    rows = [
        [capital(words.grouping(grouping.title)), " ".join(sentences)]
        for grouping in definition_of(audit).groups
        if (sentences := _recoding_in_words(grouping, words))
    ]
    if not rows:
        return None
    return blocks.table("How the groups were formed", ["Grouping", "Rule"], rows, wide=(1,))


def _recoding_in_words(grouping: GroupingSettings, words: Words) -> list[str]:
    sentences = []
    if grouping.first_of:
        sources = [_source_in_words(source, words) for source in grouping.first_of]
        sentences.append(f"The group is {'; otherwise '.join(sources)}.")
    for name, values in grouping.merge.items():
        sentences.append(f"{words.group_label(name)} stands for {_any_of(values, words)}.")
    if grouping.unknown:
        sentences.append(f"Not known includes {_any_of(grouping.unknown, words)}.")
    if grouping.permitted:
        sentences.append("The analyst marked it as a lawful input.")
    return sentences


def _source_in_words(source: GroupSource, words: Words) -> str:
    column = f"the {words.column(source.column)}"
    matching = _any_of(source.values, words) or "known"
    if source.name:
        return f"{words.value(source.name)} where {column} is {matching}"
    return f"{column}, where that is {matching}"


def _any_of(values: Sequence[Scalar], words: Words) -> str:
    texts = ["no value" if value == MISSING else spell(value) for value in values]
    return words.values(texts, _MOST_VALUES, "or")
