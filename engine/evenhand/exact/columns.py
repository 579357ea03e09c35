"""Which feature each preprocessed column comes from, and in what way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing, check_array

from evenhand.exact.form import UnsupportedError
from evenhand.models.known_classes import is_library_class
from evenhand.models.steps import passes_through

# These make a missing value of a number that is too low.
_PARTIAL_FUNCTIONS = {np.log, np.log1p, np.log2, np.log10, np.sqrt}
_MONOTONE_FUNCTIONS = {
    *_PARTIAL_FUNCTIONS,
    *(np.cbrt, np.exp, np.expm1, np.arcsinh, np.tanh, np.negative, np.floor, np.ceil, np.rint),
}


class Shape(IntEnum):
    """How a column follows its feature, from the most to the least that can be assumed."""

    AFFINE = 0
    MONOTONE = 1
    # Monotone and piecewise constant.
    STEPPED = 2
    # One of a set of indicators that together tell such pieces apart.
    INDICATOR = 3
    ARBITRARY = 4


@dataclass(frozen=True)
class Column:
    # A position in the schema; None for a column that the model drops.
    feature: int | None
    shape: Shape = Shape.AFFINE
    slope: float = 1.0
    offset: float = 0.0
    # Whether a step has made some numbers missing, as a logarithm does.
    has_new_gaps: bool = False

    def at_least(self, shape: Shape) -> "Column":
        if self.shape == Shape.INDICATOR:
            # Once an indicator is flattened or gone, two distant pieces can look alike.
            shape = Shape.ARBITRARY
        return replace(self, shape=max(self.shape, shape))


def trace(step: Any, sample: Any, columns: Sequence[Column]) -> tuple[Any, list[Column]]:
    """What `step` makes of the sample, and where each of the resulting columns comes from."""
    is_known = type(step).__module__.startswith("sklearn.") and is_library_class(step)
    kind = type(step).__name__ if is_known else ""
    if kind == "Pipeline":
        for _, part in step.steps:
            sample, columns = trace(part, sample, columns)
        return sample, list(columns)
    if step is None or step == "passthrough":
        return sample, list(columns)

    result = step.transform(sample)
    width = result.shape[1]
    if kind == "ColumnTransformer":
        made = _branches(step, sample, columns)
    elif kind == "FeatureUnion":
        parts = (part for _, part in step.transformer_list if part != "drop")
        made = _weighted(step, [c for part in parts for c in trace(part, sample, columns)[1]])
    else:
        made = _per_column(kind, step, columns, width) if is_known else None
    if made is None and len({column.feature for column in columns}) == 1:
        made = [columns[0].at_least(Shape.ARBITRARY)] * width
    if made is None or len(made) != width:
        raise UnsupportedError(f"the step {type(step).__name__} may combine several columns")
    return result, made


def _branches(step: Any, sample: Any, columns: Sequence[Column]) -> list[Column] | None:
    made: list[Column] = []
    is_taken = np.zeros(len(columns), dtype=bool)
    for name, branch, chosen in step.transformers_:
        places = step._transformer_to_input_indices[name]
        if branch != "drop" and len(places):
            is_taken[places] = True
            by_name = isinstance(sample, pd.DataFrame) and not callable(chosen)
            is_named = by_name and all(isinstance(key, str) for key in np.atleast_1d(chosen))
            part = _safe_indexing(sample, chosen if is_named else places, axis=1)
            made += trace(branch, part, [columns[place] for place in places])[1]
    dropped = [column for column, taken in zip(columns, is_taken, strict=True) if not taken]
    return _weighted(step, _without(dropped, made))


def _without(dropped: Sequence[Column], kept: Sequence[Column]) -> list[Column]:
    """The kept columns, of which indicators lose their meaning if one of their set is dropped."""
    broken = {column.feature for column in dropped if column.shape == Shape.INDICATOR}
    return [c.at_least(Shape.ARBITRARY) if c.feature in broken else c for c in kept]


def _weighted(step: Any, made: list[Column]) -> list[Column]:
    return [c.at_least(Shape.MONOTONE) for c in made] if step.transformer_weights else made


def _per_column(kind: str, step: Any, columns: Sequence[Column], width: int) -> list[Column] | None:
    def each(shape: Shape, counts: Any = 1) -> list[Column]:
        repeats = np.broadcast_to(counts, len(columns))
        return [c.at_least(shape) for c, n in zip(columns, repeats, strict=True) for _ in range(n)]

    # Histogram boosting passes its numbers through a mere check.
    if passes_through(step) or getattr(getattr(step, "func", None), "func", None) is check_array:
        return list(columns)
    if (line := _line(kind, step)) is not None:
        factors, shifts = (np.broadcast_to(part, len(columns)) for part in line)
        return [
            replace(column, slope=column.slope * factor, offset=column.offset * factor + shift)
            for column, factor, shift in zip(columns, factors, shifts, strict=True)
        ]
    if kind in ("MinMaxScaler", "MaxAbsScaler", "PowerTransformer", "QuantileTransformer"):
        return each(Shape.MONOTONE)
    if kind == "FunctionTransformer" and isinstance(step.func, np.ufunc) and not step.kw_args:
        return [_through_function(step.func, column) for column in columns]
    if kind == "Binarizer":
        return each(Shape.STEPPED)
    if kind == "KBinsDiscretizer":
        return (
            each(Shape.STEPPED) if step.encode == "ordinal" else each(Shape.INDICATOR, step.n_bins_)
        )
    if kind == "OneHotEncoder":
        # With every bin's number known and none merged, the indicators tell all bins apart.
        is_whole = not step._infrequent_enabled and all(
            list(known) == list(range(len(known))) for known in step.categories_
        )
        are_bins = is_whole and all(column.shape == Shape.STEPPED for column in columns)
        return each(Shape.INDICATOR if are_bins else Shape.ARBITRARY, step._n_features_outs)
    if kind in ("OrdinalEncoder", "TargetEncoder", "SplineTransformer"):
        return each(Shape.ARBITRARY, width // len(columns))
    if kind in ("SimpleImputer", "MissingIndicator"):
        return _imputed(step, columns)
    if type(step).__module__.startswith("sklearn.feature_selection."):
        support = list(zip(columns, step.get_support(), strict=True))
        dropped = [column for column, is_kept in support if not is_kept]
        return _without(dropped, [column for column, is_kept in support if is_kept])
    return None


def _through_function(function: np.ufunc, column: Column) -> Column:
    if function not in _MONOTONE_FUNCTIONS:
        return column.at_least(Shape.ARBITRARY)
    if function not in _PARTIAL_FUNCTIONS:
        return column.at_least(Shape.MONOTONE)
    # A second such function can make gaps at the other end too, and then both ends look alike.
    shape = Shape.ARBITRARY if column.has_new_gaps else Shape.MONOTONE
    return replace(column.at_least(shape), has_new_gaps=True)


def _line(kind: str, step: Any) -> tuple[Any, Any] | None:
    """The factor and shift of a scaler that does not clip."""
    if getattr(step, "clip", False):
        return None
    if kind == "MinMaxScaler":
        return step.scale_, step.min_
    if kind not in ("StandardScaler", "RobustScaler", "MaxAbsScaler"):
        return None
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    scale = 1.0 if step.scale_ is None else step.scale_.astype(float)
    return 1 / scale, 0.0 if centre is None else -centre / scale


def _imputed(step: Any, columns: Sequence[Column]) -> list[Column]:
    if not pd.isna(step.missing_values):
        columns = [column.at_least(Shape.ARBITRARY) for column in columns]
    # What fills a new gap need not lie below the numbers that come after it.
    columns = [c.at_least(Shape.ARBITRARY) if c.has_new_gaps else c for c in columns]
    if hasattr(step, "features_"):
        return [columns[place].at_least(Shape.STEPPED) for place in step.features_]
    kept = [c for c, fill in zip(columns, step.statistics_, strict=True) if not pd.isna(fill)]
    return kept + (_imputed(step.indicator_, columns) if step.add_indicator else [])
