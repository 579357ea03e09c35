"""Partitions of the rows: by a column's values, by bands of a number, or by crossing others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.inference import guess_kind
from evenhand.data.values import Vocabulary, natural_order
from evenhand.errors import listing, refusal_at, suggestion
from evenhand.records import Bools, Ints
from evenhand.settings.people import MISSING, GroupingSettings
from evenhand.subject.recoding import recoded, require_named_values
from evenhand.text.group_phrases import CROSS_MARK
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

MAX_GROUPS = 200
# A column of numbers with more distinct values than this is a quantity, and needs bands.
MAX_UNBANDED = 20


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: tuple[str, ...]
    # Each row's index into `labels`.
    codes: Ints
    # The index of the group that the definition names as the reference.
    reference: int | None = None
    notes: tuple[str, ...] = ()

    def members(self, label: str | None) -> Bools:
        """A mask of the rows in the group with this label."""
        return np.asarray(self.codes == self.labels.index(str(label)))


def build_groupings(
    frame: pd.DataFrame,
    settings: Sequence[GroupingSettings],
    file_values: Mapping[str, Sequence[Any]] | None = None,
) -> list[Grouping]:
    """Build each grouping of known groups.

    `file_values` are the table's, which include those of dropped rows.
    """
    known = [entry for entry in settings if not entry.probabilities]
    simple = {}
    for entry in known:
        if entry.columns:
            require_named_values(frame, entry, file_values or {})
            simple[entry.title] = partition(recoded(frame, entry), entry.title, entry.bands)
    groupings = []
    for entry in known:
        grouping = simple.get(entry.title) or _cross(entry, simple)
        groupings.append(replace(grouping, reference=named_reference(grouping.labels, entry)))
    return groupings


def needs_bands(column: "pd.Series[Any]") -> bool:
    return guess_kind(column) != "category" and column.nunique() > MAX_UNBANDED


def propose_bands(column: "pd.Series[Any]") -> tuple[float, ...]:
    """The usual bands for an age, and otherwise quartiles."""
    numbers = column.dropna().to_numpy(float)
    words = normalise_text(column.name).replace("_", " ").split()
    if "age" in words and 40 < numbers.max() < 130:
        return (25.0, 40.0, 62.0)
    edges = np.quantile(numbers, [0.25, 0.5, 0.75], method="higher")
    lowest = numbers.min()
    rounded = {float(f"{edge:.3g}") for edge in edges if edge > lowest}
    if rounded:
        return tuple(sorted(rounded))
    second_lowest = numbers[numbers > lowest].min()
    return (float(second_lowest),)


def partition(column: "pd.Series[Any]", name: str, bands: Sequence[float] = ()) -> Grouping:
    """Group the rows by bands of the column if there are any, and else by its values."""
    if bands:
        return _by_bands(column, name, bands)
    if needs_bands(column):
        proposal = ", ".join(map(spell, propose_bands(column)))
        problem = (
            f"'{column.name}' holds {column.nunique():,} different numbers, too many to be groups."
        )
        raise refusal_at(
            ("groups",),
            f"{problem} Give it bands, such as 'bands: [{proposal}]'.",
            in_form=f"{problem} As a protected column, give it bands, such as {proposal}.",
            inside=[name, "bands"],
        )
    return _by_values(column, name)


def _by_values(column: "pd.Series[Any]", name: str) -> Grouping:
    """One group for each value. Its spellings count as one, under the commonest of them."""
    codes, values = pd.factorize(column)
    # Refuse early where even four spellings of each group would leave too many.
    _require_few(len(values) // 4, len(values), name)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    codes_by_text: dict[str, list[int]] = {}
    for code in np.argsort(-counts, kind="stable"):
        codes_by_text.setdefault(normalise_text(values[code]), []).append(code)
    codes_by_text.pop("", None)
    codes_by_text.pop(MISSING, None)

    labels: list[str] = []
    notes = []
    # The extra last entry keeps the code of a missing value at -1.
    group_of_code = np.full(len(values) + 1, -1)
    for text in sorted(codes_by_text, key=natural_order):
        group_of_code[codes_by_text[text]] = len(labels)
        spellings = [spell(values[code]) for code in codes_by_text[text]]
        labels.append(spellings[0].strip())
        if len(spellings) > 1:
            notes.append(f"In '{name}', the spellings {listing(spellings)} count as one group.")
    return _occupied(name, labels, group_of_code[codes], notes)


def _by_bands(column: "pd.Series[Any]", name: str, bands: Sequence[float]) -> Grouping:
    numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
    if (np.isnan(numbers) & column.notna().to_numpy()).any():
        raise refusal_at(
            ("groups",),
            f"'{column.name}' holds text, so it cannot have bands.",
            inside=[name, "bands"],
        )
    is_whole = np.nan_to_num(numbers) % 1 == 0
    labels = band_labels(bands, holds_whole_numbers=bool(is_whole.all()))
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(bands, numbers, side="right"))
    return _occupied(name, labels, codes)


def band_labels(bands: Sequence[float], holds_whole_numbers: bool) -> list[str]:
    is_whole = holds_whole_numbers and all(edge % 1 == 0 and edge >= 0 for edge in bands)

    def between(low: float, high: float) -> str:
        if not is_whole:
            return f"{spell(low)} to under {spell(high)}"
        return spell(low) if high - low == 1 else f"{spell(low)}-{spell(high - 1)}"

    middle = [between(low, high) for low, high in pairwise(bands)]
    return [f"under {spell(bands[0])}", *middle, f"{spell(bands[-1])}+"]


def _cross(settings: GroupingSettings, simple: dict[str, Grouping]) -> Grouping:
    """One group for each combination of the parts' groups. Missing in any part is missing."""
    for name in settings.cross:
        if name not in simple:
            raise refusal_at(
                ("groups",),
                f"'{settings.title}' crosses '{name}', which is not a grouping by one column "
                f"of known groups. {suggestion(name, simple)}",
                inside=[settings.title, "cross"],
            )
    parts = [simple[name] for name in settings.cross]
    missing = np.any([np.asarray(part.labels)[part.codes] == MISSING for part in parts], axis=0)
    table = pd.DataFrame({index: part.codes for index, part in enumerate(parts)})[~missing]
    cells = table.groupby(list(table.columns), sort=True)
    labels = [
        CROSS_MARK.join(part.labels[code] for part, code in zip(parts, key, strict=True))
        for key in cells.size().index
    ]
    codes = np.full(len(missing), -1)
    codes[~missing] = cells.ngroup()
    return _occupied(settings.title, labels, codes)


def _occupied(name: str, labels: Sequence[str], codes: Ints, notes: Sequence[str] = ()) -> Grouping:
    """Keep the groups that have rows. A code of -1 is the missing group, which comes last."""
    codes = np.where(codes < 0, len(labels), codes)
    occupied = np.bincount(codes, minlength=len(labels) + 1) > 0
    _require_few(occupied.sum(), occupied.sum(), name)
    kept = tuple(label for label, used in zip([*labels, MISSING], occupied, strict=True) if used)
    renumbered = np.cumsum(occupied) - 1
    return Grouping(name, kept, renumbered[codes], notes=tuple(notes))


def _require_few(fewest_groups: int, value_count: int, name: str) -> None:
    """Refuse a column whose values make more than `MAX_GROUPS` groups."""
    if fewest_groups > MAX_GROUPS:
        raise refusal_at(
            ("groups",),
            f"'{name}' has {value_count:,} different values, and the limit is {MAX_GROUPS} "
            "groups. Merge them into fewer, or choose another column.",
            inside=[name],
        )


def named_reference(labels: Sequence[str], settings: GroupingSettings) -> int | None:
    """The index of the group that is named as the reference, if one is."""
    if settings.reference is None:
        return None
    eligible = Vocabulary([label for label in labels if label != MISSING])
    return eligible.require(
        settings.reference, ("groups", settings.title, "reference"), "the groups that can be one"
    )
