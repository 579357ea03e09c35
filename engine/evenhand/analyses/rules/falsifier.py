"""Looking for a counterexample in a model that cannot be reasoned about."""

import contextlib
from collections.abc import Sequence
from itertools import islice

import numpy as np

from evenhand.analyses.rules.bound_rules import BoundRule
from evenhand.analyses.rules.budget import OutOfTimeError, SearchBudget
from evenhand.analyses.rules.logic import holds
from evenhand.analyses.rules.regions import (
    Box,
    Pieces,
    Region,
    cut_up,
    regions_where,
    whole_domain,
)
from evenhand.analyses.rules.solver import Solver
from evenhand.records import Bools, Floats

GENERATIONS = 25
# The rows in each generation, and how many of the best so far they are bred from.
BROOD = 2000
PARENTS = 100
_MAX_REGIONS = 40
_MIN_ROWS_A_REGION = 200
# How many of a generation's apparent counterexamples are put to the model one by one.
_MAX_CONFIRMATIONS = 20


def falsify(
    bound: BoundRule, budget: SearchBudget, rng: np.random.Generator
) -> tuple[Floats | None, int]:
    """A counterexample if one is found, and the number of rows tried.

    It starts where the formula is false, and breeds from the rows that come nearest to the outcome.
    """
    pieces = cut_up(bound.axes, None, bound.logic)
    tries = 0
    parents = np.empty((0, len(pieces)))
    parents_nearness = np.empty(0)
    with contextlib.suppress(OutOfTimeError):
        brood = _first_brood(bound, pieces, budget, rng)
        for _ in range(GENERATIONS):
            budget.check_time()
            brood = brood[holds(bound.logic, brood)]
            if len(brood):
                is_broken, nearness = bound.nearness(brood)
                tries += len(brood)
                for row in brood[is_broken][:_MAX_CONFIRMATIONS]:
                    if budget.confirm(row):
                        return row, tries
                parents, parents_nearness = _nearest(
                    np.vstack([brood, parents]), np.r_[nearness, parents_nearness], rng
                )
            if not len(parents):
                break
            brood = _breed(parents, pieces, rng)
    return None, tries


def _nearest(rows: Floats, nearness: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The rows that come nearest to breaking the rule, and how near. Ties fall at random."""
    tie_breaks = rng.random(len(nearness))
    best = np.lexsort([tie_breaks, -nearness])[:PARENTS]
    return rows[best], nearness[best]


def _breed(parents: Floats, pieces: Sequence[Pieces], rng: np.random.Generator) -> Floats:
    """Copies of the parents, each with about two of its values drawn afresh."""
    copies = parents[rng.integers(len(parents), size=BROOD)]
    fresh = _random_rows(pieces, whole_domain(pieces).box, BROOD, rng)
    draws = rng.random(copies.shape)
    mutation_rates = rng.uniform(0, 3 / len(pieces), (BROOD, 1)) + 0.5 / len(pieces)
    return np.where(draws < mutation_rates, fresh, copies)


def _first_brood(
    bound: BoundRule, pieces: Sequence[Pieces], budget: SearchBudget, rng: np.random.Generator
) -> Floats:
    """Rows from each region where the rule could break: random, or moved there from the data."""

    def is_open(region: Region) -> bool:
        budget.check_time()
        return True

    all_regions = regions_where(bound.logic, pieces, whole_domain(pieces), is_open)
    regions = list(islice(all_regions, _MAX_REGIONS))
    matrix = bound.context.matrix
    batches = [np.empty((0, len(pieces)))]
    for region in regions:
        count = max(2 * BROOD // len(regions), _MIN_ROWS_A_REGION)
        rows = _random_rows(pieces, region.box, count, rng)
        if bound.context.has_data:
            sample = matrix[rng.integers(len(matrix), size=count // 2)]
            for index, column in enumerate(sample.T):
                rows[: len(sample), index] = pieces[index].nearest(region.box[index], column)
        # Few rows meet a relation by chance, so every fifth takes the solver's values.
        solved = Solver(pieces, region, budget).find_row() if region.relations else None
        if solved is not None:
            related = sorted(region.related_indices)
            rows[::5, related] = solved[related]
        batches.append(rows)
    return np.vstack(batches)


def _random_rows(
    pieces: Sequence[Pieces], box: Box, count: int, rng: np.random.Generator
) -> Floats:
    columns = [
        _random_values(feature_pieces, live, count, rng)
        for feature_pieces, live in zip(pieces, box, strict=True)
    ]
    return np.column_stack(columns)


def _random_values(pieces: Pieces, live: Bools, count: int, rng: np.random.Generator) -> Floats:
    """Values from the live pieces. Their ends are drawn often, since rules tend to break there."""
    chosen = rng.choice(np.flatnonzero(live), count)
    piece_lows = pieces.lows[chosen]
    piece_highs = pieces.highs[chosen]
    # On an unbounded axis, each draw keeps as near to zero as a reach of random size.
    reach = 10 ** rng.uniform(0, 7, count) if pieces.axis.is_unbounded else np.inf
    lows = piece_lows.clip(-reach, reach).clip(piece_lows, piece_highs)
    highs = piece_highs.clip(-reach, reach).clip(piece_lows, piece_highs)
    shares = rng.uniform(-0.2, 1.2, count).clip(0, 1)
    values = pieces.axis.round_up(lows * (1 - shares) + highs * shares)
    return np.asarray(values.clip(lows, highs))
