"""What the genetic search remembers about each goal, and which candidates it keeps."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner, kernel, mix
from evenhand.search.space import Rows, Space, distance, is_same

# Candidates are kept in tiers by how far they get towards the goal, with a few slots in each.
TIERS = 7
SLOTS = 5
_NO_PROGRESS_TIER = 0
# The tiers from this one on divide the near misses among them.
_FIRST_PROGRESS_TIER = 1
_PROGRESS_TIERS = 4
# The closest misses are also kept here, to climb narrow peaks from.
# Typed, because numba would compile a function once more for a literal argument.
_CLOSEST_TIER: Any = np.int64(5)
_REACHED_TIER = 6

# A gene is a change to one feature that helps by itself.
MAX_GENES = 48
# Without this limit, one number's values would take the room of all other genes.
_MAX_GENES_PER_FEATURE = 5
MAX_HINTS = 64

# Progress runs from 0 at the original row to 1 at the goal. This little counts as none.
_NO_PROGRESS = 1e-9
# A new best row is noticeably nearer if it costs less than this share of the last one.
_NOTICEABLY_NEARER = 0.998

_SEEN_SIZE = 2**14
_SEEN_PROBES = 8


class Population(NamedTuple):
    """The state of the search. Each array has an entry for each goal, except for the hints."""

    best: Floats
    best_cost: Floats
    # Generations since the best row last became noticeably nearer.
    stale: Ints
    # The original row's margin, which is negative. A margin of 0 reaches the goal.
    start_margin: Floats
    # By slot, the candidates that are kept as parents.
    members: Floats
    # Lower is better; infinite marks an empty slot.
    rank: Floats
    # A hash of which features a member changes, and in which direction.
    niche: NDArray[np.uint64]
    gene_feature: Ints
    gene_value: Floats
    # A gene's progress for its cost; 0 marks an empty entry.
    gene_worth: Floats
    # A hash table of the rows that the model was asked about; 0 marks an empty entry.
    seen: NDArray[np.uint64]
    # By feature, values from other goals' best rows. A model's steps are the same for all rows.
    hints: Floats
    # May exceed MAX_HINTS, since later hints overwrite earlier ones.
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
        seen=np.zeros((goals, _SEEN_SIZE), dtype=np.uint64),
        hints=np.zeros((features, MAX_HINTS)),
        hint_count=np.zeros(features, dtype=np.int64),
    )


@inner
def copy_row(source: Floats, target: Floats) -> None:
    """Copy in a loop, since assigning to a slice may allocate and is slow to compile."""
    for feature in range(len(source)):
        target[feature] = source[feature]


@inner
def add_if_new(seen: NDArray[np.uint64], row: Floats) -> bool:
    """Add the row to the hash table, if there is room, and return whether it was new."""
    code = np.uint64(1)
    for value in row:
        bits = np.float64(value).view(np.uint64)
        code = mix(code, bits ^ (bits >> np.uint64(32)))
    for probe in range(_SEEN_PROBES):
        index = (code + np.uint64(probe)) % np.uint64(len(seen))
        if seen[index] == code:
            return False
        if seen[index] == 0:
            seen[index] = code
            break
    return True


@kernel
def select_survivors(
    space: Space,
    rows: Rows,
    population: Population,
    children: Floats,
    owners: Ints,
    margin: Floats,
    reached: Bools,
) -> None:
    """Let each child compete to be a member, a gene and the best row of its owner, a goal."""
    for index in range(len(owners)):
        goal = owners[index]
        child = children[index]
        cost = distance(space, rows.origin[goal], child)
        niche, changes, last_changed = _classify(space, rows.origin[goal], child)
        progress = 1 - margin[index] / population.start_margin[goal]

        if reached[index]:
            progress = 1.0
            tier = _REACHED_TIER
            rank = cost
        elif progress > _NO_PROGRESS:
            progress = min(progress, 0.999)
            tier = _FIRST_PROGRESS_TIER + int(progress**1.5 * _PROGRESS_TIERS)
            # Until the goal is reached once, getting nearer to it matters more than the cost.
            rank = cost / progress if population.best_cost[goal] < math.inf else 1e9 - progress
        else:
            tier = _NO_PROGRESS_TIER
            # Nothing tells these apart, so the rank is arbitrary and favours later generations.
            rank = -float(index % 97) - population.stale[goal]

        _keep_member(population, goal, tier, child, rank, niche)
        if _NO_PROGRESS_TIER < tier < _REACHED_TIER:
            closeness = (1.001 - progress) * cost**2
            _keep_member(population, goal, _CLOSEST_TIER, child, closeness, niche)
        if changes == 1 and progress > _NO_PROGRESS:
            _keep_gene(population, goal, last_changed, child[last_changed], progress / cost)
        if reached[index] and cost < population.best_cost[goal]:
            if cost < _NOTICEABLY_NEARER * population.best_cost[goal]:
                population.stale[goal] = 0
            population.best_cost[goal] = cost
            copy_row(child, population.best[goal])


@inner
def _classify(space: Space, origin: Floats, child: Floats) -> tuple[np.uint64, int, int]:
    """The child's niche, how many features it changes, and the last of them."""
    niche = np.uint64(1)
    changes = 0
    last_changed = 0
    for feature in range(len(origin)):
        if is_same(origin[feature], child[feature]):
            continue
        changes += 1
        last_changed = feature
        if space.is_category[feature]:
            direction = int(child[feature])
        else:
            direction = 1 if child[feature] > origin[feature] else 0
        niche = mix(niche, np.uint64(feature * 2**16 + direction))
    return niche, changes, last_changed


@inner
def _keep_member(
    population: Population, goal: int, tier: int, child: Floats, rank: float, niche: np.uint64
) -> None:
    """Keep the child if it beats the tier's member of its niche or, lacking one, the worst."""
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
        copy_row(child, population.members[goal, rival])


@inner
def _keep_gene(population: Population, goal: int, feature: int, value: float, worth: float) -> None:
    """Keep the gene if it beats the worst one, or its feature's worst if that has enough."""
    worths = population.gene_worth[goal]
    worst = 0
    worst_of_feature = 0
    genes_of_feature = 0
    for gene in range(MAX_GENES):
        if worths[gene] < worths[worst]:
            worst = gene
        if worths[gene] > 0 and population.gene_feature[goal, gene] == feature:
            if genes_of_feature == 0 or worths[gene] < worths[worst_of_feature]:
                worst_of_feature = gene
            genes_of_feature += 1
    rival = worst_of_feature if genes_of_feature >= _MAX_GENES_PER_FEATURE else worst
    if worth > worths[rival]:
        worths[rival] = worth
        population.gene_feature[goal, rival] = feature
        population.gene_value[goal, rival] = value


@kernel
def share_hints(space: Space, rows: Rows, population: Population) -> None:
    """Replace the hints by the distinct values that the goals' best rows have moved to."""
    population.hint_count[:] = 0
    for goal in range(len(population.best)):
        for feature in range(len(space.scale)):
            value = population.best[goal, feature]
            if not is_same(rows.origin[goal, feature], value):
                _add_hint(population, feature, value)


@inner
def _add_hint(population: Population, feature: int, value: float) -> None:
    count = population.hint_count[feature]
    for hint in range(min(count, MAX_HINTS)):
        if population.hints[feature, hint] == value:
            return
    population.hints[feature, count % MAX_HINTS] = value
    population.hint_count[feature] += 1
