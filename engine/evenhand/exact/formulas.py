"""The design of a statsmodels formula, as a step that makes columns of the user's features."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.errors import listing
from evenhand.exact.form import UnsupportedError
from evenhand.exact.origins import Column, InnerStep, Shape
from evenhand.models.formats.statsmodels_formulas import Factor, Term, name_in, terms_of
from evenhand.records import Floats

_STRAIGHT_FUNCTIONS = {"I", "center", "standardize", "scale"}
_CONTRASTS = {"Treatment", "Sum", "Poly", "Helmert", "Diff"}
# These treat each row by itself, with what they learned in training.
_ROW_FUNCTIONS = {
    *_STRAIGHT_FUNCTIONS,
    *_CONTRASTS,
    *("C", "Q", "bs", "cr", "cc", "abs", "np.where", "np.clip"),
    *(f"np.{name}" for name in ("log", "log1p", "log2", "log10", "exp", "expm1", "sqrt", "cbrt")),
    *(f"np.{name}" for name in ("abs", "square", "power", "minimum", "maximum", "floor", "ceil")),
    *(f"np.{name}" for name in ("tanh", "arcsinh", "sign", "digitize")),
}
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Compare)
# A line's slope is measured over a run so long that its offset rounds away.
_LONG_RUN = 2.0**80


@dataclass(frozen=True)
class FormulaDesign(InnerStep):
    result: Any

    def transform(self, rows: pd.DataFrame) -> Floats:
        design, _ = self.result._transform_predict_exog(rows.reset_index(drop=True))
        return np.asarray(design, dtype=float)

    def origins(self, sample: pd.DataFrame, columns: Sequence[Column]) -> list[Column]:
        by_name = dict(zip(sample.columns, columns, strict=True))
        terms = terms_of(self.result.model)
        curved = {name for term in terms if not _is_straight(term) for name in _names(term)}
        outputs: list[Column] = []
        for term in terms:
            names = _names(term)
            _require_additive(term, [by_name[name] for name in names])
            if not names:
                origin = Column.constant(1.0)
            elif curved.isdisjoint(names):
                origin = self._line(sample, names[0], by_name[names[0]], len(outputs))
            else:
                origin = by_name[names[0]].at_least(Shape.ARBITRARY)
            outputs += [origin] * term.width
        return outputs

    def _line(self, sample: pd.DataFrame, name: str, column: Column, position: int) -> Column:
        """The origin of the design's column at `position`, which is a line in the named one."""
        rows = sample.iloc[[0, 0]].copy()
        rows[name] = [0.0, _LONG_RUN]
        at_zero, far_out = self.transform(rows)[:, position]
        return column.along_line((far_out - at_zero) / _LONG_RUN, at_zero)


def _names(term: Term) -> list[str]:
    return list(dict.fromkeys(name for factor in term.factors for name in factor.columns))


def _require_additive(term: Term, columns: Sequence[Column]) -> None:
    """Refuse a term that joins features, or whose value for a row may depend on other rows."""
    if len({column.feature for column in columns}) > 1:
        raise UnsupportedError(f"its formula has a term that combines {listing(_names(term))}")
    for factor in term.factors:
        if not (factor.columns and _works_by_row(factor.expression, factor)):
            raise UnsupportedError(
                f"its formula passes {listing(factor.columns) or 'a value'} through code that "
                "Evenhand cannot read"
            )


def _works_by_row(node: ast.AST, factor: Factor) -> bool:
    """Whether the expression holds only columns, constants, operators and known functions."""
    if isinstance(node, ast.Name):
        return node.id in factor.columns or node.id in _CONTRASTS
    if isinstance(node, ast.Call):
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        is_known = ast.unparse(node.func) in _ROW_FUNCTIONS
        return is_known and all(_works_by_row(argument, factor) for argument in arguments)
    if isinstance(node, (*_OPERATIONS, ast.List, ast.Tuple)):
        parts = ast.iter_child_nodes(node)
        return all(_works_by_row(part, factor) for part in parts)
    if isinstance(node, ast.MatMult | ast.In | ast.NotIn):
        # A matrix product adds up rows, and `in` looks through them.
        return False
    return isinstance(node, ast.Constant | ast.operator | ast.unaryop | ast.cmpop | ast.Load)


def _is_straight(term: Term) -> bool:
    """Whether the term is one number that follows one column along a line."""
    if len(term.factors) != 1 or term.width != 1:
        return False
    (factor,) = term.factors
    return factor.levels is None and len(factor.columns) == 1 and _is_line(factor.expression)


def _is_line(node: ast.expr) -> bool:
    """Whether the expression only shifts and scales a name."""
    match node:
        case ast.Call(ast.Name(function), [argument]) if function in _STRAIGHT_FUNCTIONS:
            return _is_line(argument)
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return _is_line(operand)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), ast.Constant()):
            return _is_line(left)
        case ast.BinOp(ast.Constant(), ast.Add() | ast.Sub() | ast.Mult(), right):
            return _is_line(right)
    return name_in(node) is not None
