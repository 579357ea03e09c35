"""What the search may spend, by the size of the model and the width of the data.

Work is counted in steps, and never by the clock. One step is one row's passing one split of a tree.
"""

import math
from dataclasses import dataclass

from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.exact.size import ModelSize

DEFAULT_ROWS = 2000
FEWEST_ROWS = 200
_ROWS_ROUNDED_TO = 50
# For the genetic search and the first pass of a proof, over all rows. A model is large if this
# does not cover DEFAULT_ROWS.
SEARCH_STEPS = 2e10
# For all passes of all proofs, about an ordinary model and about a large one.
_PROOF_STEPS = 6e10
_LARGE_PROOF_STEPS = 2e9
# The exact search counts leaves looked at. These are the least and the most for the average goal.
FIRST_WORK = 3 * 10**6
MEAN_WORK = 4 * 10**7
# A look at a leaf takes one step in a model of this many, and longer as they outgrow the caches.
_LEAVES_OF_ONE_STEP = 8000
_LEAST_STEPS_A_LEAF = 0.6
# Making a row and sending it to the model, for each feature.
STEPS_A_VALUE = 10
_QUERIES_AFTER_FIRST_BROOD = 2000

CHUNK_GOALS = 256
_FEWEST_CHUNK_GOALS = 16
_CHUNK_STEPS = CHUNK_GOALS * SEARCH_STEPS / DEFAULT_ROWS
# A chunk's first generation is held in memory at once.
_CHUNK_VALUES = 25_000_000


@dataclass(frozen=True)
class Budget:
    size: ModelSize
    settings: CounterfactualSettings
    feature_count: int
    # The children of one goal in the genetic search's first generation.
    first_brood: int

    @property
    def rows(self) -> int:
        """The rows that are searched by default."""
        if self.size.is_sum and self.settings.method != "search":
            return DEFAULT_ROWS
        affordable = int(SEARCH_STEPS / self._steps_a_goal / _ROWS_ROUNDED_TO) * _ROWS_ROUNDED_TO
        return min(max(affordable, FEWEST_ROWS), DEFAULT_ROWS)

    @property
    def is_large(self) -> bool:
        return self.rows < DEFAULT_ROWS

    @property
    def chunk_goals(self) -> int:
        """The most goals in a chunk. It is the same for either search."""
        by_memory = _CHUNK_VALUES // (self.first_brood * self.feature_count)
        by_work = int(_CHUNK_STEPS / self._steps_a_goal)
        return max(min(by_memory, by_work, CHUNK_GOALS), _FEWEST_CHUNK_GOALS)

    def mean_work(self, goal_count: int) -> int:
        """The leaves that the exact search may look at for the average one of these goals."""
        if self.settings.method == "exact":
            return MEAN_WORK
        steps = _LARGE_PROOF_STEPS if self.is_large else _PROOF_STEPS
        # Whoever asks for more rows than usual gets no weaker proofs for that.
        sharing = min(max(goal_count, 1), self.rows)
        affordable = int(steps / sharing / self.steps_a_leaf)
        return min(max(affordable, FIRST_WORK), MEAN_WORK)

    @property
    def steps_a_leaf(self) -> float:
        return max(math.sqrt(self.size.leaves / _LEAVES_OF_ONE_STEP), _LEAST_STEPS_A_LEAF)

    @property
    def queries_a_goal(self) -> int:
        """About how many rows the genetic search puts to the model."""
        return self.first_brood + _QUERIES_AFTER_FIRST_BROOD

    @property
    def _steps_a_goal(self) -> float:
        steps_a_query = self.size.splits_a_row + STEPS_A_VALUE * self.feature_count
        return self.queries_a_goal * steps_a_query + FIRST_WORK * self.steps_a_leaf
