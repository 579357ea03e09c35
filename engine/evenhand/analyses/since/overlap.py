"""Noticing that two audits share rows, from the sketches that the earlier one kept."""

import math
from collections.abc import Sequence

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.since.results import Overlap, RowSketch, Snapshot
from evenhand.analyses.since.sketches import Hashes, decided_hashes, digest, minima, row_hasher
from evenhand.result import Audit, definition_of
from evenhand.storage.files import SourceFile

# What an overlap must reach to be reported: a share of the rows, and standard errors.
_LEAST_SHARE = 0.2
_LEAST_ERRORS = 4
_CHANCE = 1 / 4
# How far the agreement may fall short of that of one file inside the other, in standard errors.
_CONTAINED_ERRORS = 2


def overlap_with(earlier: Audit, context: AuditContext) -> Overlap:
    """Say whether today's rows were in the earlier audit."""
    rows = earlier.scope.rows
    if len(context.subject.frame) == rows and _is_same_selection(earlier, context):
        return Overlap(kind="same")
    snapshot = earlier.snapshot or Snapshot()
    overlap = _overlap_by(snapshot.sketch, rows, context)
    if overlap.kind == "same":
        return overlap
    if overlap.is_contained and _is_intact(snapshot, rows, context):
        return overlap.model_copy(update={"rows": rows, "is_intact": True})
    if overlap.kind == "some":
        return overlap
    # Such a match shows no identity, since ids can start afresh in each file.
    partial = [_overlap_by(sketch, rows, context) for sketch in snapshot.partial_sketches]
    matched = [rows if one.kind == "same" else one.rows or 0 for one in partial]
    if any(matched):
        return overlap.model_copy(update={"rows": max(matched), "is_partly_matched": True})
    return overlap


def _overlap_by(sketch: RowSketch | None, earlier_rows: int, context: AuditContext) -> Overlap:
    """The overlap in one sketch's columns."""
    frame = context.subject.frame
    if sketch is None or not set(sketch.columns) <= set(frame.columns):
        return Overlap(kind="unknown")
    hashes = row_hasher(context).hashes(sketch.columns)
    if len(frame) == earlier_rows and digest(hashes) == sketch.digest:
        return Overlap(kind="same")
    if _has_run(hashes, earlier_rows, sketch.digest):
        return Overlap(kind="some", rows=earlier_rows, is_contained=True)

    buckets = len(sketch.minima)
    pairs = zip(minima(hashes, buckets), sketch.minima, strict=True)
    agreement = sum(ours == theirs for ours, theirs in pairs) / buckets
    jaccard = (agreement - _CHANCE) / (1 - _CHANCE)
    if agreement < _CHANCE + _LEAST_ERRORS * math.sqrt(_CHANCE * (1 - _CHANCE) / buckets):
        return Overlap(kind="none")
    smaller = min(len(frame), earlier_rows)
    shared = min(jaccard / (1 + jaccard) * (len(frame) + earlier_rows), smaller)
    if shared < _LEAST_SHARE * smaller:
        return Overlap(kind="none")
    if_contained = _CHANCE + (1 - _CHANCE) * smaller / max(len(frame), earlier_rows)
    error = math.sqrt(if_contained * (1 - if_contained) / buckets)
    is_contained = agreement >= if_contained - _CONTAINED_ERRORS * error
    return Overlap(kind="some", rows=round(shared), is_contained=is_contained)


def _is_intact(snapshot: Snapshot, earlier_rows: int, context: AuditContext) -> bool:
    """Whether all the earlier rows stand together, in the file or by id, decided as they were."""
    if snapshot.sketch is None or snapshot.decided_digest is None:
        return False
    hashes = decided_hashes(context, snapshot.sketch.columns)
    if hashes is None:
        return False
    orders = [hashes]
    if context.definition.id:
        ranks, _ = context.subject.frame[context.definition.id].factorize(sort=True)
        orders.append(hashes[np.argsort(ranks)])
    return any(_has_run(order, earlier_rows, snapshot.decided_digest) for order in orders)


def _has_run(hashes: Hashes, length: int, wanted: str) -> bool:
    """Whether so many neighbouring rows, short of all, have this digest."""
    if not 0 < length < len(hashes):
        return False
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
    return bool((totals[length:] - totals[:-length] == np.uint64(int(wanted, 16))).any())


def digest_of(files: Sequence[SourceFile], role: str) -> str | None:
    """The hash of the file with this role. None for an object in memory, or a hosted model."""
    found = next((file.sha256 for file in files if file.role == role), "")
    return found if found.isalnum() else None


def _is_same_selection(earlier: Audit, context: AuditContext) -> bool:
    """Whether both audits took the same rows of the same file."""
    found = digest_of(context.inputs.files, "data")
    before = definition_of(earlier)
    now = context.definition
    is_same_file = found is not None and found == digest_of(earlier.scope.files, "data")
    return is_same_file and before.where == now.where and before.read == now.read
