"""Whose outcomes the data has, for the analyses that change a model or its cut-off."""

from typing import NamedTuple

import numpy as np

from evenhand.models.decisions import Decisions
from evenhand.records import Bools
from evenhand.stats.outcome_table import Side
from evenhand.subject.outcomes import only_side_known
from evenhand.subject.subject import Subject


class LabelledSide(NamedTuple):
    """The only side of a decision that has outcomes, and its rows."""

    side: Side
    rows: Bools


def labelled_side(subject: Subject, decisions: Decisions) -> LabelledSide | None:
    """The side that has nearly all the labels, by the record or by any decisions of the model."""
    candidates = [decisions, subject.decisions]
    if subject.record is not None:
        candidates.insert(0, subject.record.decisions)
    for candidate in candidates:
        side = only_side_known(candidate, subject.truth)
        if side is not None:
            is_approved = np.asarray(candidate.approved)
            return LabelledSide(side, is_approved if side == "approved" else ~is_approved)
    return None
