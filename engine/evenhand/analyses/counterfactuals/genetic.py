"""The genetic search. Many goals evolve together, so a generation is one call to the model."""

from dataclasses import dataclass

import numpy as np

from evenhand.analyses.counterfactuals import breeding
from evenhand.analyses.counterfactuals.population import absorb, new_population, share_hints
from evenhand.records import Bools, Floats, Ints
from evenhand.search.goals import Goals, Oracle, Reading
from evenhand.search.space import Rows, Space, changed

BROOD = 64
MAX_GENERATIONS = 60
# A goal rests after this many generations without progress for each feature that its best row
# changes, since more changes leave more ways to do better. One never reached gets longer.
PATIENCE = 7
PATIENCE_UNREACHED = 30


@dataclass(frozen=True)
class Donors:
    """Rows of the data with the model's answers: a source of values that go together."""

    matrix: Floats
    reading: Reading


def evolve(
    oracle: Oracle,
    space: Space,
    rows: Rows,
    goals: Goals,
    donors: Donors,
    rng: np.random.Generator,
    generations: int = MAX_GENERATIONS,
) -> Floats:
    """The nearest row found for each goal, or the row itself where none was found."""
    everyone = np.arange(len(goals))
    population = new_population(rows, goals.margin(oracle.ask(rows.origin), everyone))
    listed = np.diff(space.starts)
    first_brood = np.where(listed, listed, 18).clip(max=breeding.FIRST_VALUES).sum()
    capacity = len(goals) * max(first_brood + breeding.NEAREST_DONORS, BROOD) + 1
    children, owners = np.empty((capacity, len(listed))), np.empty(capacity, dtype=np.int64)

    def judge(count: int) -> None:
        if count:
            reading, whose = oracle.ask(children[:count]), owners[:count]
            margin, reached = goals.margin(reading, whose), goals.reached(reading, whose)
            absorb(space, rows, population, children[:count], whose, margin, reached)
            share_hints(space, rows, population)

    suitable = _suitable_donors(goals, donors)
    judge(
        breeding.first_generation(
            space, rows, population, donors.matrix, suitable, children, owners, rng
        )
    )
    for _ in range(generations):
        changes = changed(rows.origin, population.best).sum(axis=1)
        patience = np.where(changes, PATIENCE * changes, PATIENCE_UNREACHED)
        active: Ints = everyone[population.stale < patience]
        if len(active) == 0:
            break
        population.stale[active] += 1
        judge(
            breeding.next_generation(
                space, rows, population, donors.matrix, active, BROOD, children, owners, rng
            )
        )
    return population.best


def _suitable_donors(goals: Goals, donors: Donors) -> Bools:
    count = len(donors.matrix)
    return np.array([goals.reached(donors.reading, np.full(count, at)) for at in range(len(goals))])
