"""A logit or least squares from statsmodels, with robust errors and average marginal effects."""

import gc
import math
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigvalsh
from scipy.special import expit, stdtr, stdtrit

from evenhand.analyses.controls.design import Design, NoFitError
from evenhand.records import Estimate, Floats
from evenhand.stats.evidence import Mean

_MOST_STEPS = 30
_CONVERGED = 1e-4
# With less than this share of the design's information, a coefficient is running off to infinity.
_VANISHING = 1e-10
# Above this many rows, statsmodels' copies of the matrix are worth freeing at once.
_MANY_ROWS = 100_000


@dataclass(frozen=True)
class Spread:
    """A figure with its standard error, and the degrees of freedom of that error."""

    value: float
    error: float
    freedom: float

    @property
    def p_value(self) -> float:
        if self.error == 0:
            return float(self.value == 0)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    def estimate(self, method: str, unit: float = 1) -> Estimate:
        margin = float(stdtrit(self.freedom, 0.975)) * self.error
        ends = (self.value - margin) / unit, (self.value + margin) / unit
        return Estimate(value=self.value / unit, low=ends[0], high=ends[1], method=method)

    def exponential(self, method: str) -> Estimate | None:
        """The estimate of a figure whose logarithm this is. None where that has no finite end."""
        logarithm = self.estimate(method)
        assert logarithm.low is not None
        assert logarithm.high is not None
        if logarithm.high > math.log(1e100):
            return None
        low, value, high = map(math.exp, (logarithm.low, self.value, logarithm.high))
        return Estimate(value=value, low=low, high=high, method=method)


def mean_difference(group: Mean, reference: Mean) -> Spread:
    """The difference of two means, with Welch's error."""
    return _welch(group.value - reference.value, [(group, 1), (reference, 1)])


def log_ratio_of_means(group: Mean, reference: Mean) -> Spread | None:
    """The logarithm of the ratio of two means. None unless both are positive."""
    if min(group.value, reference.value) <= 0:
        return None
    parts = [(group, group.value), (reference, reference.value)]
    return _welch(math.log(group.value / reference.value), parts)


def _welch(value: float, parts: list[tuple[Mean, float]]) -> Spread:
    """Join the errors of independent means, each over its own unit."""
    freedoms = np.array([mean.effective_rows - 1 for mean, _ in parts])
    variances = np.array([(mean.standard_error / unit) ** 2 for mean, unit in parts])
    variances *= (freedoms + 1) / freedoms
    total = variances.sum()
    freedom = 1 / ((variances / total) ** 2 / freedoms).sum() if total else freedoms.sum()
    return Spread(value, math.sqrt(total), float(freedom))


@dataclass(frozen=True)
class Margins:
    """The mean outcome of all rows as one group, against their mean as the reference."""

    difference: Spread
    # None unless both means are positive.
    log_ratio: Spread | None


@dataclass(frozen=True)
class Fit:
    design: Design
    outcome: Floats
    weights: Floats
    parameters: Floats
    is_logit: bool

    @classmethod
    def of(cls, design: Design, outcome: Floats, weights: Floats, is_logit: bool) -> "Fit":
        """Fit the outcome. Raises NoFitError where the columns leave nothing of it to chance."""
        weights = weights / weights.mean()
        parameters = _parameters(design.matrix, outcome, weights, is_logit)
        if len(outcome) > _MANY_ROWS:
            gc.collect()
        if parameters is not None:
            fit = cls(design, outcome, weights, parameters, is_logit)
            if not fit._is_degenerate():
                return fit
        raise NoFitError("fixed", [term.control.name for term in design.terms if term.control])

    def coefficient(self, column: int) -> Spread:
        influence = self._scores * (self.design.matrix @ self._bread[column])
        return self._spread(self.parameters[column], influence, self._bread[column])

    def margins(self, column: int) -> Margins:
        """The average marginal effect of a group's column, with errors by the delta method."""
        own, own_gradient, own_influence = self._mean_as(column)
        other, other_gradient, other_influence = self._as_reference
        direction = self._bread @ (own_gradient - other_gradient)
        difference = self._spread(own - other, own_influence - other_influence, direction)
        log_ratio = None
        if min(own, other) > 0:
            influence = own_influence / own - other_influence / other
            log_ratio = self._spread(math.log(own / other), influence, direction)
        return Margins(difference, log_ratio)

    def _spread(self, value: float, influence: Floats, direction: Floats) -> Spread:
        """Sum the rows' influences. An error that few rows decide has few degrees of freedom."""
        shares = (self.design.matrix @ direction * self.weights) ** 2 * self._slopes
        freedom = max(shares.sum() ** 2 / (shares @ shares) - 1, 1)
        return Spread(float(value), float(np.linalg.norm(influence)), float(freedom))

    @cached_property
    def _as_reference(self) -> tuple[float, Floats, Floats]:
        return self._mean_as(None)

    def _mean_as(self, column: int | None) -> tuple[float, Floats, Floats]:
        """The mean outcome were every row in one group, its gradient, and each row's influence."""
        matrix = self.design.matrix
        groups = list(self.design.group_columns.values())
        without_groups = self.parameters.copy()
        without_groups[groups] = 0
        shift = 0 if column is None else self.parameters[column]
        means = self._means_at(matrix @ without_groups + shift)
        shares = self.weights / self.weights.sum()
        gradient = (shares * self._slopes_at(means)) @ matrix
        gradient[groups] = 0
        if column is not None:
            gradient[column] = gradient[0]
        mean = float(shares @ means)
        through_fit = self._scores * (matrix @ (self._bread @ gradient))
        return mean, gradient, shares * (means - mean) + through_fit

    def _means_at(self, linear: Floats) -> Floats:
        return np.asarray(expit(linear)) if self.is_logit else linear

    def _slopes_at(self, means: Floats) -> Floats:
        return means * (1 - means) if self.is_logit else np.ones(len(means))

    @cached_property
    def _means(self) -> Floats:
        return self._means_at(self.design.matrix @ self.parameters)

    @cached_property
    def _slopes(self) -> Floats:
        return self._slopes_at(self._means)

    @cached_property
    def _information(self) -> Floats:
        matrix = self.design.matrix
        return (matrix.T * (self.weights * self._slopes)) @ matrix

    @cached_property
    def _bread(self) -> Floats:
        return np.asarray(np.linalg.inv(self._information), dtype=float)

    @cached_property
    def _scores(self) -> Floats:
        """The weighted residuals, enlarged for each row's pull on its own fit (HC2)."""
        matrix = self.design.matrix
        leverage = np.einsum("ij,ij->i", matrix @ self._bread, matrix) * self.weights * self._slopes
        residuals = self.weights * (self.outcome - self._means)
        return np.asarray(residuals / np.sqrt(np.maximum(1 - leverage, 1e-8)))

    def _is_degenerate(self) -> bool:
        if self.is_logit:
            matrix = self.design.matrix
            gram = (matrix.T * self.weights) @ matrix
            if eigvalsh(self._information, gram)[0] < _VANISHING:
                return True
            next_step = self._bread @ (self.weights * (self.outcome - self._means) @ matrix)
            return bool(np.abs(next_step).max() > _CONVERGED)
        # The groups may fix an amount, which is a gap like any other. The controls may not.
        groups = list(self.design.group_columns.values())
        gaps = self.design.matrix[:, groups] @ self.parameters[groups]
        unexplained = self.outcome - self._means + gaps
        return bool(unexplained.std() < 1e-7 * self.outcome.std())


def _parameters(matrix: Floats, outcome: Floats, weights: Floats, is_logit: bool) -> Floats | None:
    """The fitted coefficients, or None where a logit breaks down."""
    # Imported here, since it takes a second and most audits fit nothing.
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    if not is_logit:
        return np.asarray(WLS(outcome, matrix, weights).fit(method="qr").params)
    start = np.zeros(matrix.shape[1])
    # Its warnings are of separation, which the caller reports.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        model = GLM(outcome, matrix, Binomial(), var_weights=weights)
        try:
            # Newton's method holds far fewer copies of the matrix than the default does.
            result = model.fit(start, _MOST_STEPS, "newton", max_start_irls=0, optim_hessian="eim")
        except np.linalg.LinAlgError:
            return None
    return np.asarray(result.params) if np.isfinite(result.params).all() else None
