"""What optbinning's fitted bins make of their columns."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evenhand.exact.known import require_known_class
from evenhand.exact.origins import Column, InnerStep, Shape
from evenhand.models.steps import special_numbers

# These give one value a bin. Piecewise binnings give a curve.
_LEVEL_BINNINGS = {"OptimalBinning", "ContinuousOptimalBinning", "MulticlassOptimalBinning"}


class ScorecardBins(InnerStep):
    """The binning in a `Scorecard`, with its own values for special codes and missing values."""

    def __init__(self, scorecard: Any) -> None:
        require_known_class(scorecard.binning_process_)
        self._scorecard = scorecard

    def transform(self, rows: Any) -> Any:
        card = self._scorecard
        return card._transform(rows, None, card._metric_special, card._metric_missing)

    def origins(self, sample: Any, columns: Sequence[Column]) -> list[Column]:
        return through_binning(self._scorecard.binning_process_, sample, columns)


def through_binning(process: Any, sample: Any, columns: Sequence[Column]) -> list[Column]:
    """The outputs of a `BinningProcess`: one for each variable that it selected."""
    names = sample.columns if isinstance(sample, pd.DataFrame) else process.variable_names
    by_name = dict(zip(names, columns, strict=True))
    return [
        _binned(by_name[name], process.get_binned_variable(str(name)))
        for name in process.get_support(names=True)
    ]


def _binned(column: Column, binning: Any) -> Column:
    require_known_class(binning)
    is_numerical = getattr(binning, "dtype", "numerical") == "numerical"
    if type(binning).__name__ not in _LEVEL_BINNINGS or not is_numerical:
        return column.at_least(Shape.ARBITRARY)
    return column.cut_at([*binning.splits, *special_numbers(binning.special_codes)])
