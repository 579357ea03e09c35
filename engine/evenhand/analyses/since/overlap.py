"""Noticing that two audits share rows, by a sketch that keeps two bits for every ten or more.

This is MinHash with one permutation, cut to its lowest bits.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.analyses.context import AuditContext
from evenhand.analyses.since.results import Overlap, RowSketch
from evenhand.result import Audit, definition_of
from evenhand.storage.files import SourceFile
from evenhand.text.wording import spell

Hashes = NDArray[np.uint64]

_MOST_COLUMNS = 16
_MOST_BUCKETS = 1024
_LEAST_BUCKETS = 10
_ROWS_IN_BUCKET = 10
# With more repeats, different people would often have equal rows.
_LEAST_DISTINCT = 0.95
# What an overlap must reach to be reported: a share of the rows, and standard errors.
_LEAST_SHARE = 0.2
_LEAST_ERRORS = 4
_CHANCE = 1 / 4
# How far the agreement may fall short of that of one file inside the other, in standard errors.
_CONTAINED_ERRORS = 2
_MULTIPLIER = np.uint64(1_000_003)


def sketch_of(context: AuditContext) -> RowSketch | None:
    """Sketch the rows, unless they are too few or too much alike."""
    frame = context.subject.frame
    buckets = min(len(frame) // _ROWS_IN_BUCKET, _MOST_BUCKETS)
    columns = _identifying_columns(context)
    if buckets < _LEAST_BUCKETS or not columns:
        return None
    hashes = _row_hashes(frame, columns)
    if len(pd.unique(hashes)) < _LEAST_DISTINCT * len(frame):
        return None
    return RowSketch(columns=columns, digest=_digest(hashes), minima=_minima(hashes, buckets))


def overlap_with(earlier: Audit, context: AuditContext) -> Overlap:
    """Say whether today's rows were in the earlier audit."""
    frame = context.subject.frame
    is_as_long = len(frame) == earlier.scope.rows
    if is_as_long and _is_same_selection(earlier, context):
        return Overlap(kind="same")
    sketch = earlier.snapshot.sketch if earlier.snapshot else None
    if sketch is None or not set(sketch.columns) <= set(frame.columns):
        return Overlap(kind="unknown")
    hashes = _row_hashes(frame, sketch.columns)
    if is_as_long and _digest(hashes) == sketch.digest:
        return Overlap(kind="same")
    if _has_run(hashes, earlier.scope.rows, sketch.digest):
        return Overlap(kind="some", rows=earlier.scope.rows, is_contained=True)

    buckets = len(sketch.minima)
    pairs = zip(_minima(hashes, buckets), sketch.minima, strict=True)
    agreement = sum(ours == theirs for ours, theirs in pairs) / buckets
    jaccard = (agreement - _CHANCE) / (1 - _CHANCE)
    if agreement < _CHANCE + _LEAST_ERRORS * math.sqrt(_CHANCE * (1 - _CHANCE) / buckets):
        return Overlap(kind="none")
    smaller = min(len(frame), earlier.scope.rows)
    shared = min(jaccard / (1 + jaccard) * (len(frame) + earlier.scope.rows), smaller)
    if shared < _LEAST_SHARE * smaller:
        return Overlap(kind="none")
    if_contained = _CHANCE + (1 - _CHANCE) * smaller / max(len(frame), earlier.scope.rows)
    error = math.sqrt(if_contained * (1 - if_contained) / buckets)
    is_contained = agreement >= if_contained - _CONTAINED_ERRORS * error
    return Overlap(kind="some", rows=round(shared), is_contained=is_contained)


def digest_of(files: Sequence[SourceFile], role: str) -> str | None:
    """The hash of the file with this role. None for an object in memory, or a hosted model."""
    digest = next((file.sha256 for file in files if file.role == role), "")
    return digest if digest.isalnum() else None


def _is_same_selection(earlier: Audit, context: AuditContext) -> bool:
    """Whether both audits took the same rows of the same file."""
    digest = digest_of(context.inputs.files, "data")
    before = definition_of(earlier)
    now = context.definition
    is_same_file = digest is not None and digest == digest_of(earlier.scope.files, "data")
    return is_same_file and before.where == now.where and before.read == now.read


def _identifying_columns(context: AuditContext) -> tuple[str, ...]:
    """Columns that describe a person, and stay as they are when the person is scored again."""
    definition = context.definition
    frame = context.subject.frame
    names = [name for feature in context.subject.schema.features for name in feature.dtypes]
    if not names:
        outputs = (definition.decision, definition.score, definition.label, definition.weight)
        names = [name for name in frame.columns if name not in outputs]
    names += [name for name in definition.protected if name in frame]
    # Numbers tell more rows apart, and are quicker to hash.
    ranked = sorted(set(names), key=lambda name: (frame[name].dtype.kind not in "iuf", name))
    first = [definition.id] if definition.id else []
    return tuple(sorted({*first, *ranked[:_MOST_COLUMNS]}))


def _row_hashes(frame: pd.DataFrame, columns: Sequence[str]) -> Hashes:
    hashes = np.zeros(len(frame), dtype=np.uint64)
    for name in columns:
        hashes = hashes * _MULTIPLIER + _cell_hashes(frame[name])
    return np.asarray(pd.util.hash_array(hashes))


def _cell_hashes(column: "pd.Series[Any]") -> Hashes:
    """Hash each value, whatever type the file gave it."""
    if column.dtype.kind in "iuf":
        # Single precision, since a text file may not give back a number's last digits.
        with np.errstate(over="ignore"):
            numbers = column.to_numpy(float, na_value=np.nan).astype(np.float32)
        return np.asarray(pd.util.hash_array(np.nan_to_num(numbers, nan=np.inf)))
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        # A cell may hold a list, which has no hash.
        column = column.map(spell, na_action="ignore")
    codes, values = pd.factorize(column)
    # A missing value has the code -1, which picks the last entry.
    spelt = values.tolist() if values.inferred_type == "string" else map(spell, values.tolist())
    texts = np.array([*spelt, ""], dtype=object)
    return np.asarray(pd.util.hash_array(texts, categorize=False)[codes])


def _digest(hashes: Hashes) -> str:
    return f"{int(hashes.sum()):016x}"


def _has_run(hashes: Hashes, length: int, digest: str) -> bool:
    """Whether so many neighbouring rows, short of all, have this digest."""
    if not 0 < length < len(hashes):
        return False
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
    return bool((totals[length:] - totals[:-length] == np.uint64(int(digest, 16))).any())


def _minima(hashes: Hashes, buckets: int) -> str:
    lowest = np.full(buckets, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(lowest, (hashes >> np.uint64(2)) % np.uint64(buckets), hashes)
    return "".join(map(str, (lowest % np.uint64(4)).tolist()))
