"""What a fitted model knows about its columns, found by following them through its steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import check_array

from evenhand.data.numbers import MISSING_TEXT
from evenhand.data.values import own_value
from evenhand.models.booster_levels import LevelEvidence, LightGBMLevels, xgboost_levels
from evenhand.models.formats.boosters import is_lightgbm, is_xgboost
from evenhand.models.formats.catboost_files import is_catboost
from evenhand.models.formats.foreign import ForeignModel
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.formats.silas import SilasForest
from evenhand.models.formats.statsmodels_results import StatsmodelsRegressor
from evenhand.models.known_classes import is_exact
from evenhand.models.steps import (
    binning_in,
    is_ebm,
    passes_through,
    running_steps,
    special_numbers,
    wrapped_models,
)

# For each position in a step's input, the user's column that arrives there unchanged.
Arrivals: TypeAlias = Sequence[str | None]

# Every estimator in these takes numbers alone.
_NUMERIC_MODULES = (
    "sklearn.decomposition",
    "sklearn.discriminant_analysis",
    "sklearn.ensemble._forest",
    "sklearn.ensemble._gb",
    "sklearn.linear_model",
    "sklearn.naive_bayes",
    "sklearn.neighbors",
    "sklearn.neural_network",
    "sklearn.preprocessing._data",
    "sklearn.preprocessing._discretization",
    "sklearn.preprocessing._polynomial",
    "sklearn.svm",
    "sklearn.tree",
)


@dataclass
class PipelineStructure:
    """What a model's steps show about the user's columns, each known by its name."""

    # The columns that reach a step which uses their values.
    read: set[str] = field(default_factory=set)
    # Those of `read` that enter, beside others, a step of the user's own, which may drop them.
    perhaps_read: set[str] = field(default_factory=set)
    numeric: set[str] = field(default_factory=set)
    categories: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    # The columns that the model must be given as pandas categories.
    categorical_dtype: set[str] = field(default_factory=set)
    # What an imputer writes in place of a missing value, which is no category of the data.
    fillers: dict[str, Any] = field(default_factory=dict)

    # What the model itself states about its numbers.
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    whole: set[str] = field(default_factory=set)
    # By column, the numbers that stand for a state, such as -1 for "never", and not an amount.
    special_codes: dict[str, list[float]] = field(default_factory=dict)

    # Categories whose levels the model does not tell.
    nominal: set[str] = field(default_factory=set)
    # By column, words that are categories to the model though they may look like gaps.
    texts: dict[str, frozenset[str]] = field(default_factory=dict)

    # Whether a booster's levels can be settled only with the data, and what there is to go on.
    needs_evidence: bool = False
    evidence: LevelEvidence | None = None

    def learn_dtype(self, column: str | None, levels: Sequence[Any]) -> None:
        """Record a column that the model must be given as a pandas category."""
        if column is not None:
            self.learn(column, levels)
            self.categorical_dtype.add(column)

    def learn(self, column: str | None, categories: Sequence[Any]) -> None:
        """Record a column's categories, without missing values and an imputer's filler."""
        if column is not None:
            known = [own_value(value) for value in categories if not pd.isna(value)]
            filler = self.fillers.get(column)
            self.categories[column] = tuple(value for value in known if value != filler)


def structure_of(
    estimator: Any, inputs: Sequence[str], evidence: LevelEvidence | None = None
) -> PipelineStructure:
    """Follow the columns named `inputs` through the model, and report what its steps show."""
    structure = PipelineStructure(evidence=evidence)
    _follow(estimator, inputs, structure)
    if evidence is not None:
        # The user's levels also serve a model that tells nothing of these columns.
        for column in evidence.given:
            if column not in structure.categories and column not in structure.numeric:
                structure.learn_dtype(column, evidence.levels_of(column))
    structure.evidence = None
    structure.numeric -= set(structure.categories)
    structure.perhaps_read -= structure.read
    structure.read |= structure.perhaps_read
    return structure


def _is_users_transformer(step: Any) -> bool:
    """Whether the step runs code that is not known, and so may drop any of its columns."""
    if isinstance(step, FunctionTransformer):
        # Histogram boosting passes its numbers through a mere check, inside a `partial`.
        function = getattr(step.func, "func", step.func)
        return not isinstance(function, np.ufunc) and function is not check_array
    return hasattr(step, "transform") and not hasattr(step, "predict") and not is_exact(step)


def _follow(step: Any, arrivals: Arrivals, structure: PipelineStructure) -> Arrivals:
    """Record what `step` does with the columns, and return those that leave it unchanged."""
    columns = _named(arrivals)
    if not columns or passes_through(step):
        return arrivals
    if isinstance(step, Pipeline):
        for part in running_steps(step):
            arrivals = _follow(part, arrivals, structure)
        return arrivals
    if isinstance(step, ColumnTransformer):
        return _follow_branches(step, arrivals, structure)
    members = wrapped_models(step)
    if members:
        for member in members:
            _follow(member, arrivals, structure)
        if getattr(step, "passthrough", False):
            # A stack's final model gets the columns themselves, beside its members' answers.
            structure.read |= columns
        return []
    if len(columns) > 1 and _is_users_transformer(step):
        structure.perhaps_read |= columns
        return []

    structure.read |= columns
    if isinstance(step, SimpleImputer):
        return _follow_imputer(step, arrivals, structure)
    _learn_column_kinds(step, arrivals, structure)
    return []


def _follow_branches(
    step: ColumnTransformer, arrivals: Arrivals, structure: PipelineStructure
) -> Arrivals:
    width = max(part.stop for part in step.output_indices_.values())
    departures: list[str | None] = [None] * width
    for name, branch, _ in step.transformers_:
        if branch != "drop":
            positions = step._transformer_to_input_indices[name]
            taken = [
                arrivals[position] if position < len(arrivals) else None for position in positions
            ]
            start = step.output_indices_[name].start
            unchanged = _follow(branch, taken, structure)
            departures[start : start + len(unchanged)] = unchanged
    return departures


def _follow_imputer(
    imputer: SimpleImputer, arrivals: Arrivals, structure: PipelineStructure
) -> Arrivals:
    fillers = list(zip(arrivals, imputer.statistics_, strict=False))
    if imputer.strategy == "constant" and imputer.statistics_.dtype == object:
        for column, filler in fillers:
            if column and isinstance(filler, str):
                structure.fillers[column] = filler
    if imputer.strategy in ("mean", "median"):
        structure.numeric |= _named(arrivals)
    # It drops a column for which it has no filler.
    return [column for column, filler in fillers if not pd.isna(filler)]


def _learn_column_kinds(step: Any, arrivals: Arrivals, structure: PipelineStructure) -> None:
    """Record which columns an encoder or a model takes as numbers, and which as categories."""
    columns = _named(arrivals)
    if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        for column, categories in zip(arrivals, step.categories_, strict=False):
            structure.learn(column, categories)
    elif isinstance(step, SilasForest):
        structure.numeric |= columns
        structure.categories |= step.categories
        structure.categorical_dtype |= step.categories.keys()
        structure.bounds = step.bounds
        structure.whole = set(step.whole)
    elif type(step).__name__.startswith("HistGradientBoosting"):
        structure.numeric |= columns
        if step._preprocessor is not None:
            _follow_branches(step._preprocessor, arrivals, structure)
    elif is_catboost(step):
        positions = step.get_cat_feature_indices()
        structure.nominal |= {arrivals[position] or "" for position in positions}
        structure.numeric |= columns - structure.nominal
        # It refuses a missing category, so any such word was one in training.
        structure.texts = dict.fromkeys(structure.nominal, MISSING_TEXT)
    elif isinstance(step, OnnxModel):
        structure.texts = {arrivals[position] or "": step.words for position in step.text_inputs}
        structure.nominal |= structure.texts.keys()
        for position, levels in step.categories.items():
            structure.learn(arrivals[position], levels)
    elif isinstance(step, ForeignModel):
        for position, levels in step.categories:
            structure.learn(arrivals[position], levels)
        for position in step.unknown_categories:
            _learn_unstored_levels(arrivals[position], structure)
    elif is_lightgbm(step):
        _learn_lightgbm_levels(step, arrivals, structure)
        structure.numeric |= columns
    elif is_xgboost(step):
        _learn_xgboost_levels(step, arrivals, structure)
        structure.numeric |= columns
    elif (process := binning_in(step)) is not None:
        _learn_binned_kinds(process, arrivals, structure)
    elif is_ebm(step):
        _learn_ebm_kinds(step, arrivals, structure)
    elif isinstance(step, StatsmodelsRegressor):
        _learn_statsmodels_kinds(step, columns, structure)
    elif type(step).__module__.startswith(_NUMERIC_MODULES):
        structure.numeric |= columns


def _learn_ebm_kinds(model: Any, arrivals: Arrivals, structure: PipelineStructure) -> None:
    for column, kind, bins in zip(arrivals, model.feature_types_in_, model.bins_, strict=False):
        if column is None:
            continue
        if kind == "continuous":
            structure.numeric.add(column)
            continue
        structure.nominal.add(column)
        levels = list(bins[0]) if bins else []
        # It keeps every level as text, which hides the type of a number or a truth value.
        are_numbers = pd.to_numeric(pd.Series(levels), errors="coerce").notna().all()
        if not are_numbers and not set(levels) <= {"False", "True"}:
            structure.learn(column, levels)


def _learn_binned_kinds(process: Any, arrivals: Arrivals, structure: PipelineStructure) -> None:
    for position, name in enumerate(process.variable_names):
        # It takes a frame's columns by name, and an array's by position.
        column = name if name in arrivals else next(iter(arrivals[position:]), None)
        binning = process.get_binned_variable(name)
        if column is not None and getattr(binning, "dtype", "numerical") == "categorical":
            structure.nominal.add(column)
            # The last bin holds any rare categories that were pooled.
            structure.learn(column, [level for levels in binning.splits for level in levels])
        elif column is not None and name in process.get_support(names=True):
            structure.special_codes[column] = special_numbers(binning.special_codes)


def _learn_statsmodels_kinds(
    model: StatsmodelsRegressor, columns: set[str], structure: PipelineStructure
) -> None:
    if not model.has_formula:
        structure.numeric |= columns
        return
    for factor in model.factors:
        if not (factor.is_plain_column and factor.columns[0] in columns):
            continue
        if factor.levels is None:
            structure.numeric.add(factor.columns[0])
        else:
            structure.learn(factor.columns[0], factor.levels)


def _learn_unstored_levels(column: str | None, structure: PipelineStructure) -> None:
    """Record a pandas category whose levels must come from the data or the definition."""
    if column is None:
        return
    structure.needs_evidence = True
    structure.nominal.add(column)
    if structure.evidence is not None and column in structure.evidence.frame:
        structure.learn_dtype(column, structure.evidence.levels_of(column))


def _learn_xgboost_levels(model: Any, arrivals: Arrivals, structure: PipelineStructure) -> None:
    if model.booster == "gblinear":
        return
    for position, levels in xgboost_levels(model.get_booster()).items():
        if levels is None:
            _learn_unstored_levels(arrivals[position], structure)
        else:
            structure.learn_dtype(arrivals[position], levels)


def _learn_lightgbm_levels(model: Any, arrivals: Arrivals, structure: PipelineStructure) -> None:
    stored = LightGBMLevels(model.booster_)
    structure.nominal |= _names_at(stored.nominal, arrivals)
    if not stored.lists:
        return
    structure.needs_evidence = True
    placement = stored.likely_placement
    if structure.evidence is not None:
        placement = stored.placement_in(arrivals, structure.evidence)
    if placement is None:
        structure.nominal |= _names_at(stored.possible_positions, arrivals)
        return
    for position, levels in zip(placement, stored.lists, strict=True):
        structure.learn_dtype(arrivals[position], levels)


def _named(arrivals: Arrivals) -> set[str]:
    """The user's columns among the arrivals."""
    return {column for column in arrivals if column is not None}


def _names_at(positions: Iterable[int], arrivals: Arrivals) -> set[str]:
    return _named([arrivals[position] for position in positions])
