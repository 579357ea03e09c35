"""Give an excluded attribute its other values, and count what changes."""

from collections.abc import Sequence

import numpy as np

from evenhand.data.schema import Feature
from evenhand.models.decisions import decide
from evenhand.proxy.results import Invariance
from evenhand.records import Floats, Ints
from evenhand.subject import Subject

# A number with more distinct values than this is tried at this many, spread over its range.
MAX_VALUES = 100


def check_invariance(subject: Subject, attribute: str, rows: Ints) -> Invariance:
    assert subject.model is not None
    place = subject.place_of(attribute)
    if place is None:
        return Invariance(
            attribute=attribute,
            is_input=False,
            rows=len(rows),
            bands_changed=0 if subject.definition.score_bands else None,
        )

    feature, frame = subject.schema.features[place], subject.frame.iloc[rows]
    frame = frame.reset_index(drop=True)
    edges = [
        e for group in subject.definition.groups if group.column == attribute for e in group.bands
    ]
    values = other_values(feature, subject.matrix[:, place], edges)
    before = decide(subject.model, subject.rule, frame)
    bands = subject.definition.score_bands
    scores, decisions, banded = np.zeros((3, len(rows)), dtype=bool)
    for value in values:
        changed = frame.assign(**feature.decode(np.full(len(rows), value)))
        after = decide(subject.model, subject.rule, changed)
        if before.score is not None and after.score is not None:
            # The tolerance is for sums that a library adds in another order on another call.
            scores |= ~np.isclose(before.score, after.score, rtol=1e-9, atol=1e-12).all(axis=1)
        if bands and before.merit is not None and after.merit is not None:
            banded |= np.digitize(before.merit, bands) != np.digitize(after.merit, bands)
        if before.outcome is not None:
            decisions |= before.outcome != after.outcome
    return Invariance(
        attribute=attribute,
        is_input=True,
        rows=len(rows),
        values_tried=len(values),
        bands_changed=int(banded.sum()) if bands and before.merit is not None else None,
        scores_changed=None if before.score is None else int(scores.sum()),
        decisions_changed=None if before.outcome is None else int(decisions.sum()),
    )


def other_values(feature: Feature, column: Floats, edges: Sequence[float]) -> Floats:
    if feature.is_category:
        return np.arange(len(feature.categories), dtype=float)
    values = np.unique(column[~np.isnan(column)])
    if len(values) <= MAX_VALUES:
        return values
    spread = np.linspace(0, len(values) - 1, MAX_VALUES).astype(int)
    beside_edges = np.searchsorted(values, edges).clip(1, len(values) - 1)
    return np.asarray(values[np.unique([*spread, *beside_edges, *(beside_edges - 1)])])
