"""How the genetic search makes candidates. Every candidate keeps the constraints."""

import math
from typing import Any

import numpy as np

from evenhand.analyses.counterfactuals.population import (
    HINTS,
    MAX_GENES,
    SLOTS,
    TIERS,
    Population,
    is_new,
)
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner, kernel
from evenhand.search.space import (
    Rows,
    Space,
    at_least,
    at_most,
    change_cost,
    distance,
    is_same,
    start_of,
)

# The first generation tries each feature alone at up to this many values, and the nearest donors.
FIRST_VALUES = 48
NEAREST_DONORS = 12
# Typed, because numba would compile a function once more for a literal argument.
_NONE: Any = np.int64(-1)
_LADDER = np.array([1.0, 0.7, 0.5, 0.3, 0.15, 0.07, 0.03, 0.01, 0.0])


@inner
def _pick(rng: np.random.Generator, count: int) -> int:
    return int(rng.random() * count)


@inner
def _legal(space: Space, rows: Rows, goal: int, feature: int, wish: float) -> float:
    """The permitted value at `wish` or next to it on the side of the row's own; else its own."""
    own, low, high = rows.origin[goal, feature], rows.low[goal, feature], rows.high[goal, feature]
    if low > high or math.isnan(wish) or wish == own:
        return float(own)
    if space.is_category[feature]:
        is_legal = low <= wish <= high and at_least(space, feature, wish) == wish
        return wish if is_legal else float(own)
    wish = min(max(wish, low), high)
    below, above = at_most(space, feature, wish), at_least(space, feature, wish)
    first, second = (below, above) if wish > start_of(space, feature, own) else (above, below)
    if low <= first <= high and first != own:
        return first
    return second if low <= second <= high else float(own)


@kernel
def first_generation(
    space: Space,
    rows: Rows,
    population: Population,
    donors: Floats,
    suitable: Bools,
    children: Floats,
    owners: Ints,
    rng: np.random.Generator,
) -> int:
    """`suitable` says, for each goal, which of the donors (rows of the data) already meet it."""
    made = 0
    costs = np.empty(len(donors))
    for goal in range(len(rows.origin)):
        origin = rows.origin[goal]
        is_new(population.seen[goal], origin)
        for feature in range(len(origin)):
            low, high = rows.low[goal, feature], rows.high[goal, feature]
            start, listed = space.starts[feature], space.starts[feature + 1] - space.starts[feature]
            centre = start_of(space, feature, origin[feature])
            for step in range(min(listed, FIRST_VALUES) if listed else 2 * len(_LADDER)):
                if listed:
                    wish = space.choices[
                        start + (step if listed <= FIRST_VALUES else _pick(rng, listed))
                    ]
                else:
                    reach = (high if step % 2 else low) - centre
                    wish = centre + reach * max(_LADDER[step // 2], 1e-9)
                _copy(origin, children[made])
                children[made, feature] = _legal(space, rows, goal, feature, wish)
                owners[made] = goal
                made += is_new(population.seen[goal], children[made])

        for donor in range(len(donors)):
            costs[donor] = (
                distance(space, origin, donors[donor]) if suitable[goal, donor] else math.inf
            )
        for _ in range(NEAREST_DONORS):
            donor = int(costs.argmin())
            if costs[donor] == math.inf:
                break
            costs[donor] = math.inf
            for feature in range(len(origin)):
                children[made, feature] = _legal(space, rows, goal, feature, donors[donor, feature])
            _fit_budget(space, rows, goal, children[made], math.inf, _NONE, rng)
            owners[made] = goal
            made += is_new(population.seen[goal], children[made])
    return made


@kernel
def next_generation(
    space: Space,
    rows: Rows,
    population: Population,
    donors: Floats,
    active: Ints,
    brood: int,
    children: Floats,
    owners: Ints,
    rng: np.random.Generator,
) -> int:
    """Up to `brood` new children for each active goal, each nearer than the goal's best row."""
    made = 0
    for goal in active:
        origin, budget = rows.origin[goal], population.best_cost[goal] * (1 - 1e-9)
        first = made
        for _ in range(4 * brood):
            child = children[made]
            if budget < math.inf and rng.random() < 0.15:
                _copy(population.best[goal], child)
                _retreat(space, rows, goal, child, rng)
            else:
                slot = _parent(population, goal, rng)
                _copy(origin if slot < 0 else population.members[goal, slot], child)
                newest = _mutate(space, rows, population, donors, goal, child, budget, rng)
                while rng.random() < (0.3 if budget < math.inf else 0.6):
                    newest = _mutate(space, rows, population, donors, goal, child, budget, rng)
                _fit_budget(space, rows, goal, child, budget, newest, rng)
                if budget < math.inf and rng.random() < 0.6:
                    _spend_rest(space, rows, population, goal, child, budget, rng)
            if distance(space, origin, child) < budget and is_new(population.seen[goal], child):
                owners[made] = goal
                made += 1
                if made - first == brood:
                    break
    return made


@inner
def _copy(source: Floats, target: Floats) -> None:
    for feature in range(len(source)):
        target[feature] = source[feature]


@inner
def _parent(population: Population, goal: int, rng: np.random.Generator) -> int:
    """The slot of the better of two members of one tier, or -1 for the row itself.

    The tiers nearest to the goal are favoured.
    """
    for _ in range(4):
        tier = int(rng.random() ** 0.7 * TIERS)
        one, other = tier * SLOTS + _pick(rng, SLOTS), tier * SLOTS + _pick(rng, SLOTS)
        slot = one if population.rank[goal, one] < population.rank[goal, other] else other
        if population.rank[goal, slot] < math.inf and rng.random() < 0.9:
            return slot
    return -1


@inner
def _changed_feature(origin: Floats, child: Floats, spared: int, rng: np.random.Generator) -> int:
    """One of the changed features at random, but not `spared`; -1 if there is none."""
    chosen, count = -1, 0
    for feature in range(len(origin)):
        if feature != spared and not is_same(origin[feature], child[feature]):
            count += 1
            if count == 1 or rng.random() * count < 1:
                chosen = feature
    return chosen


@inner
def _slides(space: Space, feature: int) -> bool:
    """Whether the feature's cost grows with the size of its change."""
    return not space.is_category[feature]


@inner
def _retreat(space: Space, rows: Rows, goal: int, child: Floats, rng: np.random.Generator) -> None:
    """Undo one change, in whole or in part."""
    origin = rows.origin[goal]
    feature = _changed_feature(origin, child, _NONE, rng)
    if feature < 0:
        return
    if not _slides(space, feature) or rng.random() < 0.1:
        child[feature] = origin[feature]
        return
    share = rng.random() if rng.random() < 0.4 else 10 ** (-4 * rng.random())
    wish = child[feature] + share * (start_of(space, feature, origin[feature]) - child[feature])
    child[feature] = _legal(space, rows, goal, feature, wish)


@inner
def _mutate(
    space: Space,
    rows: Rows,
    population: Population,
    donors: Floats,
    goal: int,
    child: Floats,
    budget: float,
    rng: np.random.Generator,
) -> int:
    """Alter the child, and return the feature that got a new value, or -1."""
    origin, draw = rows.origin[goal], rng.random()
    if draw < 0.15:
        _retreat(space, rows, goal, child, rng)
        return -1
    if draw < 0.35:
        slot = _parent(population, goal, rng)
        mate = origin if slot < 0 else population.members[goal, slot]
        for feature in range(len(origin)):
            if not is_same(origin[feature], mate[feature]) and rng.random() < 0.7:
                child[feature] = mate[feature]
        return -1
    if draw < 0.47:
        # Rows that the model treats alike tend to end up in the same place.
        other = _pick(rng, len(rows.origin))
        for feature in range(len(origin)):
            wish = population.best[other, feature]
            was_moved = not is_same(rows.origin[other, feature], wish)
            if rng.random() < (0.9 if was_moved else 0.5 * _slides(space, feature)):
                child[feature] = _legal(space, rows, goal, feature, wish)
        return -1

    if draw < 0.52:
        for feature in range(len(origin)):
            hints = min(population.hint_count[feature], HINTS)
            if hints and _slides(space, feature) and rng.random() < 0.6:
                wish = population.hints[feature, _pick(rng, hints)]
                child[feature] = _legal(
                    space, rows, goal, feature, wish if rng.random() < 0.7 else origin[feature]
                )
        return -1

    for _ in range(12):
        feature, draw = _pick(rng, len(origin)), rng.random()
        low, high, own = rows.low[goal, feature], rows.high[goal, feature], origin[feature]
        listed = space.starts[feature + 1] - space.starts[feature]
        if draw < 0.35:
            one, other = _pick(rng, MAX_GENES), _pick(rng, MAX_GENES)
            worths = population.gene_worth[goal]
            gene = one if worths[one] > worths[other] else other
            if worths[gene] == 0:
                continue
            feature, wish = population.gene_feature[goal, gene], population.gene_value[goal, gene]
        elif draw < 0.55 and population.hint_count[feature] > 0:
            wish = population.hints[feature, _pick(rng, min(population.hint_count[feature], HINTS))]
        elif draw < 0.7:
            wish = donors[_pick(rng, len(donors)), feature]
        elif listed:
            wish = space.choices[space.starts[feature] + _pick(rng, listed)]
        else:
            centre = start_of(space, feature, own)
            reach = (budget - space.sparsity) * space.scale[feature]
            end = min(high, centre + reach) if rng.random() < 0.5 else max(low, centre - reach)
            start = start_of(space, feature, child[feature]) if rng.random() < 0.5 else centre
            wish = start + (end - start) * min(1.1 * rng.random() ** 1.5, 1.0)
        value = _legal(space, rows, goal, feature, wish)
        cost = change_cost(space, feature, origin[feature], value)
        if 0 < cost < budget and value != child[feature]:
            child[feature] = value
            return feature
    return -1


@inner
def _fit_budget(
    space: Space,
    rows: Rows,
    goal: int,
    child: Floats,
    budget: float,
    newest: int,
    rng: np.random.Generator,
) -> None:
    """Trim older changes until the child is within the cap on changes and under the budget."""
    origin = rows.origin[goal]
    changes = 0
    for feature in range(len(origin)):
        changes += not is_same(origin[feature], child[feature])
    for _ in range(changes - space.max_changes):
        feature = _changed_feature(origin, child, newest, rng)
        child[feature] = origin[feature]
    for _ in range(2 * len(origin)):
        excess = distance(space, origin, child) - budget
        feature = _changed_feature(origin, child, newest, rng) if excess >= 0 else -1
        if feature < 0:
            return
        value = origin[feature]
        start = start_of(space, feature, value)
        moved = child[feature] - start
        kept = abs(moved) - excess * space.scale[feature] * (1 + 1e-9)
        if _slides(space, feature) and kept > 0 and rng.random() < 0.8:
            value = _legal(space, rows, goal, feature, start + math.copysign(kept, moved))
        child[feature] = origin[feature] if value == child[feature] else value


@inner
def _spend_rest(
    space: Space,
    rows: Rows,
    population: Population,
    goal: int,
    child: Floats,
    budget: float,
    rng: np.random.Generator,
) -> None:
    """Push one number as far as the budget goes: if anything along it can win, that mostly does."""
    origin = rows.origin[goal]
    slack = budget - distance(space, origin, child)
    for _ in range(4):
        feature, gene = _changed_feature(origin, child, _NONE, rng), _pick(rng, MAX_GENES)
        towards = child[feature]
        if feature < 0 or (population.gene_worth[goal, gene] > 0 and rng.random() < 0.3):
            feature, towards = (
                population.gene_feature[goal, gene],
                population.gene_value[goal, gene],
            )
        if _slides(space, feature) and slack > 0 and not math.isnan(child[feature]):
            if child[feature] == origin[feature]:
                if space.max_changes < len(origin) or slack <= space.sparsity:
                    continue
                slack -= space.sparsity
            heading = towards - start_of(space, feature, origin[feature])
            push = math.copysign(slack * space.scale[feature], heading)
            value = _legal(space, rows, goal, feature, child[feature] + push * (1 - 1e-9))
            if abs(value - child[feature]) <= abs(push):
                child[feature] = value
            return
