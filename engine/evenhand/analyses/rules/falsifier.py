"""Looking for a counterexample in a model that cannot be reasoned about."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from evenhand.analyses.rules.bound_rules import Claim
from evenhand.analyses.rules.budget import OutOfTimeError, SearchBudget
from evenhand.analyses.rules.logic import holds
from evenhand.analyses.rules.regions import Box, Pieces, Region, cut_up, regions_where, whole
from evenhand.analyses.rules.solver import Solver
from evenhand.records import Floats

GENERATIONS, BROOD, PARENTS = 25, 2000, 100
_MAX_REGIONS = 40


def falsify(
    claim: Claim, hunt: SearchBudget, rng: np.random.Generator
) -> tuple[Floats | None, int]:
    """A counterexample if one is found, and the number of rows tried.

    It starts where the formula is false, and breeds from the rows that come nearest to the outcome.
    """
    pieces, tries = cut_up(claim.axes, None, claim.logic), 0
    parents, margins = np.empty((0, len(pieces))), np.empty(0)
    with contextlib.suppress(OutOfTimeError):
        brood = np.vstack([parents, *_first_rows(claim, pieces, hunt, rng)])
        for _ in range(GENERATIONS):
            hunt.seconds_left()
            brood = brood[holds(claim.logic, brood)]
            if len(brood):
                is_broken, nearness = claim.nearness(brood)
                tries += len(brood)
                for row in brood[is_broken][:20]:
                    if hunt.confirm(row):
                        return row, tries
                parents, margins = np.vstack([brood, parents]), np.r_[nearness, margins]
                best = np.lexsort([rng.random(len(margins)), -margins])[:PARENTS]
                parents, margins = parents[best], margins[best]
            if not len(parents):
                break
            brood = parents[rng.integers(len(parents), size=BROOD)]
            fresh = _random_rows(pieces, whole(pieces).box, BROOD, rng)
            brood = np.where(
                rng.random(brood.shape)
                < rng.uniform(0, 3 / len(pieces), (BROOD, 1)) + 0.5 / len(pieces),
                fresh,
                brood,
            )
    return None, tries


def _first_rows(
    claim: Claim, pieces: Sequence[Pieces], hunt: SearchBudget, rng: np.random.Generator
) -> Iterator[Floats]:
    """For each region: rows of the data moved into it, random rows, and one from the solver."""

    def is_open(region: Region) -> bool:
        return hunt.seconds_left() > 0

    regions = list(islice(regions_where(claim.logic, pieces, whole(pieces), is_open), _MAX_REGIONS))
    for region in regions:
        count = max(2 * BROOD // len(regions), 200)
        rows = _random_rows(pieces, region.box, count, rng)
        if claim.setting.has_data:
            data = claim.setting.matrix[rng.integers(len(claim.setting.matrix), size=count // 2)]
            for place, column in enumerate(data.T):
                rows[: len(data), place] = pieces[place].nearest(region.box[place], column)
        if region.relations and (solved := Solver(pieces, region, hunt).row()) is not None:
            related = sorted(region.related)
            rows[::5, related] = solved[related]
        yield rows


def _random_rows(
    pieces: Sequence[Pieces], box: Box, count: int, rng: np.random.Generator
) -> Floats:
    """The ends of pieces are drawn often, since a rule tends to break at one."""
    columns = []
    for one, live in zip(pieces, box, strict=True):
        chosen = rng.choice(np.flatnonzero(live), count)
        reach = 10 ** rng.uniform(0, 7, count) if one.axis.is_unbounded else np.inf
        lows, highs = (
            ends[chosen].clip(-reach, reach).clip(one.lows[chosen], one.highs[chosen])
            for ends in (one.lows, one.highs)
        )
        shares = rng.uniform(-0.2, 1.2, count).clip(0, 1)
        columns.append(one.axis.at_least(lows * (1 - shares) + highs * shares).clip(lows, highs))
    return np.column_stack(columns)
