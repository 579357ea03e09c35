"""What every audit keeps of its rows, for the next one to be compared with."""

from evenhand.analyses.context import AuditContext
from evenhand.analyses.since.histograms import histogram_of, sampled_rows
from evenhand.analyses.since.results import Snapshot
from evenhand.analyses.since.sketches import decided_hashes, digest, partial_sketches_of, sketch_of


def take_snapshot(context: AuditContext) -> Snapshot:
    sample = sampled_rows(context)
    sketch = sketch_of(context)
    decided = None if sketch is None else decided_hashes(context, sketch.columns)
    return Snapshot(
        groups=tuple(sample.groups),
        histograms=tuple(histogram_of(column, sample) for column in sample.columns),
        sketch=sketch,
        partial_sketches=partial_sketches_of(context),
        decided_digest=None if decided is None else digest(decided),
    )
