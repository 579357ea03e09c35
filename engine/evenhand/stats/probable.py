"""Rates of groups to which each row belongs only with some probability.

The model is one rate for each group: a row's chance of the event is the mean of those rates, by its
probabilities. The likeliest rates are those on which the EM algorithm settles.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evenhand.records import Bools, Floats
from evenhand.stats.intervals import RESAMPLES
from evenhand.stats.weighted import as_fraction

# Keeps a likelihood above 0 during the search.
_MARGIN = 1e-10
# Gives groups that the probabilities cannot tell apart a vast variance, and not an infinite one.
_RIDGE = 1e-6
# The rows of most influence are resampled one by one. The sum of the rest is as good as normal.
_RESAMPLED_ROWS = 1000
# A draw stays this share of the way inside 0 and 1, so that every ratio of draws is finite.
_INSIDE = 0.001


@dataclass(frozen=True, eq=False)
class ProbableRate:
    """The evidence behind one group's rate. It is compared only with another of the same fit."""

    value: float
    # The expected number of members.
    rows: int
    # The rate in each of the resamples that all the fit's groups share.
    draws: Floats
    # The name of the estimate's method.
    method: str
    # Its place in the two matrices.
    index: int
    covariance: Floats
    # The covariance that the rates would have if all were equal, over a single row's variance.
    design: Floats

    @property
    def exact(self) -> Fraction:
        return as_fraction(self.value)

    @property
    def complement(self) -> "ProbableRate":
        return replace(self, value=1 - self.value, draws=1 - self.draws)

    @property
    def effective_rows(self) -> float:
        """The number of rows of known group that would tell as much."""
        return round(1 / float(self.design[self.index, self.index]), 3)

    @property
    def effective_counts(self) -> tuple[float, float]:
        return self.value * self.effective_rows, self.effective_rows

    def counts_against(self, other: "ProbableRate") -> tuple[float, float]:
        """The effective counts for a comparison: fewer, where the two groups share rows."""
        apart = float(self.design.diagonal()[[self.index, other.index]].sum())
        rows = self.effective_rows * apart / self._variance_against(other, self.design)
        return self.value * rows, rows

    def error_against(self, other: "ProbableRate") -> float:
        """The standard error of the difference."""
        return math.sqrt(self._variance_against(other, self.covariance))

    def _variance_against(self, other: "ProbableRate", matrix: Floats) -> float:
        own, theirs = self.index, other.index
        return float(matrix[own, own] + matrix[theirs, theirs] - 2 * matrix[own, theirs])


class ProbableRates(NamedTuple):
    """Each group's rate by both methods, from the same resamples."""

    fitted: list[ProbableRate]
    # The means of the rows by their probabilities, which shrink gaps.
    means: list[ProbableRate]


@dataclass(frozen=True)
class Mixture:
    """Rows with an event or none, a weight, and a probability of each group."""

    is_event: Bools
    # By row and group. Each row sums to 1.
    probabilities: Floats
    weights: Floats

    @cached_property
    def totals(self) -> Floats:
        """Each group's expected weight."""
        return self.weights @ self.probabilities

    @cached_property
    def mean_rates(self) -> Floats:
        return np.minimum((self.weights * self.is_event) @ self.probabilities / self.totals, 1)

    @cached_property
    def fitted_rates(self) -> Floats:
        """The likeliest rates.

        EM alone takes thousands of steps where the probabilities say little, so L-BFGS finds its
        fixed point. A last step of EM makes the rate of a group of certain members exact.
        """
        scale = np.sqrt(self.totals)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            likelihoods = self._likelihoods(scaled / scale)
            gradient = (self.weights * self._signs / likelihoods) @ self.probabilities
            return -float(self.weights @ np.log(likelihoods)), -gradient / scale

        start = np.clip(self.mean_rates, 0.01, 0.99) * scale
        bounds = np.outer(scale, [_MARGIN, 1 - _MARGIN]).tolist()
        found = minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": 1e-15, "gtol": 1e-7},
        )
        return self._em_step(found.x / scale)

    def expected_events(self) -> Floats:
        """Each group's number of rows with the event, by the fit, and whatever they weigh."""
        chances = self.probabilities[self.is_event] * self.fitted_rates
        return np.asarray((chances / chances.sum(axis=1, keepdims=True)).sum(axis=0))

    def smoothed(self) -> "Mixture":
        """Add half an event and half its opposite to each group, so that either can occur."""
        groups = len(self.totals)
        half = self._typical_weights / 2
        return Mixture(
            np.concatenate([self.is_event, np.repeat([True, False], groups)]),
            np.vstack([self.probabilities, np.eye(groups), np.eye(groups)]),
            np.concatenate([self.weights, half, half]),
        )

    def design(self) -> Floats:
        """The covariance of the fitted rates if all were equal, over a single row's variance."""
        weighted = self.probabilities * self.weights[:, None]
        ridge = _RIDGE * np.diag(self._typical_weights)
        inverse = np.linalg.inv(weighted.T @ self.probabilities + ridge)
        spread = weighted.T @ weighted + ridge * self._typical_weights
        return np.asarray(inverse @ spread @ inverse)

    def influence_on_fit(self) -> Floats:
        """By row and group, how far the row moves the fitted rate."""
        slopes = self._signs / self._likelihoods(self.fitted_rates)
        scores = self.probabilities * slopes[:, None]
        weighted = scores * self.weights[:, None]
        return weighted @ np.linalg.inv(weighted.T @ scores)

    def influence_on_means(self) -> Floats:
        deviations = self.is_event[:, None] - self.mean_rates
        return self.probabilities * self.weights[:, None] * deviations / self.totals

    @cached_property
    def _signs(self) -> Floats:
        return np.where(self.is_event, 1.0, -1.0)

    @cached_property
    def _typical_weights(self) -> Floats:
        return self.weights**2 @ self.probabilities / self.totals

    def _likelihoods(self, rates: Floats) -> Floats:
        chances = self.probabilities @ rates
        return np.where(self.is_event, chances, 1 - chances)

    def _em_step(self, rates: Floats) -> Floats:
        """Weigh each row by its probability times the likelihood of its event, and take rates."""
        shares = self.weights / self._likelihoods(rates)
        events = rates * ((shares * self.is_event) @ self.probabilities)
        others = (1 - rates) * ((shares * ~self.is_event) @ self.probabilities)
        stepped = events / (events + others)
        # What is left of the search's margin is no event.
        return np.where(np.minimum(stepped, 1 - stepped) < 10 * _MARGIN, stepped.round(), stepped)


def probable_rates(mixture: Mixture, rng: np.random.Generator) -> ProbableRates:
    """Estimate each group's rate, and resample the rows for all groups at once."""
    groups = len(mixture.totals)
    smoothed = mixture.smoothed()
    influence = np.hstack([smoothed.influence_on_fit(), smoothed.influence_on_means()])
    centres = np.concatenate([smoothed.fitted_rates, smoothed.mean_rates])
    draws = centres + _resampled_sums(influence, 2 * groups, rng)
    draws = np.clip(draws, _INSIDE * centres, 1 - _INSIDE * (1 - centres))
    sizes = expected_sizes(mixture.probabilities)
    design = mixture.design()

    def rates(values: Floats, part: slice, method: str) -> list[ProbableRate]:
        covariance = influence[:, part].T @ influence[:, part]
        by_group = draws[:, part].T
        return [
            ProbableRate(value, sizes[index], by_group[index], method, index, covariance, design)
            for index, value in enumerate(values.tolist())
        ]

    fitted = rates(mixture.fitted_rates, slice(groups), "em, joint bootstrap")
    return ProbableRates(fitted, rates(mixture.mean_rates, slice(groups, None), "joint bootstrap"))


def expected_sizes(probabilities: Floats) -> list[int]:
    """Each group's expected number of rows, rounded so that they add up to all the rows."""
    expected = probabilities.sum(axis=0)
    sizes = np.floor(expected).astype(int)
    largest_remainders = np.argsort(sizes - expected, kind="stable")
    sizes[largest_remainders[: len(probabilities) - sizes.sum()]] += 1
    return [int(size) for size in sizes]


def _resampled_sums(influence: Floats, half_rows: int, rng: np.random.Generator) -> Floats:
    """Draw how far the rates move when each row gets a random weight: a Bayesian bootstrap.

    The last `half_rows` are those that smoothing added.
    """
    rows, halves = influence[:-half_rows], influence[-half_rows:]
    leverage = (rows**2 / np.einsum("ij,ij->j", influence, influence)).max(axis=1)
    order = np.argsort(-leverage, kind="stable")
    foremost, rest = rows[order[:_RESAMPLED_ROWS]], rows[order[_RESAMPLED_ROWS:]]
    sums = (rng.standard_exponential((RESAMPLES, len(foremost))) - 1) @ foremost
    sums += (rng.gamma(0.5, 2, (RESAMPLES, half_rows)) - 1) @ halves
    origin = np.zeros(influence.shape[1])
    return sums + rng.multivariate_normal(origin, rest.T @ rest, RESAMPLES, check_valid="ignore")
