"""The terms of a statsmodels formula, as patsy or formulaic compiled it."""

import ast
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Factor:
    """One expression of a formula, such as `np.log(income)` or `C(housing)`."""

    expression: ast.expr
    # The data's columns in it.
    columns: tuple[str, ...]
    # Its levels, if it is a category.
    levels: tuple[Any, ...] | None

    @property
    def is_plain_column(self) -> bool:
        """Whether it is one column as it stands, or only marked as a category."""
        node = self.expression
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "C" and node.args:
            node = node.args[0]
        return self.columns == (name_in(node),)


@dataclass(frozen=True)
class Term:
    """A product of factors, which fills `width` columns of the design. The intercept has none."""

    factors: tuple[Factor, ...]
    width: int


def terms_of(model: Any) -> list[Term]:
    """The terms of a formula model, in the order of its design's columns."""
    # statsmodels 0.15 gave the design a new name.
    name = "model_spec" if hasattr(model.data, "model_spec") else "design_info"
    design = getattr(model, name, None) or getattr(model.data, name)
    read_factor = _patsy_factor if hasattr(design, "factor_infos") else _formulaic_factor
    terms = []
    for term, span in design.term_slices.items():
        factors = [read_factor(factor, design, model.data.frame) for factor in term.factors]
        terms.append(Term(tuple(filter(None, factors)), span.stop - span.start))
    return terms


def name_in(node: ast.AST) -> str | None:
    """The name that a node stands for: its own, or that quoted in `Q("loan amount")`."""
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return name
    return None


def _patsy_factor(factor: Any, design: Any, frame: Any) -> Factor:
    expression = ast.parse(factor.name(), mode="eval").body
    levels = design.factor_infos[factor].categories
    return Factor(expression, _columns_in(expression, frame), levels)


def _formulaic_factor(factor: Any, design: Any, frame: Any) -> Factor | None:
    if factor.expr == "1":
        return None
    is_name = factor.eval_method.value == "lookup"
    expression = ast.Name(factor.expr) if is_name else _with_quoted_names(factor.expr)
    _, state = design.encoder_state.get(factor.expr, (None, {}))
    levels = tuple(state["categories"]) if "categories" in state else None
    return Factor(expression, _columns_in(expression, frame), levels)


def _with_quoted_names(code: str) -> ast.expr:
    """Parse formulaic's code, in which a name may stand between backticks."""
    pieces = code.split("`")
    pieces[1::2] = [f"Q({name!r})" for name in pieces[1::2]]
    return ast.parse("".join(pieces), mode="eval").body


def _columns_in(expression: ast.expr, frame: Any) -> tuple[str, ...]:
    """The columns of the training frame that an expression names, once for each mention."""
    nodes = list(ast.walk(expression))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [name_in(node) for node in nodes if node not in functions]
    return tuple(name for name in names if name is not None and name in frame)
