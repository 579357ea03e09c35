"""Tests of the evaluation data itself, and of its drift from the training data."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator
from scipy.stats import ks_2samp

from evenhand.data.table import require_columns
from evenhand.errors import InputError
from evenhand.setting_types import Names, exact
from evenhand.suites.base import Judgement, PolicyTest
from evenhand.suites.context import Context
from evenhand.suites.limits import MaxPsi, MaxShareOrOff, MinShare, cannot_fail

# Keeps the logarithm of an empty bin's share finite.
_FLOOR = 1e-6


class DataInvariantTest(PolicyTest):
    """The expected columns are there, and no column has too many missing values."""

    expected_columns: Names = ()
    max_null_ratio: MaxShareOrOff = 0.02

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.expected_columns and not 0 <= self.max_null_ratio < 1:
            raise cannot_fail(
                self.max_null_ratio, "it turns max_null_ratio off and no column is expected"
            )
        return self

    def judge(self, context: Context, judgement: Judgement) -> None:
        frame = context.features
        absent = [name for name in self.expected_columns if name not in frame]
        if self.expected_columns:
            judgement.at_most("columns absent", len(absent), 0, f"Missing columns: {absent}")
        if self.max_null_ratio >= 0:
            shares = {
                str(name): Fraction(int(gaps), len(frame))
                for name, gaps in frame.isna().sum().items()
            }
            judgement.values = {name: float(share) for name, share in shares.items() if share}
            heavy = {
                name: float(share)
                for name, share in shares.items()
                if share > exact(self.max_null_ratio)
            }
            failure = f"Columns exceed null ratio {self.max_null_ratio}: {heavy}"
            judgement.at_most(
                "largest share missing",
                max(shares.values(), default=0),
                self.max_null_ratio,
                failure,
            )


class NoNullTest(PolicyTest):
    """No value is missing."""

    columns: Names = ()

    def judge(self, context: Context, judgement: Judgement) -> None:
        require_columns(context.features, self.columns, "columns")
        gaps = context.features[list(self.columns or context.features.columns)].isna().sum()
        judgement.values = {str(name): float(number) for name, number in gaps.items() if number}
        judgement.at_most(
            "missing values", int(gaps.sum()), 0, "Null values found in validation data"
        )


class _DriftTest(PolicyTest):
    feature_cols: Names = ()

    def pairs(
        self, context: Context, judgement: Judgement
    ) -> Iterator[tuple[str, "pd.Series[Any]", "pd.Series[Any]"]]:
        """Each column's name, training values and evaluation values."""
        if context.inputs.training is None:
            raise InputError(
                "It needs the training data: give --train-data, or 'train_data' in a definition."
            )
        training = context.inputs.training.frame.drop(
            columns=context.definition.label or [], errors="ignore"
        )
        require_columns(training, self.feature_cols, "In the training data")
        numeric = [
            *training.select_dtypes("number"),
            *(
                name
                for name in context.features.select_dtypes("number")
                if name in training or name in context.inputs.anatomy.read
            ),
        ]
        for name in self.feature_cols or dict.fromkeys(map(str, numeric)):
            if name not in training:
                judgement.cannot_tell(f"the training data lacks the model's input '{name}'")
            elif name not in context.features:
                judgement.failure = (
                    judgement.failure or f"Column {name!r} missing from validation data"
                )
            elif _is_numeric(training[name]) != _is_numeric(context.features[name]):
                raise InputError(f"'{name}' holds numbers in one file and text in the other.")
            else:
                yield name, training[name], context.features[name]


class DataDriftTest(_DriftTest):
    """No feature's population stability index against the training data is over max_psi."""

    max_psi: MaxPsi = 0.25
    n_bins: Annotated[int, Field(ge=2, le=1000)] = 10

    def judge(self, context: Context, judgement: Judgement) -> None:
        for name, before, now in self.pairs(context, judgement):
            index = stability_index(before, now, self.n_bins)
            judgement.at_most(
                f"PSI of {name}",
                index,
                self.max_psi,
                f"PSI for {name} = {index:.4f} exceeds max_psi {self.max_psi}",
            )


class KSTest(_DriftTest):
    """Kolmogorov and Smirnov's test finds no feature that differs from the training data."""

    min_p_value: MinShare = 0.05

    def judge(self, context: Context, judgement: Judgement) -> None:
        for name, before, now in self.pairs(context, judgement):
            if not _is_numeric(before):
                raise InputError(
                    f"'{name}' holds text, which has no order. Test it with data_drift."
                )
            if before.isna().all() or now.isna().all():
                judgement.cannot_tell(f"'{name}' has no values")
                continue
            p = float(ks_2samp(before.dropna(), now.dropna()).pvalue)
            judgement.at_least(
                f"p-value of {name}",
                p,
                self.min_p_value,
                f"KS p-value for {name} = {p:.4g} < min_p_value {self.min_p_value}",
            )


def stability_index(before: "pd.Series[Any]", now: "pd.Series[Any]", bins: int) -> float:
    """Over the training data's quantiles. A common value, a category or a gap has its own bin."""
    values = pd.concat([before, now], ignore_index=True)
    if _is_numeric(before) and before.notna().any():
        known, numbers = before.dropna().to_numpy(float), values.to_numpy(float, na_value=np.nan)
        edges = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="lower"))
        common = [edge for edge in edges if (known == edge).mean() > 1 / bins]
        values = pd.Series(2 * np.searchsorted(edges, numbers) + np.isin(numbers, common)).where(
            values.notna()
        )
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    expected, actual = (
        np.bincount(part, minlength=len(levels)) / len(part) + _FLOOR
        for part in np.split(codes, [len(before)])
    )
    return float((actual - expected) @ np.log(actual / expected))


def _is_numeric(column: "pd.Series[Any]") -> bool:
    return pd.api.types.is_numeric_dtype(column)
