"""Following the columns through each preprocessing step, to find where they come from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing, check_array

from evenhand.exact.binning import through_binning
from evenhand.exact.form import UnsupportedError
from evenhand.exact.origins import Column, InnerStep, Shape
from evenhand.models.known_classes import is_library_class
from evenhand.models.steps import is_binning_process, passes_through

# These make a missing value of a number that is too low.
_PARTIAL_FUNCTIONS = {np.log, np.log1p, np.log2, np.log10, np.sqrt}
_MONOTONE_FUNCTIONS = {
    *_PARTIAL_FUNCTIONS,
    *(np.cbrt, np.exp, np.expm1, np.arcsinh, np.tanh, np.negative, np.floor, np.ceil, np.rint),
}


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
    outputs: list[Column] | None = None
    if isinstance(step, InnerStep):
        outputs = step.origins(sample, columns)
    elif is_binning_process(step) and is_library_class(step):
        outputs = through_binning(step, sample, columns)
    elif kind == "ColumnTransformer":
        outputs = _through_column_transformer(step, sample, columns)
    elif kind == "FeatureUnion":
        outputs = _through_union(step, sample, columns)
    elif is_known:
        outputs = _through_simple_step(kind, step, columns, width)

    # Whatever an unknown step makes of a single feature still depends on that feature alone.
    if outputs is None and len({column.feature for column in columns}) == 1:
        outputs = [columns[0].at_least(Shape.ARBITRARY)] * width
    if outputs is None or len(outputs) != width:
        raise UnsupportedError(f"the step {type(step).__name__} may combine several columns")
    return result, outputs


def _through_column_transformer(step: Any, sample: Any, columns: Sequence[Column]) -> list[Column]:
    outputs: list[Column] = []
    is_taken = np.zeros(len(columns), dtype=bool)
    for name, branch, selector in step.transformers_:
        indices = step._transformer_to_input_indices[name]
        if branch == "drop" or len(indices) == 0:
            continue
        is_taken[indices] = True
        key = selector if _selects_by_name(selector, sample) else indices
        branch_sample = _safe_indexing(sample, key, axis=1)
        _, branch_outputs = trace(branch, branch_sample, [columns[index] for index in indices])
        outputs += branch_outputs
    dropped = [column for index, column in enumerate(columns) if not is_taken[index]]
    return _weighted(step, _without(dropped, outputs))


def _selects_by_name(selector: Any, sample: Any) -> bool:
    if not isinstance(sample, pd.DataFrame) or callable(selector):
        return False
    return all(isinstance(key, str) for key in np.atleast_1d(selector))


def _through_union(step: Any, sample: Any, columns: Sequence[Column]) -> list[Column]:
    outputs: list[Column] = []
    for _, branch in step.transformer_list:
        if branch != "drop":
            _, branch_outputs = trace(branch, sample, columns)
            outputs += branch_outputs
    return _weighted(step, outputs)


def _without(dropped: Sequence[Column], kept: Sequence[Column]) -> list[Column]:
    """The kept columns, of which indicators lose their meaning if one of their set is dropped."""
    broken = {column.feature for column in dropped if column.shape == Shape.INDICATOR}
    return [
        column.at_least(Shape.ARBITRARY) if column.feature in broken else column for column in kept
    ]


def _weighted(step: Any, outputs: list[Column]) -> list[Column]:
    """The outputs of a step's branches, whose slopes no longer hold if it weighs them."""
    return _shaped(outputs, Shape.MONOTONE) if step.transformer_weights else outputs


def _shaped(columns: Sequence[Column], shape: Shape, counts: Any = 1) -> list[Column]:
    """The outputs of a step of this shape, which makes `counts` columns of each that it takes."""
    outputs = []
    for column, count in zip(columns, np.broadcast_to(counts, len(columns)), strict=True):
        outputs += [column.at_least(shape)] * int(count)
    return outputs


def _through_simple_step(
    kind: str, step: Any, columns: Sequence[Column], width: int
) -> list[Column] | None:
    """The outputs of a step that works column by column, or None if it is not known to."""
    if passes_through(step) or _only_checks(step):
        return list(columns)
    line = _line(kind, step)
    if line is not None:
        return _through_line(columns, *line)
    if kind in ("MinMaxScaler", "MaxAbsScaler", "PowerTransformer", "QuantileTransformer"):
        return _shaped(columns, Shape.MONOTONE)
    if kind == "FunctionTransformer" and isinstance(step.func, np.ufunc) and not step.kw_args:
        return [_through_function(step.func, column) for column in columns]
    if kind == "Binarizer" or (kind == "KBinsDiscretizer" and step.encode == "ordinal"):
        return _shaped(columns, Shape.STEPPED)
    if kind == "KBinsDiscretizer":
        return _shaped(columns, Shape.INDICATOR, step.n_bins_)
    if kind == "OneHotEncoder":
        shape = Shape.INDICATOR if _tells_bins_apart(step, columns) else Shape.ARBITRARY
        return _shaped(columns, shape, step._n_features_outs)
    if kind in ("OrdinalEncoder", "TargetEncoder", "SplineTransformer"):
        return _shaped(columns, Shape.ARBITRARY, width // len(columns))
    if kind in ("SimpleImputer", "MissingIndicator"):
        return _through_imputer(step, columns)
    if type(step).__module__.startswith("sklearn.feature_selection."):
        return _through_selector(step, columns)
    return None


def _only_checks(step: Any) -> bool:
    """Whether this is the mere check through which histogram boosting passes its numbers."""
    partial_function = getattr(step, "func", None)
    return getattr(partial_function, "func", None) is check_array


def _through_line(columns: Sequence[Column], factors: Any, shifts: Any) -> list[Column]:
    factors = np.broadcast_to(factors, len(columns))
    shifts = np.broadcast_to(shifts, len(columns))
    return [
        column.along_line(factor, shift)
        for column, factor, shift in zip(columns, factors, shifts, strict=True)
    ]


def _tells_bins_apart(encoder: Any, columns: Sequence[Column]) -> bool:
    """Whether a one-hot encoder is given bins, knows every bin's number and merges none."""
    if encoder._infrequent_enabled:
        return False
    knows_every_bin = all(list(known) == list(range(len(known))) for known in encoder.categories_)
    return knows_every_bin and all(column.shape == Shape.STEPPED for column in columns)


def _through_selector(selector: Any, columns: Sequence[Column]) -> list[Column]:
    support = list(zip(columns, selector.get_support(), strict=True))
    kept = [column for column, is_kept in support if is_kept]
    dropped = [column for column, is_kept in support if not is_kept]
    return _without(dropped, kept)


def _through_function(function: np.ufunc, column: Column) -> Column:
    if function not in _MONOTONE_FUNCTIONS:
        return column.at_least(Shape.ARBITRARY)
    if function not in _PARTIAL_FUNCTIONS:
        return column.at_least(Shape.MONOTONE)
    # A second such function can make gaps at the other end too, and then both ends look alike.
    shape = Shape.ARBITRARY if column.has_new_gaps else Shape.MONOTONE
    return replace(column.at_least(shape), has_new_gaps=True)


def _line(kind: str, step: Any) -> tuple[Any, Any] | None:
    """The factor and shift of a scaler that does not clip; None for any other step."""
    if getattr(step, "clip", False):
        return None
    if kind == "MinMaxScaler":
        return step.scale_, step.min_
    if kind not in ("StandardScaler", "RobustScaler", "MaxAbsScaler"):
        return None
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    scale = 1.0 if step.scale_ is None else step.scale_.astype(float)
    shift = 0.0 if centre is None else -centre / scale
    return 1 / scale, shift


def _through_imputer(step: Any, columns: Sequence[Column]) -> list[Column]:
    """The outputs of a `SimpleImputer` or a `MissingIndicator`."""
    if not pd.isna(step.missing_values):
        columns = _shaped(columns, Shape.ARBITRARY)
    # What fills a new gap need not lie below the numbers that come after it.
    columns = [
        column.at_least(Shape.ARBITRARY) if column.has_new_gaps else column for column in columns
    ]
    is_indicator = hasattr(step, "features_")
    if is_indicator:
        return [columns[index].at_least(Shape.STEPPED) for index in step.features_]
    # A column with nothing to fill it with is dropped.
    fills = zip(columns, step.statistics_, strict=True)
    outputs = [column for column, fill in fills if not pd.isna(fill)]
    if step.add_indicator:
        outputs += _through_imputer(step.indicator_, columns)
    return outputs
