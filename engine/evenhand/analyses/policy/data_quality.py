"""Tests of the evaluation data itself."""

from fractions import Fraction
from typing import Self

import pandas as pd
from pydantic import model_validator

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import Context
from evenhand.analyses.policy.limits import MaxShareOrOff, cannot_fail
from evenhand.data.table import require_columns
from evenhand.settings.field_types import Names, exact


class DataInvariantTest(PolicyTest):
    """The expected columns are there, and no column has too many missing values."""

    judges = "data"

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
        frame = _features(context)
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

    judges = "data"

    columns: Names = ()

    def judge(self, context: Context, judgement: Judgement) -> None:
        frame = _features(context)
        require_columns(frame, self.columns, "columns")
        gaps = frame[list(self.columns or frame.columns)].isna().sum()
        judgement.values = {str(name): float(number) for name, number in gaps.items() if number}
        judgement.at_most(
            "missing values", int(gaps.sum()), 0, "Null values found in validation data"
        )


def _features(context: Context) -> pd.DataFrame:
    if context.features.empty:
        raise NotEvaluableError("the data has no column but the label")
    return context.features
