"""The ways in which the genetic search alters a child. Each keeps every feature's limits.

A `wish` is a value that a mutation would like, before it is made legal. The `budget` is the cost
that a child must stay under: that of the goal's best row, or infinite until there is one.
"""

import math
from typing import Any

import numpy as np

from evenhand.analyses.counterfactuals.population import (
    MAX_GENES,
    MAX_HINTS,
    SLOTS,
    TIERS,
    Population,
)
from evenhand.records import Floats
from evenhand.runtime.kernels import inner
from evenhand.search.space import Rows, Space, at_least, at_most, change_cost, is_same, start_of

# Typed, because numba would compile a function once more for a literal argument.
NO_FEATURE: Any = np.int64(-1)
# Stands in for a member's slot where the parent is the original row.
ORIGINAL_ROW = -1


@inner
def mutate(
    space: Space,
    rows: Rows,
    population: Population,
    donors: Floats,
    goal: int,
    child: Floats,
    budget: float,
    rng: np.random.Generator,
) -> int:
    """Apply one mutation at random. Return the one feature that it set, or NO_FEATURE."""
    draw = rng.random()
    if draw < 0.15:
        retreat(space, rows, goal, child, rng)
    elif draw < 0.35:
        _cross_with_mate(rows, population, goal, child, rng)
    elif draw < 0.47:
        _imitate_another_goal(space, rows, population, goal, child, rng)
    elif draw < 0.52:
        _follow_hints(space, rows, population, goal, child, rng)
    else:
        return _set_one_feature(space, rows, population, donors, goal, child, budget, rng)
    return int(NO_FEATURE)


@inner
def retreat(space: Space, rows: Rows, goal: int, child: Floats, rng: np.random.Generator) -> None:
    """Undo one change, in whole or in part."""
    origin = rows.origin[goal]
    feature = pick_changed_feature(origin, child, NO_FEATURE, rng)
    if feature == NO_FEATURE:
        return
    if space.is_category[feature] or rng.random() < 0.1:
        child[feature] = origin[feature]
        return
    # Steps on a logarithmic scale close in on a boundary that is already near.
    share = rng.random() if rng.random() < 0.4 else 10 ** (-4 * rng.random())
    way_back = start_of(space, feature, origin[feature]) - child[feature]
    child[feature] = legal_value(space, rows, goal, feature, child[feature] + share * way_back)


@inner
def _cross_with_mate(
    rows: Rows, population: Population, goal: int, child: Floats, rng: np.random.Generator
) -> None:
    """Take over most of the changes of a second parent."""
    slot = pick_parent(population, goal, rng)
    if slot == ORIGINAL_ROW:
        return
    mate = population.members[goal, slot]
    for feature in range(len(child)):
        if not is_same(rows.origin[goal, feature], mate[feature]) and rng.random() < 0.7:
            child[feature] = mate[feature]


@inner
def _imitate_another_goal(
    space: Space,
    rows: Rows,
    population: Population,
    goal: int,
    child: Floats,
    rng: np.random.Generator,
) -> None:
    """Take values from another goal's best row, since similar rows tend to end up together."""
    other = pick_index(rng, len(rows.origin))
    for feature in range(len(child)):
        wish = population.best[other, feature]
        if is_same(rows.origin[other, feature], wish):
            chance = 0.0 if space.is_category[feature] else 0.5
        else:
            chance = 0.9
        if rng.random() < chance:
            child[feature] = legal_value(space, rows, goal, feature, wish)


@inner
def _follow_hints(
    space: Space,
    rows: Rows,
    population: Population,
    goal: int,
    child: Floats,
    rng: np.random.Generator,
) -> None:
    """Move many numbers at once: mostly to a hint, and sometimes back to the original value."""
    for feature in range(len(child)):
        if space.is_category[feature] or population.hint_count[feature] == 0:
            continue
        if rng.random() < 0.6:
            hint = _pick_hint(population, feature, rng)
            wish = hint if rng.random() < 0.7 else rows.origin[goal, feature]
            child[feature] = legal_value(space, rows, goal, feature, wish)


@inner
def _set_one_feature(
    space: Space,
    rows: Rows,
    population: Population,
    donors: Floats,
    goal: int,
    child: Floats,
    budget: float,
    rng: np.random.Generator,
) -> int:
    """Give one feature a new value that it can afford, and return it; NO_FEATURE if that fails."""
    for _ in range(12):
        feature = pick_index(rng, len(child))
        draw = rng.random()
        if draw < 0.35:
            gene = _pick_gene(population, goal, rng)
            if population.gene_worth[goal, gene] == 0:
                continue
            feature = population.gene_feature[goal, gene]
            wish = population.gene_value[goal, gene]
        elif draw < 0.55 and population.hint_count[feature] > 0:
            wish = _pick_hint(population, feature, rng)
        elif draw < 0.7:
            wish = donors[pick_index(rng, len(donors)), feature]
        elif count_choices(space, feature) > 0:
            wish = pick_choice(space, feature, rng)
        else:
            wish = _pick_number(space, rows, goal, feature, child[feature], budget, rng)
        value = legal_value(space, rows, goal, feature, wish)
        cost = change_cost(space, feature, rows.origin[goal, feature], value)
        if 0 < cost < budget and value != child[feature]:
            child[feature] = value
            return feature
    return int(NO_FEATURE)


@inner
def legal_value(space: Space, rows: Rows, goal: int, feature: int, wish: float) -> float:
    """The permitted value at `wish` or next to it, or else the original value.

    Of the two neighbours of `wish`, the one on the side of the original value is preferred.
    """
    original = float(rows.origin[goal, feature])
    low = rows.low[goal, feature]
    high = rows.high[goal, feature]
    if low > high or math.isnan(wish) or wish == original:
        return original
    if space.is_category[feature]:
        is_legal = low <= wish <= high and at_least(space, feature, wish) == wish
        return wish if is_legal else original

    wish = min(max(wish, low), high)
    below = at_most(space, feature, wish)
    above = at_least(space, feature, wish)
    is_rise = wish > start_of(space, feature, original)
    nearer = below if is_rise else above
    further = above if is_rise else below
    if low <= nearer <= high and nearer != original:
        return nearer
    return further if low <= further <= high else original


@inner
def count_choices(space: Space, feature: int) -> int:
    """How many listed values the feature has; 0 for a number that moves on a grid."""
    return int(space.starts[feature + 1] - space.starts[feature])


@inner
def pick_index(rng: np.random.Generator, count: int) -> int:
    return int(rng.random() * count)


@inner
def pick_parent(population: Population, goal: int, rng: np.random.Generator) -> int:
    """The slot of the better of two members of one tier, or ORIGINAL_ROW.

    The tiers nearest to the goal are favoured.
    """
    ranks = population.rank[goal]
    for _ in range(4):
        tier = int(rng.random() ** 0.7 * TIERS)
        first = tier * SLOTS + pick_index(rng, SLOTS)
        second = tier * SLOTS + pick_index(rng, SLOTS)
        slot = first if ranks[first] < ranks[second] else second
        if ranks[slot] < math.inf and rng.random() < 0.9:
            return slot
    return ORIGINAL_ROW


@inner
def pick_changed_feature(
    origin: Floats, child: Floats, spared: int, rng: np.random.Generator
) -> int:
    """One of the changed features at random, but not `spared`; NO_FEATURE if there is none."""
    chosen: int = NO_FEATURE
    count = 0
    for feature in range(len(origin)):
        if feature != spared and not is_same(origin[feature], child[feature]):
            count += 1
            # Reservoir sampling: the nth candidate takes over with a chance of 1 in n.
            if count == 1 or rng.random() * count < 1:
                chosen = feature
    return chosen


@inner
def _pick_gene(population: Population, goal: int, rng: np.random.Generator) -> int:
    """The better of two genes. It may be an empty entry."""
    worths = population.gene_worth[goal]
    first = pick_index(rng, MAX_GENES)
    second = pick_index(rng, MAX_GENES)
    return first if worths[first] > worths[second] else second


@inner
def _pick_hint(population: Population, feature: int, rng: np.random.Generator) -> float:
    count = min(population.hint_count[feature], MAX_HINTS)
    return float(population.hints[feature, pick_index(rng, count)])


@inner
def pick_choice(space: Space, feature: int, rng: np.random.Generator) -> float:
    """One of the feature's listed values."""
    choice = pick_index(rng, count_choices(space, feature))
    return float(space.choices[space.starts[feature] + choice])


@inner
def _pick_number(
    space: Space,
    rows: Rows,
    goal: int,
    feature: int,
    present: float,
    budget: float,
    rng: np.random.Generator,
) -> float:
    """A number between the present or original value and the furthest that the budget allows."""
    original = start_of(space, feature, rows.origin[goal, feature])
    reach = (budget - space.sparsity) * space.scale[feature]
    if rng.random() < 0.5:
        end = min(rows.high[goal, feature], original + reach)
    else:
        end = max(rows.low[goal, feature], original - reach)
    start = start_of(space, feature, present) if rng.random() < 0.5 else original
    # Short steps are the likeliest, and the very end has a chance of its own.
    share = min(1.1 * rng.random() ** 1.5, 1.0)
    return float(start + (end - start) * share)
