"""The audit as one function call."""

# So that `help` shows the short names of the types below.
from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from evenhand.api.result import Audit
from evenhand.data.frames import as_pandas
from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError
from evenhand.runner import run_audit
from evenhand.runtime.cluster import connected
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs

File: TypeAlias = str | os.PathLike[str]
Column: TypeAlias = str | int
Value: TypeAlias = str | float | np.generic
Keys: TypeAlias = Mapping[str, Any]


class OtherFrame(Protocol):
    """A polars frame or an Arrow table."""

    def to_pandas(self) -> Any: ...


def audit(
    model: Any,
    frame: pd.DataFrame | OtherFrame | File,
    *,
    label: Column | None = None,
    favourable: Value | Iterable[Value] | None = None,
    groups: Column | Keys | Iterable[Column | Keys] | None = None,
    # The decision
    decline_above: float | str | None = None,
    approve_from: float | str | None = None,
    approve_above: float | str | None = None,
    order: Iterable[Value] | None = None,
    decision: Column | None = None,
    score: Column | None = None,
    favourable_label: Value | Iterable[Value] | None = None,
    out_of_fold: int | None = None,
    # The groups
    weight: Column | None = None,
    excluded: Column | Iterable[Column] | None = None,
    screen: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    small_n: Mapping[str, int] | None = None,
    # Like for like
    controls: Column | Iterable[Column] | None = None,
    within: Column | None = None,
    amounts: Keys | Iterable[Keys] | None = None,
    # The analyses
    sections: str | Iterable[str] | None = None,
    features: Mapping[Any, Keys] | None = None,
    counterfactuals: Keys | None = None,
    drivers: Keys | None = None,
    score_bands: float | Iterable[float] | None = None,
    alternatives: bool | Keys | None = None,
    compare: File | Iterable[File] | None = None,
    compare_classes: Mapping[Any, Iterable[Value]] | None = None,
    specs: File | None = None,
    suite: File | None = None,
    train_data: File | None = None,
    # Over time
    previous: File | None = None,
    previous_model: File | None = None,
    earlier_audits: File | Iterable[File] | None = None,
    date_column: Column | None = None,
    period: str | None = None,
    # Reading the data and the model
    read: Keys | None = None,
    where: Mapping[Any, Any] | None = None,
    id: Column | None = None,
    inputs: Column | Iterable[Column] | None = None,
    classes: Iterable[Value] | None = None,
    categories: Mapping[Any, Iterable[Value]] | None = None,
    booster: Keys | None = None,
    hosted: Keys | None = None,
    python: File | None = None,
    # The report
    title: str | None = None,
    notes: str | None = None,
    use: str | None = None,
    names: Mapping[str, str] | None = None,
    conclusion: str | None = None,
    owner: str | None = None,
    purpose: str | None = None,
    data_period: str | None = None,
    responses: Mapping[str, str] | None = None,
    answered: Mapping[str, Keys] | None = None,
    attach_rows: bool | None = None,
    # The run
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **further_keys: Any,
) -> Audit:
    """Audit how a model, or a column of decisions, treats the people in a table.

    Most audits need only `label`, `favourable` and `groups`. Every keyword but `jobs` and
    `scheduler` is a key of the audit definition (docs/definition.md), and None stands for its
    default. One value will do for a list of one. Paths are relative to the working directory.

    Args:
        model: A fitted model, the path or address of one, or None where `decision` or `score` names
            a column of decisions that were already made. A model's file is trusted, like a script.
        frame: The evaluation data with one row for each person, or the path of a file that holds
            it. A polars frame or an Arrow table will do as well as a pandas frame.
        label: The column of what really happened. Without it there are no error rates.
        favourable: The good class, or the good value of `decision`, or a list of them. For a
            regression, "higher" or "lower".
        groups: The groupings to compare. Each is a column's name, or a dict such as
            `{"column": "age", "bands": [25, 40], "reference": "40+"}` or
            `{"cross": ["sex", "age"], "name": "sex by age"}`.
        decline_above: Decline when the probability of an unfavourable class, or the score or
            prediction, is above this. 0.25, "1/4" and "25%" are the same.
        approve_from: Approve when the probability of a favourable class, or the score or
            prediction, is this or more. Give at most one cut-off.
        approve_above: Like `approve_from`, but strictly above. It may be "median".
        order: Classes that are grades, worst first. Alone, it makes the last one favourable.
        decision: A column of recorded decisions. Beside a model, they are checked against it.
        score: A column of recorded scores. It needs a cut-off, which is on this column.
        favourable_label: With `decision` or `score`: the good value of `label`, where it differs
            from the good decision.
        out_of_fold: For a model that was trained on this data: refit a copy in this many folds for
            the group metrics.
        weight: A column of sample weights, for rows that stand for unequal numbers of people.
        excluded: Further columns that the model must not use. Those of `groups` are already.
        screen: The impact ratio below which a group is screened. Default: 0.8.
        costs: The cost of a `false_positive`, which declines a good applicant, and of a
            `false_negative`, which approves a bad one.
        small_n: The fewest `rows`, and the fewest `per_outcome`, with which a group gets estimates.
        controls: Columns of legitimate factors. Each gap is also given adjusted for them, with
            matched pairs for a file review.
        within: A column of products or jobs. Groups are also compared within each, and pooled.
        amounts: Numbers to compare between groups, each such as
            `{"column": "interest_rate", "better": "lower", "tolerance": 0.125}`.
        sections: The analyses to run, such as `["groups", "proxy"]`. All of them by default.
        features: How each feature may change in a counterfactual, such as
            `{"duration": {"change": "down", "min": 6}, "amount": {"within": "20%"}}`.
        counterfactuals: The settings of the search, such as `{"rows": "all", "max_changes": 3}`.
        drivers: How many rows drivers and reasons are measured on, such as `{"rows": 500}`.
        score_bands: Where each band of the probability of approval, or of the prediction, starts.
        alternatives: True, or settings such as `{"max_loss": 0.02}`, to search for a less
            discriminatory model.
        compare: The files or addresses of other models to set beside this one.
        compare_classes: For a compared model that knows its classes by number, what each stands
            for, in that order, such as `{"other.joblib": ["bad", "good"]}`.
        specs: A file of rules to prove (docs/rules.md).
        suite: A file of policy tests to run (docs/policy-tests.md).
        train_data: The file of the training data, for the suite's drift tests.
        previous: The file of the last audit, to say what has changed since (docs/over-time.md).
        previous_model: The file of that audit's model, to tell its part in a change.
        earlier_audits: The files of further saved audits, for a history of the ratios.
        date_column: A column of dates, for a history within the data.
        period: What that column is cut into: "quarter", the default, or "month".
        read: Settles what the data leaves ambiguous, such as `{"decimal": ",", "missing": [-999]}`
            (docs/data.md).
        where: The rows to keep, such as `{"action_taken": [1, 3], "income": {"min": 1}}`. Results
            still name a row by its position in the whole table.
        id: The column that names a row wherever one is shown or exported.
        inputs: The columns of a model that does not know their names, in order. With no model: the
            columns that the proxy audit may use.
        classes: Names for classes that the model knows by number.
        categories: By column, the levels of a pandas category that the model does not record, in
            the order that they had in training.
        booster: How a booster is run, such as `{"rounds": "all"}` (docs/models.md).
        hosted: How a model at an address is asked, such as `{"batch": 100}` (docs/models.md).
        python: Another Python in which to run the model's file.
        title: The report's title. Default: "Model audit".
        notes: Text that the report prints under Scope.
        use: "lending", "hiring", "insurance" or "other", which chooses the report's words.
        names: How columns are printed, such as `{"ltv": "loan to value"}`.
        conclusion: Your conclusion, which the report prints on page one.
        owner: Who answers for the model.
        purpose: What the model is used for.
        data_period: The period that the data covers.
        responses: From a finding's `id` to your answer, which the report prints beside it.
        answered: By the same `id`, a response's `date` and the `finding` as it then stood.
        attach_rows: Whether the report prints, and the PDF attaches, the values of single rows.
            Default: False.
        seed: The seed of every random draw. Default: 0.
        jobs: How many processes to use; all cores by default. Results do not depend on it.
        scheduler: The address of a Dask scheduler, to share the work among its workers instead.
        **further_keys: Any other key of the definition.

    Returns:
        The finished audit. Print it for a summary, or pass it to `write_outputs` for the report.

    Raises:
        InputError: The data, the model or a key cannot be used. The message names the cause.

    Examples:
        A model that is not given sex, on data in which women earn less:

        >>> import pandas as pd
        >>> from sklearn.linear_model import LogisticRegression
        >>> import evenhand
        >>> women = pd.DataFrame({"sex": "female", "income": range(20, 120)})
        >>> men = pd.DataFrame({"sex": "male", "income": range(50, 150)})
        >>> frame = pd.concat([women, men], ignore_index=True)
        >>> frame["repaid"] = frame["income"] >= 80
        >>> model = LogisticRegression().fit(frame[["income"]], frame["repaid"])
        >>> result = evenhand.audit(model, frame, label="repaid", favourable=True, groups="sex")
        >>> result.findings[0].id
        'impact/sex/female'
        >>> result.tables["groups"][["group", "n", "approved", "impact_ratio"]].round(2)
            group    n  approved  impact_ratio
        0  female  100        40          0.57
        1    male  100        70          1.00

        Decisions that were already made need no model:

        >>> frame["hired"] = frame["income"] >= 110
        >>> result = evenhand.audit(None, frame, decision="hired", favourable=True, groups="sex")
        >>> [(group.group, group.approved) for group in result.groups]
        [('female', 10), ('male', 40)]
    """
    # This comes first, while the only local names are the parameters.
    arguments = dict(locals())
    keys = {name: value for name, value in arguments.items() if name in Definition.model_fields}

    if "data" in further_keys:
        raise InputError("Pass the data as the second argument, not as 'data'.")
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be 1 or more.")

    # A definition names files only. A model or a table in memory is passed beside it.
    loaded_model = None
    if not isinstance(model, str | os.PathLike):
        loaded_model = keys.pop("model")
    loaded_frame = None
    if isinstance(frame, str | os.PathLike):
        keys["data"] = frame
    else:
        loaded_frame = as_pandas(frame)

    definition = definition_from(keys | further_keys)
    with connected(scheduler) as cluster:
        loaded = load_inputs(definition, Path(), loaded_model, loaded_frame)
        finished = run_audit(definition, loaded, Executor(jobs, cluster=cluster))
    return Audit.model_construct(**dict(finished))
