"""Partitions of the rows: by a column's values, by bands of a number, or by crossing others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.schema import guess_kind
from evenhand.data.values import Vocabulary, natural_order, normalise_text
from evenhand.errors import InputError, listing, suggestion
from evenhand.records import Bools, Ints
from evenhand.settings.people import MISSING, GroupingSettings
from evenhand.text.wording import spell

MAX_GROUPS = 200
# A column of numbers with more distinct values than this is a quantity, and needs bands.
MAX_UNBANDED = 20
CROSS_MARK = ", "


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: tuple[str, ...]
    # Each row's position in `labels`.
    codes: Ints
    reference: int | None = None
    notes: tuple[str, ...] = ()

    def members(self, label: str | None) -> Bools:
        return np.asarray(self.codes == self.labels.index(str(label)))


def build_groupings(frame: pd.DataFrame, settings: Sequence[GroupingSettings]) -> list[Grouping]:
    simple = {
        chosen.title: partition(frame[chosen.column], chosen.title, chosen.bands)
        for chosen in settings
        if chosen.column is not None
    }
    groupings = []
    for chosen in settings:
        grouping = simple.get(chosen.title) or _cross(chosen, simple)
        reference = _reference(grouping, chosen)
        groupings.append(
            Grouping(grouping.name, grouping.labels, grouping.codes, reference, grouping.notes)
        )
    return groupings


def needs_bands(column: "pd.Series[Any]") -> bool:
    return guess_kind(column) != "category" and column.nunique() > MAX_UNBANDED


def propose_bands(column: "pd.Series[Any]") -> tuple[float, ...]:
    """The usual bands for an age, and otherwise quartiles."""
    numbers = column.dropna().to_numpy(float)
    if "age" in normalise_text(column.name).replace("_", " ").split() and 40 < numbers.max() < 130:
        return (25.0, 40.0, 62.0)
    edges = np.quantile(numbers, [0.25, 0.5, 0.75], method="higher")
    rounded = sorted({float(f"{edge:.3g}") for edge in edges if edge > numbers.min()})
    return tuple(rounded) or (float(numbers[numbers > numbers.min()].min()),)


def partition(column: "pd.Series[Any]", name: str, bands: Sequence[float] = ()) -> Grouping:
    if bands:
        return _by_bands(column, name, bands)
    if needs_bands(column):
        proposal = ", ".join(map(spell, propose_bands(column)))
        raise InputError(
            f"groups: '{column.name}' holds {column.nunique():,} different numbers, too many to "
            f"be groups. Give it bands, such as 'bands: [{proposal}]'."
        )
    codes, values = pd.factorize(column)
    _require_few(len(values) // 4, len(values), name)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    spellings: dict[str, list[int]] = {}
    for place in np.argsort(-counts, kind="stable"):
        spellings.setdefault(normalise_text(values[place]), []).append(place)
    spellings.pop("", None)
    spellings.pop(MISSING, None)

    labels: list[str] = []
    notes, recoded = [], np.full(len(values) + 1, -1)
    for key in sorted(spellings, key=natural_order):
        recoded[spellings[key]] = len(labels)
        forms = [spell(values[place]) for place in spellings[key]]
        labels.append(forms[0].strip())
        if len(forms) > 1:
            notes.append(f"In '{name}', the spellings {listing(forms)} count as one group.")
    return _occupied(name, labels, recoded[codes], notes)


def _by_bands(column: "pd.Series[Any]", name: str, bands: Sequence[float]) -> Grouping:
    numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
    if (np.isnan(numbers) & column.notna().to_numpy()).any():
        raise InputError(f"groups: '{column.name}' holds text, so it cannot have bands.")
    labels = band_labels(bands, bool((np.nan_to_num(numbers) % 1 == 0).all()))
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
    for name in settings.cross:
        if name not in simple:
            raise InputError(
                f"groups: '{settings.title}' crosses '{name}', which is not a grouping by one "
                f"column. {suggestion(name, simple)}"
            )
    parts = [simple[name] for name in settings.cross]
    missing = np.any([np.asarray(part.labels)[part.codes] == MISSING for part in parts], axis=0)
    table = pd.DataFrame({place: part.codes for place, part in enumerate(parts)})[~missing]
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
    return Grouping(name, kept, (np.cumsum(occupied) - 1)[codes], notes=tuple(notes))


def _require_few(at_least: int, values: int, name: str) -> None:
    if at_least > MAX_GROUPS:
        raise InputError(
            f"groups: '{name}' has {values:,} different values, and the limit is {MAX_GROUPS} "
            "groups. Merge them into fewer, or choose another column."
        )


def _reference(grouping: Grouping, settings: GroupingSettings) -> int | None:
    if settings.reference is None:
        return None
    eligible = Vocabulary([label for label in grouping.labels if label != MISSING])
    return eligible.require(
        settings.reference, f"groups > {grouping.name} > reference", "the groups that can be one"
    )
