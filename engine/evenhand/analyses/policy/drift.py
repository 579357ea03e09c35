"""Tests of the evaluation data's drift from the training data."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import ks_2samp

from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.limits import MaxPsi, MinShare
from evenhand.data.table import require_columns
from evenhand.errors import InputError, listing, with_remedy
from evenhand.records import Ints
from evenhand.settings.field_types import Names

_USUAL_MAX_PSI = 0.25
_USUAL_BINS = 10
# Keeps the logarithm of an empty bin's share finite.
_FLOOR = 1e-6
# Categories expected in fewer rows of the smaller file share one bin.
_RARE_ROWS = 5
# The share of rows that a comparison may be blind to: rare categories, or a change in gaps.
_MOST_UNSEEN = 0.25
_NAMED_COLUMNS = 30
_RARE_BIN = 0


@dataclass(frozen=True)
class ColumnPair:
    """One column, in the training data and in the evaluation data."""

    name: str
    training: "pd.Series[Any]"
    evaluation: "pd.Series[Any]"
    # Also true of numbers that are the codes of categories.
    is_category: bool
    # Whether the test cannot pass without it: it was asked for, or the decisions rest on it.
    is_needed: bool

    @property
    def is_text(self) -> bool:
        return not _is_numeric(self.training)

    def stability_index(self, bins: int) -> float:
        """The population stability index, in which the gaps have a bin of their own."""
        row_bins = self._category_bins() if self.is_category else self._quantile_bins(bins)
        bin_count = row_bins.max() + 1
        expected, actual = (
            np.bincount(part, minlength=bin_count) / len(part) + _FLOOR
            for part in self._by_file(row_bins)
        )
        return float((actual - expected) @ np.log(actual / expected))

    @property
    def rare_share(self) -> float:
        """The share of rows in rare categories, in the file that has more of them."""
        if not self.is_category:
            return 0.0
        shares = [(part == _RARE_BIN).mean() for part in self._by_file(self._category_bins())]
        return float(max(shares))

    def _by_file(self, row_bins: Ints) -> list[Ints]:
        """The bins of the training rows, and those of the evaluation rows."""
        return np.split(row_bins, [len(self.training)])

    def _category_bins(self) -> Ints:
        """Each row's bin, of both files in turn. Rare categories share one, and gaps have bin 1."""
        values = pd.concat([self.training.astype(object), self.evaluation.astype(object)])
        codes, _ = pd.factorize(values)
        is_gap = codes == -1
        row_bins = codes + 2
        smaller_file_rows = min(len(self.training), len(self.evaluation))
        expected_rows = np.bincount(row_bins) * smaller_file_rows / len(values)
        is_rare = (expected_rows[row_bins] < _RARE_ROWS) & ~is_gap
        return np.where(is_rare, _RARE_BIN, row_bins)

    def _quantile_bins(self, bins: int) -> Ints:
        """Each row's bin among the training quantiles, of both files in turn. Gaps have bin 0."""
        known = self.training.dropna().to_numpy(float)
        numbers = np.concatenate(
            [part.to_numpy(float, na_value=np.nan) for part in (self.training, self.evaluation)]
        )
        levels = np.arange(1, bins) / bins
        edges = np.unique(np.quantile(known, levels, method="lower")) if len(known) else known
        # The spans between edges have the odd bins, which leaves one for each common value.
        row_bins = 1 + 2 * np.searchsorted(edges, numbers)
        common_values = [edge for edge in edges if (known == edge).mean() > 1 / bins]
        row_bins[np.isin(numbers, common_values)] += 1
        return np.where(np.isnan(numbers), 0, row_bins)


class DriftTest(PolicyTest):
    """The base of the tests that compare the two files column by column."""

    judges = "data"

    feature_cols: Names = Field(
        (), title="Columns", description="By default the model's inputs and every other number."
    )

    def compare(self, pair: ColumnPair, judgement: Judgement) -> bool:
        """Hold one column to the limit, and return whether that could be done."""
        raise NotImplementedError

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        training = _training_features(context)
        require_columns(training, self.feature_cols, "In the training data")
        needed = self.feature_cols or context.columns_read
        names = self.feature_cols or _default_columns(context, training)
        compared = set()
        for name in names:
            if name not in training:
                judgement.cannot_tell(f"the training data lacks the model's input '{name}'")
            elif name not in context.features:
                judgement.fail(f"Column {name!r} missing from validation data")
            elif training[name].isna().all() and context.features[name].isna().all():
                if name in needed:
                    judgement.cannot_tell(f"'{name}' has no values")
            else:
                pair = _pair(context, training[name], is_needed=name in needed)
                if self.compare(pair, judgement):
                    compared.add(name)
        candidates = self.feature_cols or dict.fromkeys([*training, *context.features])
        skipped = [name for name in candidates if name not in compared]
        if skipped:
            judgement.notes.append(f"Not compared: {listing(skipped, _NAMED_COLUMNS)}.")


class DataDriftTest(DriftTest):
    """No input of the model, and no other number, has a stability index (PSI) over the limit."""

    title = "No drift: stability index"

    max_psi: MaxPsi = Field(
        _USUAL_MAX_PSI,
        title="Largest index allowed",
        description="Against the training data. 0.25 is a large shift.",
    )
    n_bins: Annotated[int, Field(ge=2, le=1000)] = Field(
        _USUAL_BINS,
        title="Number of bins",
        description="Numbers are cut at the training data's quantiles.",
    )

    def compare(self, pair: ColumnPair, judgement: Judgement) -> bool:
        psi = pair.stability_index(self.n_bins)
        failure = f"PSI for {pair.name} = {psi:.4f} exceeds max_psi {self.max_psi}"
        judgement.at_most(f"PSI of {pair.name}", psi, self.max_psi, failure)
        is_comparable = pair.rare_share <= _MOST_UNSEEN
        if pair.is_needed and not is_comparable:
            judgement.cannot_tell(
                f"too many rows of '{pair.name}' are in categories too rare to compare"
            )
        return is_comparable


class KSTest(DriftTest):
    """Kolmogorov and Smirnov's test finds no number that differs from the training data."""

    title = "No drift: Kolmogorov-Smirnov"

    min_p_value: MinShare = Field(0.05, title="Smallest p-value allowed")

    def compare(self, pair: ColumnPair, judgement: Judgement) -> bool:
        name = pair.name
        if pair.is_text:
            self._pass_over_text(pair, judgement)
            return False
        training = pair.training.dropna().to_numpy(float)
        evaluation = pair.evaluation.dropna().to_numpy(float)
        if not len(training) or not len(evaluation):
            judgement.cannot_tell(f"'{name}' has no values")
            return False
        p_value = float(ks_2samp(training, evaluation).pvalue)
        failure = f"KS p-value for {name} = {p_value:.4g} < min_p_value {self.min_p_value}"
        judgement.at_least(f"p-value of {name}", p_value, self.min_p_value, failure)
        if _least_p_value(len(training), len(evaluation)) >= self.min_p_value:
            judgement.cannot_tell(f"'{name}' has too few values for any shift to be significant")
        _disclose_gaps(pair, judgement)
        return True

    def _pass_over_text(self, pair: ColumnPair, judgement: Judgement) -> None:
        """Refuse text that was asked for. Other text bars a pass if it has clearly shifted."""
        if self.feature_cols:
            raise with_remedy(
                f"'{pair.name}' holds text, which has no order.",
                "Test it with data_drift.",
                in_form=f"Test it with '{DataDriftTest.title}'.",
                setting=("feature_cols",),
            )
        psi = pair.stability_index(_USUAL_BINS)
        if psi > _USUAL_MAX_PSI:
            _leave_to_stability_index(
                judgement,
                f"the input '{pair.name}' holds text",
                f", and it has shifted (PSI {psi:.2f})",
            )


def _leave_to_stability_index(judgement: Judgement, subject: str, ending: str = "") -> None:
    """Bar a pass, because of something that only the other drift test can judge."""
    judgement.cannot_tell(
        f"{subject}, which only data_drift can test{ending}",
        in_form=f"{subject}, which only '{DataDriftTest.title}' can test{ending}",
    )


def _least_p_value(rows: int, other_rows: int) -> float:
    """The p-value of two samples that do not overlap: two orders among all that there are."""
    log_orders = math.lgamma(rows + other_rows + 1)
    log_orders -= math.lgamma(rows + 1) + math.lgamma(other_rows + 1)
    return 2 * math.exp(-log_orders)


def _disclose_gaps(pair: ColumnPair, judgement: Judgement) -> None:
    """Report the missing values that the test left out. A large change in them bars a pass."""
    training_share = float(pair.training.isna().mean())
    evaluation_share = float(pair.evaluation.isna().mean())
    change = (
        f"'{pair.name}' is missing in {evaluation_share:.1%} of the rows, against "
        f"{training_share:.1%} in training"
    )
    if abs(evaluation_share - training_share) > _MOST_UNSEEN:
        _leave_to_stability_index(judgement, change)
    elif training_share or evaluation_share:
        judgement.notes.append(f"{change}. Those rows are left out.")


def _training_features(context: PolicyContext) -> pd.DataFrame:
    if context.inputs.training is None:
        raise with_remedy(
            "It needs the training data:",
            "give --train-data, or 'train_data' in a definition.",
            in_form="upload it on Set up, under 'More settings'.",
            setting=("train_data",),
        )
    frame = context.inputs.training.frame
    return frame.drop(columns=context.definition.label or [], errors="ignore")


def _default_columns(context: PolicyContext, training: pd.DataFrame) -> list[str]:
    """The training data's numbers, as in modeltest, and whatever the decisions rest on."""
    numbers = [
        *training.select_dtypes("number"),
        *(name for name in context.features.select_dtypes("number") if name in training),
    ]
    inputs = context.columns_read or [name for name in context.features if name in training]
    # The model may react to a value that only the training data has. Dates move on in any case.
    dates = context.features.select_dtypes(["datetime", "datetimetz"]).columns
    doubtful = [
        name for name in context.columns_perhaps_read if name in training and name not in dates
    ]
    return list(dict.fromkeys(map(str, [*numbers, *inputs, *doubtful])))


def _pair(context: PolicyContext, training_column: "pd.Series[Any]", is_needed: bool) -> ColumnPair:
    """A training column beside the evaluation data's of that name, in types that can compare."""
    name = str(training_column.name)
    evaluation_column = context.features[name]
    training = _comparable(training_column)
    evaluation = _comparable(evaluation_column)
    # A column of nothing but gaps is read as numbers, whatever it would hold.
    if evaluation.isna().all():
        evaluation = evaluation.astype(float if _is_numeric(training) else object)
    elif training.isna().all():
        training = training.astype(float if _is_numeric(evaluation) else object)
    if _is_numeric(training) != _is_numeric(evaluation):
        raise InputError(f"'{name}' holds numbers in one file and text in the other.")
    declared = context.definition.features.get(name)
    is_category = (
        not _is_numeric(training)
        or isinstance(evaluation_column.dtype, pd.CategoricalDtype)
        or name in context.inputs.structure.categories
        or name in context.inputs.structure.nominal
        or (declared is not None and declared.kind == "category")
    )
    return ColumnPair(name, training, evaluation, is_category, is_needed)


def _comparable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The column with a category's own values, and with dates as seconds."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if column.dtype == object and pd.api.types.infer_dtype(column.dropna()) == "boolean":
        return column.astype("boolean")
    if pd.api.types.is_datetime64_any_dtype(column):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if pd.api.types.is_timedelta64_dtype(column):
        return pd.Series(column.dt.total_seconds())
    return column


def _is_numeric(column: "pd.Series[Any]") -> bool:
    return pd.api.types.is_numeric_dtype(column)
