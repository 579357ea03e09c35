"""Tests of the evaluation data itself."""

from fractions import Fraction
from typing import Self

import pandas as pd
from pydantic import Field, model_validator

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.limits import MaxShareOrOff, cannot_fail
from evenhand.data.table import require_columns
from evenhand.errors import InputError
from evenhand.settings.field_types import Names, exact


class DataInvariantTest(PolicyTest):
    """The expected columns are there, and no column has too many missing values."""

    title = "Expected columns, few missing values"

    judges = "data"

    expected_columns: Names = Field((), title="Columns that must be there")
    max_null_ratio: MaxShareOrOff = Field(
        0.02,
        title="Largest share missing",
        description="Of any one column, such as 0.02 for 2%. 1 turns this limit off.",
    )

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        limits_missing_values = 0 <= self.max_null_ratio < 1
        if not self.expected_columns and not limits_missing_values:
            refusal = cannot_fail(
                self.max_null_ratio, "it turns max_null_ratio off and no column is expected"
            )
            raise InputError(
                str(refusal),
                setting=("max_null_ratio",),
                in_form="The test cannot fail, with this limit off and no column expected.",
            )
        return self

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        frame = _features(context)
        if self.expected_columns:
            absent = [name for name in self.expected_columns if name not in frame]
            judgement.at_most("columns absent", len(absent), 0, f"Missing columns: {absent}")
        if self.max_null_ratio >= 0:
            self._judge_missing_values(frame, judgement)

    def _judge_missing_values(self, frame: pd.DataFrame, judgement: Judgement) -> None:
        limit = self.max_null_ratio
        gaps = frame.isna().sum()
        shares = {str(name): Fraction(int(count), len(frame)) for name, count in gaps.items()}
        judgement.values = {name: float(share) for name, share in shares.items() if share}
        over_limit = {name: float(share) for name, share in shares.items() if share > exact(limit)}
        failure = f"Columns exceed null ratio {limit}: {over_limit}"
        largest = max(shares.values(), default=0)
        judgement.at_most("largest share missing", largest, limit, failure)


class NoNullTest(PolicyTest):
    """No value is missing."""

    title = "No missing values"

    judges = "data"

    columns: Names = Field((), title="Columns", description="By default all but the true outcome.")

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        frame = _features(context)
        require_columns(frame, self.columns, ("columns",))
        names = list(self.columns or frame.columns)
        gaps = frame[names].isna().sum()
        judgement.values = {str(name): float(count) for name, count in gaps.items() if count}
        failure = "Null values found in validation data"
        judgement.at_most("missing values", int(gaps.sum()), 0, failure)


def _features(context: PolicyContext) -> pd.DataFrame:
    if context.features.empty:
        raise NotEvaluableError("the data has no column but the label")
    return context.features
