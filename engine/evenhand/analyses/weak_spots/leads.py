"""Choose segments on one half, confirm them on the other, and merge those that overlap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.analyses.weak_spots.beam import SearchTable, best_segment
from evenhand.analyses.weak_spots.binning import rows_in
from evenhand.analyses.weak_spots.questions import Halves, Question, Trial
from evenhand.analyses.weak_spots.results import MOST_SPOTS, Condition, Kind
from evenhand.records import Bools
from evenhand.stats.significance import SIGNIFICANCE, holm

# Two segments overlap if they share this much of the smaller.
_OVERLAP = 0.5
# Chance alone often gains less. A direction that does is not searched again.
_PROMISING_GAIN = 2.0


@dataclass(frozen=True)
class Lead:
    """A segment that the search put forward, and how it fared on the confirming rows."""

    question: Question
    direction: int
    conditions: tuple[Condition, ...]
    is_inside: Bools
    trial: Trial
    # The search's measure of its strength.
    gain: float

    @property
    def kind(self) -> Kind:
        return self.question.kinds[self.direction]


class Confirmed(NamedTuple):
    lead: Lead
    adjusted_p_value: float


def leads_of(
    question: Question, table: SearchTable, halves: Halves, frame: pd.DataFrame
) -> Iterator[Lead]:
    """Take the best segment, set its rows aside, and search again while that is promising."""
    everyone = np.ones(len(frame), dtype=bool)
    is_open = everyone
    directions = list(range(len(question.kinds)))
    for _ in range(MOST_SPOTS):
        if (question.is_counted & is_open)[halves.searching].sum() < 2 * halves.fewest:
            return
        found = {
            direction: candidate
            for direction in directions
            if (candidate := best_segment(table, question.objective(direction, is_open)))
        }
        if not found:
            return
        directions = [one for one in found if found[one].gain >= _PROMISING_GAIN]
        direction = max(found, key=lambda direction: found[direction].gain)
        gain, segment = found[direction]
        is_inside = rows_in(segment, table.features, frame)
        trial = question.trial(direction, is_inside, everyone)
        if not is_open.all():
            # It must hold without the earlier segments too, or it is only their echo.
            apart = question.trial(direction, is_inside, is_open)
            trial = trial._replace(p_value=max(trial.p_value, apart.p_value))
        conditions = tuple(table.features[term.feature].condition(term.bins) for term in segment)
        yield Lead(question, direction, conditions, is_inside, trial, gain)
        is_open = is_open & ~is_inside


def confirmed(leads: Sequence[Lead]) -> list[Confirmed]:
    """The leads that are large, and significant after Holm's adjustment over all of them."""
    adjusted = holm([lead.trial.p_value for lead in leads], len(leads))
    return [
        Confirmed(lead, p_value)
        for lead, p_value in zip(leads, adjusted, strict=True)
        if p_value < SIGNIFICANCE and lead.trial.is_large
    ]


def merged(spots: Sequence[Confirmed]) -> list[Confirmed]:
    """Order the spots by strength, and let the stronger stand for any that overlaps it."""
    kept: list[Confirmed] = []
    for spot in sorted(spots, key=lambda spot: -spot.lead.gain):
        if not any(_tell_one_story(spot.lead, other.lead) for other in kept):
            kept.append(spot)
    return kept


def _tell_one_story(first: Lead, second: Lead) -> bool:
    are_opposed = first.direction != second.direction and "wrong" not in (first.kind, second.kind)
    if first.question is not second.question or are_opposed:
        return False
    smaller = min(first.is_inside.sum(), second.is_inside.sum())
    return bool((first.is_inside & second.is_inside).sum() >= _OVERLAP * smaller)
