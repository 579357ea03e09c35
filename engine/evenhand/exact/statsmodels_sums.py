"""Reading a statsmodels result as a weighted sum behind a link."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from evenhand.exact import heads
from evenhand.exact.form import Head, UnsupportedError
from evenhand.exact.formulas import FormulaDesign
from evenhand.exact.known import require_known_class
from evenhand.exact.origins import Column, InnerStep
from evenhand.exact.parts import Linear, Parts
from evenhand.models.formats.statsmodels_results import StatsmodelsRegressor
from evenhand.records import Floats


def _gumbel_minimum(raw: Floats) -> Floats:
    return np.asarray(-np.expm1(-np.exp(raw.clip(max=700))))


def _gumbel_maximum(raw: Floats) -> Floats:
    return np.asarray(np.exp(-np.exp(-raw.clip(min=-700))))


def _cauchy(raw: Floats) -> Floats:
    return np.asarray(np.arctan2(1, -raw) / np.pi)


# What each link makes of the sum, by the link's name in lower case. These give probabilities.
_SHARES: dict[str, Callable[[Floats], Floats]] = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": _gumbel_minimum,
    "loglog": _gumbel_maximum,
    "cauchy": _cauchy,
}
_AMOUNTS: dict[str, Callable[[Floats], Floats] | None] = {"identity": None, "log": np.exp}
# The link of each model that has but one.
_LINKS = {
    "Logit": "logit",
    "Probit": "probit",
    "Poisson": "log",
    **dict.fromkeys(("OLS", "WLS", "GLS", "RLM", "QuantReg"), "identity"),
}


@dataclass(frozen=True)
class _PositionalDesign(InnerStep):
    """The columns as numbers, with the constant in its place."""

    estimator: StatsmodelsRegressor

    def transform(self, rows: Any) -> Floats:
        return self.estimator.design(rows)

    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        outputs = list(columns)
        if self.estimator.constant is not None:
            position, value = self.estimator.constant
            outputs.insert(position, Column.constant(value))
        return outputs


def read_statsmodels(estimator: StatsmodelsRegressor) -> Parts:
    result = estimator.result
    for part in (result, getattr(result, "_results", result), result.model):
        require_known_class(part)
    weights = np.asarray(result.params, dtype=float)
    kind = type(result.model).__name__
    if kind == "MNLogit":
        weights, head = _multinomial(weights)
    else:
        head = _head(_link_of(result.model), is_classifier=not estimator.is_regressor)
        weights = weights[:, None]
    design = FormulaDesign(result) if estimator.has_formula else _PositionalDesign(estimator)
    linear = Linear(weights, np.zeros(weights.shape[1]), is_single_precision=False)
    return Parts((design,), linear, head)


def _multinomial(weights: Floats) -> tuple[Floats, Head]:
    """The weights and the head of a model whose first class always scores 0."""
    if weights.shape[1] == 1:
        return weights, heads.logistic()
    return np.insert(weights, 0, 0.0, axis=1), heads.softmax()


def _link_of(model: Any) -> str:
    kind = type(model).__name__
    if kind in _LINKS:
        return _LINKS[kind]
    if kind != "GLM":
        raise UnsupportedError(f"statsmodels' {kind} is not a known additive model")
    require_known_class(model.family)
    require_known_class(model.family.link)
    return type(model.family.link).__name__.lower()


def _head(link: str, is_classifier: bool) -> Head:
    if link == "logit" and is_classifier:
        return heads.logistic()
    if link in _SHARES:
        return heads.share(_SHARES[link]) if is_classifier else heads.value(_SHARES[link])
    if link in _AMOUNTS and not is_classifier:
        return heads.value(_AMOUNTS[link])
    raise UnsupportedError(f"its link is {link}")
