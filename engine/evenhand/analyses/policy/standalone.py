"""Policy tests outside an audit: for `evenhand validate`, and as classes for pytest."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenhand.analyses.context import AuditContext
from evenhand.analyses.policy import fairness
from evenhand.analyses.policy.base import PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.results import PolicyResult
from evenhand.data.frames import as_pandas
from evenhand.data.table import require_columns
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.columns import was_fitted_on_array
from evenhand.models.structure import structure_of
from evenhand.records import Scalar
from evenhand.runtime.execution import Executor
from evenhand.storage.yaml_files import validated
from evenhand.subject.input_findings import input_cautions
from evenhand.subject.inputs import Inputs, load_inputs
from evenhand.subject.scope import describe_scope


def standalone_context(definition: Definition, inputs: Inputs, executor: Executor) -> PolicyContext:
    """Make the context for tests outside an audit. Raises InputError where an audit would."""
    frame = inputs.table.frame
    require_columns(frame, filter(None, [definition.label]), "The target")
    inputs = _with_columns_by_position(definition, inputs)
    context = PolicyContext(AuditContext(definition, inputs, executor))
    _ = context.audit.weights, context.audit.probable_groupings
    # An unusable model is bad input. A missing column is left to the tests, which may look for it.
    if set(inputs.columns) <= set(frame.columns):
        _ = context.audit.decisions if context.has_decision_rule else context.model
    return context


def _with_columns_by_position(definition: Definition, inputs: Inputs) -> Inputs:
    """Send a model with no names every column but the label, as modeltest does."""
    if inputs.columns or inputs.model is None or not was_fitted_on_array(inputs.model.estimator):
        return inputs
    estimator = inputs.model.estimator
    columns = tuple(name for name in inputs.table.frame.columns if name != definition.label)
    if len(columns) != estimator.n_features_in_:
        return inputs
    note = (
        f"The model names no columns, so it is sent {listing(columns, limit=30)} in that order. "
        "If it was fitted on another order, list them under 'inputs' in the settings."
    )
    table = replace(inputs.table, notes=(*inputs.table.notes, note))
    return replace(inputs, table=table, columns=columns, structure=structure_of(estimator, columns))


def remarks_on(context: PolicyContext) -> list[str]:
    """Say how the decisions were reached, and what was assumed on the way."""
    inputs = context.inputs
    if not set(inputs.columns) <= set(context.frame.columns):
        return list(inputs.table.notes)
    if not context.has_decision_rule:
        cautions = []
        # Some of modeltest's tests can run on inputs that an audit would refuse.
        with contextlib.suppress(InputError):
            cautions = input_cautions(context.subject, inputs)
        decision = "The decisions are the model's own predictions, with no cut-off and no folds."
        return [decision, *inputs.table.notes, *context.model.remarks, *cautions]
    scope = describe_scope(
        context.subject, inputs, context.audit.population, context.audit.decisions
    )
    return [scope.decision, *scope.remarks, *input_cautions(context.subject, inputs)]


class _FairnessTest:
    def __init__(self, kind: type[PolicyTest], **params: Any) -> None:
        self._test = validated(kind, params, kind.__name__)

    def run(
        self, model: Any, X: pd.DataFrame | None = None, y: ArrayLike | None = None
    ) -> PolicyResult:
        """Run the test and return its result, whether or not it passes.

        Args:
            model: A fitted model. modeltest's TestContext may stand for all three arguments.
            X: The model's inputs and the protected column, with one row for each person.
            y: What really happened to each row. Statistical parity does not need it.

        Returns:
            The result, with `passed`, `status`, `detail`, `measures`, each group's rate in
            `values`, and `notes`. A test that cannot be evaluated does not pass.

        Raises:
            InputError: The model or the data cannot be used.
        """
        if X is None and hasattr(model, "X_val"):
            return self.run(model.model, model.X_val, model.y_val)
        X = None if X is None else as_pandas(X)
        if X is None or (y is not None and np.size(y) != len(X)):
            raise InputError("Pass a model, a DataFrame, and one label for each of its rows.")
        definition = Definition(label=None if y is None else "(label)")
        frame = X if y is None else X.assign(**{"(label)": np.ravel(y)})
        inputs = load_inputs(definition, Path(), model, frame)
        return self._test.result(standalone_context(definition, inputs, Executor(1)))

    def test(self, model: Any, X: pd.DataFrame | None = None, y: ArrayLike | None = None) -> None:
        """Run the test as `run` does, and raise AssertionError with the detail unless it passes."""
        result = self.run(model, X, y)
        if not result.passed:
            raise AssertionError(result.detail)


class EqualOpportunityTest(_FairnessTest):
    """A test that groups' true-positive rates differ by at most `max_diff`.

    A group's true-positive rate is the share that the model selects, among its rows whose true
    outcome is `pos_label`. Call `test` in a pytest test, or `run` for the figures.

    Args:
        protected_col: The column whose values are the groups. It need not be an input of the model.
        max_diff: The widest gap allowed between two groups' rates, as a share: 0.1 is ten points.
        pos_label: The class that counts as being selected.
        min_n: Groups with fewer rows than this are left out.

    Raises:
        InputError: A limit is out of range, or is one that no model could fail.

    Examples:
        >>> import pandas as pd
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from evenhand import EqualOpportunityTest
        >>> X = pd.DataFrame({"sex": ["female"] * 4 + ["male"] * 4})
        >>> X["income"] = [10, 20, 30, 60, 20, 60, 70, 80]
        >>> y = [0, 1, 0, 1, 0, 1, 1, 1]
        >>> model = DecisionTreeClassifier(max_depth=1).fit(X[["income"]], y)
        >>> result = EqualOpportunityTest("sex", max_diff=0.1).run(model, X, y)
        >>> result.passed
        False
        >>> result.values
        {'female': 0.5, 'male': 1.0}
    """

    def __init__(
        self, protected_col: str, max_diff: float = 0.1, pos_label: Scalar = 1, *, min_n: int = 0
    ) -> None:
        super().__init__(
            fairness.EqualOpportunityTest,
            protected_col=protected_col,
            max_diff=max_diff,
            pos_label=pos_label,
            min_n=min_n,
        )


class StatisticalParityTest(_FairnessTest):
    """A test that groups' selection rates are close, both as a difference and as a ratio.

    A group's selection rate is the share of its rows for which the model predicts `pos_label`.
    Call `test` in a pytest test, or `run` for the figures.

    Args:
        protected_col: The column whose values are the groups. It need not be an input of the model.
        max_diff: The widest gap allowed between two groups' rates, as a share: 0.1 is ten points.
        min_ratio: The least that the lowest rate may be, divided by the highest.
        pos_label: The class that counts as being selected.
        min_n: Groups with fewer rows than this are left out.

    Raises:
        InputError: A limit is out of range, or no model could fail the two together.

    Examples:
        >>> import pandas as pd
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from evenhand import StatisticalParityTest
        >>> X = pd.DataFrame({"sex": ["female"] * 4 + ["male"] * 4})
        >>> X["income"] = [10, 20, 30, 60, 20, 60, 70, 80]
        >>> y = [0, 1, 0, 1, 0, 1, 1, 1]
        >>> model = DecisionTreeClassifier(max_depth=1).fit(X[["income"]], y)
        >>> result = StatisticalParityTest("sex", min_ratio=0.8).run(model, X)
        >>> result.passed
        False
        >>> result.values
        {'female': 0.25, 'male': 0.75}
    """

    def __init__(
        self,
        protected_col: str,
        max_diff: float = 0.1,
        min_ratio: float = 0.8,
        pos_label: Scalar = 1,
        *,
        min_n: int = 0,
    ) -> None:
        super().__init__(
            fairness.StatisticalParityTest,
            protected_col=protected_col,
            max_diff=max_diff,
            min_ratio=min_ratio,
            pos_label=pos_label,
            min_n=min_n,
        )
