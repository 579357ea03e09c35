"""How the genetic search makes a generation of children. Every child keeps the constraints.

Both generations write the new rows to `children` and each one's goal to `owners`, and return how
many they made.
"""

import math

import numpy as np

from evenhand.analyses.counterfactuals.mutations import (
    NO_FEATURE,
    ORIGINAL_ROW,
    count_choices,
    legal_value,
    mutate,
    pick_changed_feature,
    pick_choice,
    pick_index,
    pick_parent,
    retreat,
)
from evenhand.analyses.counterfactuals.population import MAX_GENES, Population, add_if_new, copy_row
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.kernels import inner, kernel
from evenhand.search.space import Rows, Space, distance, is_same, start_of

# The first generation tries each listed feature alone at up to this many values.
_MAX_FIRST_CHOICES = 48
# It tries a number at these shares of the way down to its least value and up to its greatest.
_LADDER = np.array([1.0, 0.7, 0.5, 0.3, 0.15, 0.07, 0.03, 0.01, 1e-9])
_FIRST_NUMBERS = 2 * len(_LADDER)
_NEAREST_DONORS = 12
# A relative margin that keeps a cost under the budget in spite of rounding.
_ROUNDING = 1e-9


def first_brood_size(space: Space) -> int:
    """The most children that one goal can have in the first generation."""
    choices = np.diff(space.starts)
    trials = np.where(choices > 0, choices.clip(max=_MAX_FIRST_CHOICES), _FIRST_NUMBERS)
    return int(trials.sum()) + _NEAREST_DONORS


@kernel
def first_generation(
    space: Space,
    rows: Rows,
    population: Population,
    donors: Floats,
    suitable: Bools,
    costs: Floats,
    children: Floats,
    owners: Ints,
    rng: np.random.Generator,
) -> int:
    """Change each feature alone, and then imitate the nearest donors that meet the goal.

    `suitable` says which donors those are, by goal and donor. `costs` is scratch space, by donor.
    """
    made = 0
    for goal in range(len(rows.origin)):
        origin = rows.origin[goal]
        seen = population.seen[goal]
        add_if_new(seen, origin)

        for feature in range(len(origin)):
            choices = count_choices(space, feature)
            trials = min(choices, _MAX_FIRST_CHOICES) if choices > 0 else _FIRST_NUMBERS
            for trial in range(trials):
                wish = _first_wish(space, rows, goal, feature, trial, rng)
                copy_row(origin, children[made])
                children[made, feature] = legal_value(space, rows, goal, feature, wish)
                if add_if_new(seen, children[made]):
                    owners[made] = goal
                    made += 1

        for donor in range(len(donors)):
            is_suitable = suitable[goal, donor]
            costs[donor] = distance(space, origin, donors[donor]) if is_suitable else math.inf
        for _ in range(_NEAREST_DONORS):
            nearest = int(costs.argmin())
            if costs[nearest] == math.inf:
                break
            costs[nearest] = math.inf
            child = children[made]
            for feature in range(len(origin)):
                child[feature] = legal_value(space, rows, goal, feature, donors[nearest, feature])
            _trim_to_cap(space, origin, child, NO_FEATURE, rng)
            if add_if_new(seen, child):
                owners[made] = goal
                made += 1
    return made


@inner
def _first_wish(
    space: Space, rows: Rows, goal: int, feature: int, trial: int, rng: np.random.Generator
) -> float:
    """The value to give a feature in one of its trials in the first generation."""
    choices = count_choices(space, feature)
    if choices > _MAX_FIRST_CHOICES:
        return pick_choice(space, feature, rng)
    if choices > 0:
        return float(space.choices[space.starts[feature] + trial])
    start = start_of(space, feature, rows.origin[goal, feature])
    end = rows.high[goal, feature] if trial % 2 else rows.low[goal, feature]
    return float(start + (end - start) * _LADDER[trial // 2])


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
    """Breed up to `brood` new children for each active goal, each nearer than its best row."""
    made = 0
    for goal in active:
        origin = rows.origin[goal]
        budget = population.best_cost[goal] * (1 - _ROUNDING)
        is_reached = budget < math.inf
        # Until the goal is reached, children stray further from their parents.
        chance_of_more = 0.3 if is_reached else 0.6
        brood_end = made + brood
        for _ in range(4 * brood):
            child = children[made]
            if is_reached and rng.random() < 0.15:
                copy_row(population.best[goal], child)
                retreat(space, rows, goal, child, rng)
            else:
                slot = pick_parent(population, goal, rng)
                parent = origin if slot == ORIGINAL_ROW else population.members[goal, slot]
                copy_row(parent, child)
                newest = mutate(space, rows, population, donors, goal, child, budget, rng)
                while rng.random() < chance_of_more:
                    newest = mutate(space, rows, population, donors, goal, child, budget, rng)
                _trim_to_cap(space, origin, child, newest, rng)
                _trim_to_budget(space, rows, goal, child, budget, newest, rng)
                if is_reached and rng.random() < 0.6:
                    _spend_rest(space, rows, population, goal, child, budget, rng)
            if distance(space, origin, child) < budget and add_if_new(population.seen[goal], child):
                owners[made] = goal
                made += 1
                if made == brood_end:
                    break
    return made


@inner
def _trim_to_cap(
    space: Space, origin: Floats, child: Floats, spared: int, rng: np.random.Generator
) -> None:
    """Undo changes other than that of `spared` until the child is within the cap on changes."""
    changes = 0
    for feature in range(len(origin)):
        if not is_same(origin[feature], child[feature]):
            changes += 1
    for _ in range(changes - space.max_changes):
        feature = pick_changed_feature(origin, child, spared, rng)
        child[feature] = origin[feature]


@inner
def _trim_to_budget(
    space: Space,
    rows: Rows,
    goal: int,
    child: Floats,
    budget: float,
    spared: int,
    rng: np.random.Generator,
) -> None:
    """Shorten or undo changes other than that of `spared` until the child is under the budget."""
    origin = rows.origin[goal]
    for _ in range(2 * len(origin)):
        excess = distance(space, origin, child) - budget
        if excess < 0:
            return
        feature = pick_changed_feature(origin, child, spared, rng)
        if feature == NO_FEATURE:
            return
        start = start_of(space, feature, origin[feature])
        change = child[feature] - start
        affordable = abs(change) - excess * space.scale[feature] * (1 + _ROUNDING)
        if not space.is_category[feature] and affordable > 0 and rng.random() < 0.8:
            wish = start + math.copysign(affordable, change)
            shortened = legal_value(space, rows, goal, feature, wish)
            if shortened != child[feature]:
                child[feature] = shortened
                continue
        child[feature] = origin[feature]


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
    """Push one number as far as the budget goes.

    If any value in that direction reaches the goal, the furthest one mostly does.
    """
    origin = rows.origin[goal]
    slack = budget - distance(space, origin, child)
    for _ in range(4):
        feature = pick_changed_feature(origin, child, NO_FEATURE, rng)
        gene = pick_index(rng, MAX_GENES)
        has_gene = population.gene_worth[goal, gene] > 0
        if feature == NO_FEATURE or (has_gene and rng.random() < 0.3):
            feature = population.gene_feature[goal, gene]
            towards = population.gene_value[goal, gene]
        else:
            towards = child[feature]
        if space.is_category[feature] or slack <= 0 or math.isnan(child[feature]):
            continue
        if child[feature] == origin[feature]:
            # A further change might break the cap on changes, and has a fixed cost.
            if space.max_changes < len(origin) or slack <= space.sparsity:
                continue
            slack -= space.sparsity

        direction = towards - start_of(space, feature, origin[feature])
        push = math.copysign(slack * space.scale[feature], direction)
        value = legal_value(space, rows, goal, feature, child[feature] + push * (1 - _ROUNDING))
        if abs(value - child[feature]) <= abs(push):
            child[feature] = value
        return
