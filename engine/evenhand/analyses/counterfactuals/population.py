"""What the genetic search remembers about each goal, and which candidates it keeps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner, kernel, mix
from evenhand.search.space import Rows, Space, distance, is_same

# Near misses are kept in tiers by how far they get towards the goal; the last tier reaches it.
# The one before it holds the closest misses, whatever they cost, to climb narrow peaks from.
TIERS = 7
SLOTS = 5
MAX_GENES = 48
HINTS = 64
_SEEN = 2**14


class Population(NamedTuple):
    """Arrays with an entry for each goal, but for the hints."""

    best: Floats
    best_cost: Floats
    # Generations since the best row last became noticeably nearer.
    stale: Ints
    start_margin: Floats
    members: Floats
    # Lower is better; infinite marks an empty slot.
    rank: Floats
    niche: NDArray[np.uint64]
    # The one-feature changes that help most for their cost.
    gene_feature: Ints
    gene_value: Floats
    gene_worth: Floats
    seen: NDArray[np.uint64]
    # By feature, values from other goals' best rows. A model's steps are the same for all rows.
    hints: Floats
    hint_count: Ints


def new_population(rows: Rows, start_margin: Floats) -> Population:
    goals, features = rows.origin.shape
    return Population(
        best=rows.origin.copy(),
        best_cost=np.full(goals, np.inf),
        stale=np.zeros(goals, dtype=np.int64),
        start_margin=np.minimum(start_margin, -1e-12),
        members=np.zeros((goals, TIERS * SLOTS, features)),
        rank=np.full((goals, TIERS * SLOTS), np.inf),
        niche=np.zeros((goals, TIERS * SLOTS), dtype=np.uint64),
        gene_feature=np.zeros((goals, MAX_GENES), dtype=np.int64),
        gene_value=np.zeros((goals, MAX_GENES)),
        gene_worth=np.zeros((goals, MAX_GENES)),
        seen=np.zeros((goals, _SEEN), dtype=np.uint64),
        hints=np.zeros((features, HINTS)),
        hint_count=np.zeros(features, dtype=np.int64),
    )


@inner
def is_new(seen: NDArray[np.uint64], row: Floats) -> bool:
    """Whether the model has yet to be asked about this row; from now on it has been."""
    code = np.uint64(1)
    for value in row:
        word = np.float64(value).view(np.uint64)
        code = mix(code, word ^ (word >> np.uint64(32)))
    for probe in range(8):
        place = (code + np.uint64(probe)) % np.uint64(len(seen))
        if seen[place] == code:
            return False
        if seen[place] == 0:
            seen[place] = code
            break
    return True


@kernel
def absorb(
    space: Space,
    rows: Rows,
    population: Population,
    children: Floats,
    owners: Ints,
    margin: Floats,
    reached: Bools,
) -> None:
    for place in range(len(owners)):
        goal, child = owners[place], children[place]
        origin = rows.origin[goal]
        cost = distance(space, origin, child)
        progress = 1.0 if reached[place] else 1 - margin[place] / population.start_margin[goal]
        if reached[place]:
            tier, rank = TIERS - 1, cost
        elif progress > 1e-9:
            progress = min(progress, 0.999)
            tier = 1 + int(progress**1.5 * (TIERS - 3))
            # Until the goal is reached once, getting nearer to it matters more than the cost.
            rank = cost / progress if population.best_cost[goal] < math.inf else 1e9 - progress
        else:
            tier, rank = 0, -float(place % 97) - population.stale[goal]

        niche, changes, last = np.uint64(1), 0, 0
        for feature in range(len(origin)):
            if not is_same(origin[feature], child[feature]):
                changes, last = changes + 1, feature
                is_up = 1.0 if child[feature] > origin[feature] else 0.0
                side = child[feature] if space.is_category[feature] else is_up
                niche = mix(niche, np.uint64(feature * 65536 + int(side)))
        _keep(population, goal, tier, child, rank, niche)
        if 0 < tier < TIERS - 1:
            _keep(population, goal, TIERS - 2, child, (1.001 - progress) * cost**2, niche)
        if changes == 1 and progress > 1e-9:
            _keep_gene(population, goal, last, child[last], progress / cost)
        if reached[place] and cost < population.best_cost[goal]:
            if cost < 0.998 * population.best_cost[goal]:
                population.stale[goal] = 0
            population.best_cost[goal] = cost
            for feature in range(len(origin)):
                population.best[goal, feature] = child[feature]


@inner
def _keep(
    population: Population, goal: int, tier: int, child: Floats, rank: float, niche: np.uint64
) -> None:
    """A child competes with its own kind of change if the tier has one, else with the worst."""
    rival = tier * SLOTS
    for slot in range(tier * SLOTS, (tier + 1) * SLOTS):
        if population.niche[goal, slot] == niche:
            rival = slot
            break
        if population.rank[goal, slot] > population.rank[goal, rival]:
            rival = slot
    if rank < population.rank[goal, rival]:
        population.rank[goal, rival] = rank
        population.niche[goal, rival] = niche
        for feature in range(len(child)):
            population.members[goal, rival, feature] = child[feature]


@inner
def _keep_gene(population: Population, goal: int, feature: int, value: float, worth: float) -> None:
    """No feature may fill more than a few places, or one number's values would take them all."""
    worst, worst_alike, alike = 0, -1, 0
    worths = population.gene_worth[goal]
    for place in range(MAX_GENES):
        if worths[place] < worths[worst]:
            worst = place
        if worths[place] > 0 and population.gene_feature[goal, place] == feature:
            alike += 1
            if worst_alike < 0 or worths[place] < worths[worst_alike]:
                worst_alike = place
    rival = worst_alike if alike >= 5 else worst
    if worth > worths[rival]:
        worths[rival] = worth
        population.gene_feature[goal, rival] = feature
        population.gene_value[goal, rival] = value


@kernel
def share_hints(space: Space, rows: Rows, population: Population) -> None:
    population.hint_count[:] = 0
    for goal in range(len(population.best)):
        for feature in range(len(space.scale)):
            value = population.best[goal, feature]
            if not is_same(rows.origin[goal, feature], value):
                count = population.hint_count[feature]
                is_known = False
                for place in range(min(count, HINTS)):
                    is_known = is_known or population.hints[feature, place] == value
                if not is_known:
                    population.hints[feature, count % HINTS] = value
                    population.hint_count[feature] += 1
