"""The genetic search. Many goals evolve together, so a generation is one call to the model."""

from dataclasses import dataclass

import numpy as np

from evenhand.analyses.counterfactuals import breeding
from evenhand.analyses.counterfactuals.population import (
    Population,
    new_population,
    select_survivors,
    share_hints,
)
from evenhand.records import Bools, Floats, Ints
from evenhand.search.goals import Goals, Oracle, Reading
from evenhand.search.space import Rows, Space, changed

# The most children that a goal has in each generation after the first.
BROOD = 64
MAX_GENERATIONS = 60
# A goal rests after this many generations without progress for each feature that its best row
# changes, since more changes leave more ways to do better. One never reached gets longer.
PATIENCE = 7
PATIENCE_UNREACHED = 30
# The model and its steps make several copies of the values that they are sent.
_VALUES_AT_ONCE = 4_000_000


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
    every_goal = np.arange(len(goals))
    start_margin = goals.margin(oracle.ask(rows.origin), every_goal)
    population = new_population(rows, start_margin)
    # One row more, in which a child is built that may then be dropped.
    capacity = len(goals) * max(breeding.first_brood_size(space), BROOD) + 1
    children = np.empty((capacity, len(space.scale)))
    owners = np.empty(capacity, dtype=np.int64)
    rows_at_once = max(_VALUES_AT_ONCE // len(space.scale), 1)

    def evaluate(made: int) -> None:
        """Ask the model about the new children, and keep the best of them."""
        if made == 0:
            return
        margin = np.empty(made)
        reached = np.empty(made, dtype=bool)
        for start in range(0, made, rows_at_once):
            batch = slice(start, min(start + rows_at_once, made))
            reading = oracle.ask(children[batch])
            margin[batch] = goals.margin(reading, owners[batch])
            reached[batch] = goals.reached(reading, owners[batch])
        select_survivors(space, rows, population, children[:made], owners[:made], margin, reached)
        share_hints(space, rows, population)

    suitable = _suitable_donors(goals, donors)
    costs = np.empty(len(donors.matrix))
    made = breeding.first_generation(
        space, rows, population, donors.matrix, suitable, costs, children, owners, rng
    )
    evaluate(made)
    for _ in range(generations):
        active = _active_goals(rows, population)
        if len(active) == 0:
            break
        population.stale[active] += 1
        made = breeding.next_generation(
            space, rows, population, donors.matrix, active, BROOD, children, owners, rng
        )
        evaluate(made)
    return population.best


def _active_goals(rows: Rows, population: Population) -> Ints:
    """The goals that have not yet run out of patience."""
    changes = changed(rows.origin, population.best).sum(axis=1)
    patience = np.where(changes > 0, PATIENCE * changes, PATIENCE_UNREACHED)
    return np.flatnonzero(population.stale < patience)


def _suitable_donors(goals: Goals, donors: Donors) -> Bools:
    """Whether the donor meets the goal, by goal and donor."""
    count = len(donors.matrix)
    by_goal = [goals.reached(donors.reading, np.full(count, goal)) for goal in range(len(goals))]
    return np.array(by_goal)
