"""Sketches of rows that keep two bits for every ten rows or more, and give back none.

This is MinHash with one permutation, cut to its lowest bits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.since.results import RowSketch
from evenhand.records import Floats
from evenhand.text.wording import spell

Hashes = NDArray[np.uint64]

_MOST_COLUMNS = 16
_MOST_BUCKETS = 1024
_MOST_PARTIAL_BUCKETS = 512
_LEAST_BUCKETS = 10
_ROWS_IN_BUCKET = 10
# With more repeats, different people would often have equal rows.
_LEAST_DISTINCT = 0.95
# Each partial sketch leaves out one of this many parts of the columns.
_PARTS = 5
_MULTIPLIER = np.uint64(1_000_003)


@dataclass(frozen=True)
class RowHasher:
    frame: pd.DataFrame
    _by_column: dict[str, Hashes] = field(default_factory=dict)

    def hashes(self, columns: Sequence[str]) -> Hashes:
        """One hash for each row, of its values in these columns."""
        hashes = np.zeros(len(self.frame), dtype=np.uint64)
        for name in columns:
            if name not in self._by_column:
                self._by_column[name] = _cell_hashes(self.frame[name])
            hashes = hashes * _MULTIPLIER + self._by_column[name]
        return np.asarray(pd.util.hash_array(hashes))

    def sketch(self, columns: Sequence[str], most_buckets: int) -> RowSketch | None:
        """Sketch the rows, unless they are too few or too much alike."""
        buckets = min(len(self.frame) // _ROWS_IN_BUCKET, most_buckets)
        if buckets < _LEAST_BUCKETS or not columns:
            return None
        hashes = self.hashes(columns)
        if len(pd.unique(hashes)) < _LEAST_DISTINCT * len(self.frame):
            return None
        return RowSketch(
            columns=tuple(columns), digest=digest(hashes), minima=minima(hashes, buckets)
        )


@once_per_audit
def row_hasher(context: AuditContext) -> RowHasher:
    return RowHasher(context.subject.frame)


def sketch_of(context: AuditContext) -> RowSketch | None:
    return row_hasher(context).sketch(_identifying_columns(context), _MOST_BUCKETS)


def partial_sketches_of(context: AuditContext) -> tuple[RowSketch, ...]:
    """Sketch the id apart from the other columns, or else the columns less each part in turn."""
    columns = _identifying_columns(context)
    if id_column := context.definition.id:
        subsets = [[id_column], [name for name in columns if name != id_column]]
    else:
        parts = [columns[first::_PARTS] for first in range(_PARTS)]
        subsets = [[name for name in columns if name not in part] for part in parts if part]
    sketches = [row_hasher(context).sketch(subset, _MOST_PARTIAL_BUCKETS) for subset in subsets]
    return tuple(filter(None, sketches))


def decided_hashes(context: AuditContext, columns: Sequence[str]) -> Hashes | None:
    """Each row's hash with its groups and its decision. None where nothing counts as approval."""
    approved = context.decisions.approved
    if approved is None:
        return None
    protected = sorted(
        name for name in context.definition.protected if name in context.subject.frame
    )
    hashes = row_hasher(context).hashes([*columns, *protected])
    return np.asarray(pd.util.hash_array(hashes + approved.astype(np.uint64)))


def _identifying_columns(context: AuditContext) -> tuple[str, ...]:
    """Columns that describe a person, and stay as they are when the person is scored again."""
    definition = context.definition
    frame = context.subject.frame
    names = [name for feature in context.subject.schema.features for name in feature.dtypes]
    if not names:
        outputs = (definition.decision, definition.score, definition.label, definition.weight)
        names = [name for name in frame.columns if name not in outputs]
        names = [name for name in names if not _counts_rows(frame[name])]
    names += [name for name in definition.protected if name in frame]
    # Numbers tell more rows apart, and are quicker to hash.
    ranked = sorted(set(names), key=lambda name: (frame[name].dtype.kind not in "iuf", name))
    first = [definition.id] if definition.id else []
    return tuple(sorted({*first, *ranked[:_MOST_COLUMNS]}))


def _counts_rows(column: "pd.Series[Any]") -> bool:
    """Whether the column numbers the rows from 0 or 1, as each export may do afresh."""
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "iu":
        return False
    return bool(column.iloc[0] in (0, 1) and (np.diff(column) == 1).all())


def _cell_hashes(column: "pd.Series[Any]") -> Hashes:
    """Hash each value, whatever type the file gave it."""
    if column.dtype.kind in "iuf":
        return _number_hashes(column.to_numpy(float, na_value=np.nan))
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        # A cell may hold a list, which has no hash.
        column = column.map(spell, na_action="ignore")
    codes, values = pd.factorize(column)
    # A missing value has the code -1, which picks the last entry.
    spelt = values.tolist() if values.inferred_type == "string" else map(spell, values.tolist())
    texts = np.array([*spelt, ""], dtype=object)
    return np.asarray(pd.util.hash_array(texts, categorize=False)[codes])


def _number_hashes(numbers: Floats) -> Hashes:
    # Single precision, since a text file may not give back a number's last digits.
    with np.errstate(over="ignore"):
        rounded = numbers.astype(np.float32)
    hashes = np.asarray(pd.util.hash_array(np.nan_to_num(rounded, nan=np.inf)))
    # That would make neighbouring ids of eight digits or more equal.
    is_long_whole = (numbers == np.floor(numbers)) & (numbers != rounded)
    hashes[is_long_whole] = pd.util.hash_array(numbers[is_long_whole])
    return hashes


def digest(hashes: Hashes) -> str:
    return f"{int(hashes.sum()):016x}"


def minima(hashes: Hashes, buckets: int) -> str:
    lowest = np.full(buckets, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(lowest, (hashes >> np.uint64(2)) % np.uint64(buckets), hashes)
    return "".join(map(str, (lowest % np.uint64(4)).tolist()))
