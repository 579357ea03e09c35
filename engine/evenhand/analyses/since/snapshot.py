"""What every audit keeps of its rows, for the next one to be compared with."""

from evenhand.analyses.context import AuditContext
from evenhand.analyses.since.histograms import histogram_of, sampled_rows
from evenhand.analyses.since.overlap import sketch_of
from evenhand.analyses.since.results import Snapshot


def take_snapshot(context: AuditContext) -> Snapshot:
    sample = sampled_rows(context)
    return Snapshot(
        groups=tuple(sample.groups),
        histograms=tuple(histogram_of(column, sample) for column in sample.columns),
        sketch=sketch_of(context),
    )
