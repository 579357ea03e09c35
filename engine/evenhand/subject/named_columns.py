"""Checks that `names` and `reason_texts` speak of columns that are there."""

from evenhand.errors import refusal_at, suggestion
from evenhand.subject.subject import Subject


def require_named_columns(subject: Subject) -> None:
    """Refuse an entry of `names` or `reason_texts` that would otherwise be passed over."""
    definition = subject.definition
    columns = [*subject.schema.names, *map(str, subject.frame.columns)]
    nameable = [*columns, *(grouping.title for grouping in definition.groups)]
    for name in definition.names:
        if name not in nameable:
            problem = f"there is no column or grouping '{name}'. {suggestion(name, nameable)}"
            raise refusal_at(("names",), problem)
    listed = [column for own in definition.reason_texts.values() for column in own]
    for column in listed:
        if column not in columns:
            problem = f"there is no column '{column}'. {suggestion(column, columns)}"
            raise refusal_at(("reason_texts",), problem)
    _require_whole_features(subject, listed)
    for text in definition.reason_texts:
        if text in subject.schema.names and text not in listed:
            problem = f"'{text}' is also the name of an input. List that too, or reword the text."
            raise refusal_at(("reason_texts",), problem)


def _require_whole_features(subject: Subject, listed: list[str]) -> None:
    """Refuse one column of a one-hot set, since only the whole set has an attribution."""
    for feature in subject.schema.features:
        for column in listed:
            if column in feature.hot_columns and column != feature.name:
                problem = (
                    f"'{column}' is part of the one-hot set '{feature.name}', which counts as one "
                    f"input. List '{feature.name}' instead."
                )
                raise refusal_at(("reason_texts",), problem)
