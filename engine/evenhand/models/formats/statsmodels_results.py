"""A fitted statsmodels result as an estimator. Without a formula it takes columns by position."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.models.formats.statsmodels_formulas import terms_of
from evenhand.records import Floats

_CONSTANT_NAMES = ("const", "constant", "intercept")


def is_statsmodels(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("statsmodels.") and hasattr(estimator, "params")


class StatsmodelsRegressor:
    is_regressor = True

    def __init__(self, result: Any, chosen: Sequence[str]) -> None:
        """Wrap a fitted result. `chosen` is the definition's `inputs`."""
        self.result = result
        self.description = f"statsmodels {type(result.model).__name__}"
        # The position and value of a constant column, which the data need not hold.
        self.constant: tuple[int, float] | None = None
        self.has_formula = getattr(result.model, "formula", None) is not None
        if self.has_formula:
            self._name_formula_columns(chosen)
            return
        names = _column_names(result)
        constant = _constant_of(result.model, names)
        if constant is not None and len(chosen) != len(names):
            self.constant = constant
            position, _ = constant
            del names[position]
        self.n_features_in_ = len(names)
        is_made_up = all(re.fullmatch(r"x\d+|const", name) for name in names)
        had_names = type(result.model.data).__name__ == "PandasData" and result.model.exog_names
        was_given_array = is_made_up and not had_names
        if not was_given_array and set(chosen) <= set(names):
            self.feature_names_in_ = names

    def predict(self, rows: Any) -> NDArray[Any]:
        return self._expected(rows)

    def design(self, rows: Any) -> Floats:
        """The matrix that a result without a formula takes."""
        matrix = pd.DataFrame(rows).to_numpy(float, na_value=np.nan)
        if self.constant is None:
            return matrix
        position, value = self.constant
        return np.insert(matrix, position, value, axis=1)

    def _name_formula_columns(self, chosen: Sequence[str]) -> None:
        """Take the formula's columns for the model's, unless the definition lists its own."""
        self.factors = [factor for term in terms_of(self.result.model) for factor in term.factors]
        used = {name for factor in self.factors for name in factor.columns}
        if not chosen:
            self.feature_names_in_ = [name for name in self.result.model.data.frame if name in used]

    def _expected(self, rows: Any) -> Floats:
        """The result's own prediction: an amount, or one or several probabilities a row."""
        expected = self._by_formula(rows) if self.has_formula else self._by_position(rows)
        if np.isnan(expected).any():
            raise ValueError("it answers NaN for some rows")
        return expected.astype(float)

    def _by_formula(self, rows: pd.DataFrame) -> NDArray[Any]:
        # A formula drops rows with a missing value. Their row numbers bring them back as NaN.
        rows = rows.reset_index(drop=True)
        answered = pd.DataFrame(self.result.predict(rows))
        expected = np.asarray(answered.reindex(rows.index))
        return expected[:, 0] if expected.shape[1] == 1 else expected

    def _by_position(self, rows: Any) -> NDArray[Any]:
        return np.asarray(self.result.predict(self.design(rows)))


class StatsmodelsClassifier(StatsmodelsRegressor):
    is_regressor = False

    def __init__(self, result: Any, chosen: Sequence[str], classes: Sequence[Any]) -> None:
        super().__init__(result, chosen)
        self.classes_ = list(classes)

    def predict(self, rows: Any) -> NDArray[Any]:
        return np.asarray(np.take(self.classes_, self.predict_proba(rows).argmax(axis=1)))

    def predict_proba(self, rows: Any) -> Floats:
        shares = self._expected(rows)
        return np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares


def classes_of(result: Any) -> list[Any]:
    """The classes in the order of their probabilities; none if the model predicts an amount."""
    model = result.model
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if "MultinomialModel" in kinds:
        return [_level(name) for name in model._ynames_map.values()]
    if "OrderedModel" in kinds:
        return list(model.labels)
    is_binomial = type(getattr(model, "family", None)).__name__ == "Binomial"
    if not (is_binomial or "BinaryModel" in kinds):
        return []
    # Only a formula keeps the outcome's name when the result is saved without its data.
    names = model.endog_names if getattr(model, "formula", None) is not None else None
    if isinstance(names, list) and all(_level(name) != name for name in names):
        # A formula makes two columns of a text outcome, and the model predicts the first.
        return [_level(name) for name in reversed(names)]
    is_share = model.endog is not None and not np.isin(model.endog, (0, 1)).all()
    return [] if is_share else [0, 1]


def _level(name: Any) -> Any:
    """The level in a formula's column name: `good` from `outcome[good]`."""
    match = re.fullmatch(r".+?\[(.*)\]", str(name))
    return match[1] if match else name


def _column_names(result: Any) -> list[str]:
    model = result.model
    columns = getattr(getattr(model.data, "orig_exog", None), "columns", None)
    if columns is not None:
        return [str(name) for name in columns]
    # Further parameters, such as an ordered model's thresholds, follow those of the columns.
    extra = getattr(model, "k_extra", 0)
    if model.exog_names is None:
        # Saved without its data, a result keeps the names only if they had been asked for.
        positions = range(len(result._results.params) - extra)
        return ["const" if index == model.data.const_idx else f"x{index}" for index in positions]
    count = len(model.exog_names) - extra
    return [str(name) for name in model.exog_names[:count]]


def _constant_of(model: Any, names: Sequence[str]) -> tuple[int, float] | None:
    """The position and value of the model's constant column, if it is named as one.

    A column under another name may be an input that never varied in training.
    """
    position = getattr(model.data, "const_idx", None)
    if position is None or names[int(position)].casefold() not in _CONSTANT_NAMES:
        return None
    value = 1.0 if model.exog is None else float(model.exog[0, int(position)])
    return int(position), value
