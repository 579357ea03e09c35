"""Finding the users' names in a result, so that long ones can be shortened wherever they stand."""

from collections.abc import Iterator
from typing import Any

from evenhand.records import Record
from evenhand.text.safe_text import Shortener
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital

# Any other field may hold a sentence, which must stay whole.
_NAME_FIELDS = {
    "about",
    "attribute",
    "column",
    "favourable",
    "feature",
    "features",
    "good_labels",
    "group",
    "grouping",
    "label",
    "name",
    "outcomes",
    "reference",
    "value",
}
# Each maps a column's name to one of its values.
_ROW_FIELDS = {"changes", "counterexample"}
# These are large, and the report prints none of their rows.
_SKIPPED = {"counterfactuals", "reasons"}


def shortener_for(result: Record) -> Shortener:
    """A shortener that knows every name in this result."""
    content = result.model_dump(exclude=_SKIPPED)
    names = set(_names(content, field=""))
    words = Words()
    # The report prints a name without its underscores, and sometimes with a capital.
    names |= {*map(words.column, names), *map(words.value, names)}
    return Shortener(names | set(map(capital, names)))


def _names(content: Any, field: str) -> Iterator[str]:
    """Yield every key in `content`, and every text in a field that holds names."""
    if isinstance(content, dict):
        for key, value in content.items():
            yield str(key)
            yield from _names(value, "value" if field in _ROW_FIELDS else key)
    elif isinstance(content, list | tuple):
        for value in content:
            yield from _names(value, field)
    elif isinstance(content, str) and field in _NAME_FIELDS:
        yield content
