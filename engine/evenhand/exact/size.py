"""How large a model is, as far as its structure can be read."""

import math
from dataclasses import dataclass

from evenhand.exact.estimators import take_apart
from evenhand.exact.form import UnsupportedError
from evenhand.exact.parts import Linear
from evenhand.models.blackbox import Model


@dataclass(frozen=True)
class ModelSize:
    is_readable: bool
    # By tree. There are none in a sum, nor in a model that cannot be read.
    leaf_counts: tuple[int, ...] = ()

    @property
    def is_sum(self) -> bool:
        return self.is_readable and not self.leaf_counts

    @property
    def leaves(self) -> int:
        return sum(self.leaf_counts)

    @property
    def splits_a_row(self) -> float:
        """The splits that one row meets, were the trees balanced."""
        return sum(map(math.log2, self.leaf_counts))


def size_of(model: Model) -> ModelSize:
    try:
        core = take_apart(model.estimator).core
    except (UnsupportedError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        # The parts are the user's own objects, from any version of their libraries.
        return ModelSize(is_readable=False)
    if isinstance(core, Linear):
        return ModelSize(is_readable=True)
    return ModelSize(True, tuple(tree.leaf_count for tree in core.trees))
