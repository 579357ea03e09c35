"""The subject of an audit: data, model and decisions, checked against the definition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd

from evenhand.data.inference import infer_schema
from evenhand.data.numbers import MISSING_TEXT
from evenhand.data.schema import Schema
from evenhand.data.table import Table, locate, require_columns
from evenhand.data.values import Vocabulary
from evenhand.definition import Definition
from evenhand.errors import InputError, blaming, listing, refusal_at, suggestion, with_remedy
from evenhand.exact.size import ModelSize, size_of
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.decisions import Decisions, SavedDecisions, Truth, decide, read_truth
from evenhand.models.known_classes import is_plain_sklearn
from evenhand.models.preflight import require_steady_answers, with_likely_cause
from evenhand.models.recorded import distinct_classes, recorded_decisions
from evenhand.models.refitting import FoldCopies, fold_rows, out_of_fold
from evenhand.models.rule import DecisionRule, class_rule, names_a_direction, regression_rule
from evenhand.models.structure import PipelineStructure
from evenhand.records import Floats, Ints, Scalar
from evenhand.runtime.execution import Executor
from evenhand.stats.randomness import stream
from evenhand.storage.files import SourceFile, sha256
from evenhand.subject.binding import bind_model
from evenhand.subject.inputs import Inputs
from evenhand.subject.protected import ProtectedAttributes
from evenhand.subject.record import RecordedColumn, read_record
from evenhand.text.wording import count

_MIXED_ROWS = 300


@dataclass(frozen=True)
class Subject:
    # Beside a `record`, this is the definition for the model alone, with its own cut-off.
    definition: Definition
    frame: pd.DataFrame
    model: Model | None
    rule: DecisionRule
    # The features that the decisions rest on.
    schema: Schema
    decisions: Decisions
    truth: Truth | None
    files: tuple[SourceFile, ...]
    # Rows to explain beside the data's, as a matrix.
    further_rows: Floats
    # Each row's position in the file as uploaded, counted from 0. Results name a row by this.
    file_rows: Ints
    # Each row's id as text. None without the key `id`.
    ids: "pd.Series[str] | None"
    # The decisions or scores that were recorded beside the model.
    record: RecordedColumn | None = None
    # The features in which the model may know categories that the schema lacks.
    unlisted_categories: tuple[str, ...] = ()
    # By column, the numbers that the model declares to be codes.
    special_codes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    # Kept by `lowered_model`. Copies under another rule or definition share it.
    last_lowering: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def model_size(self) -> ModelSize:
        assert self.model is not None
        return size_of(self.model)

    @cached_property
    def fold_copies(self) -> FoldCopies:
        """The copies of the model that `out_of_fold` asks for."""
        assert self.model is not None
        assert self.truth is not None
        assert self.definition.out_of_fold
        folds = fold_rows(self.rule, self.truth, self.definition.out_of_fold, self.definition.seed)
        return FoldCopies(self.model, self.rule, self.frame, self.truth, folds)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the data, the model and the decision rule, for the keys of cached results."""
        hashes = [file.sha256 for file in self.files if file.role in ("model", "data")]
        answers = joblib.hash([self.definition.model, vars(self.decisions), self._mixed_answers()])
        parts = (
            hashes,
            joblib.hash(self.file_rows),
            answers,
            self.definition.read,
            self.rule,
            self.schema,
        )
        return sha256(repr(parts).encode())

    def located(self, row: int) -> dict[str, Any]:
        """The fields `row` and `id`, by which a result names a row of `frame`."""
        return locate(row, self.file_rows, self.ids)

    def _mixed_answers(self) -> object:
        """The model's answers to made-up rows, each of whose values comes from a random row.

        A hosted model, or the code behind a pickle, can change while its file does not.
        """
        if self.model is None:
            return None
        shape = (_MIXED_ROWS, len(self.schema.features))
        source_rows = stream(0, "mixed rows").integers(len(self.frame), size=shape)
        try:
            mixed = np.take_along_axis(self.matrix, source_rows, axis=0)
            decisions = decide(self.model, self.rule, self.schema.decode(mixed))
        except ModelError as error:
            return str(error)
        return vars(decisions)

    @cached_property
    def matrix(self) -> Floats:
        return self.schema.encode(self.frame)

    @cached_property
    def attributes(self) -> ProtectedAttributes:
        sent = () if self.model is None else self.model.inputs
        return ProtectedAttributes(self.frame, self.schema, self.definition, sent)

    @cached_property
    def protected_indices(self) -> set[int]:
        return {index for name in self.definition.protected for index in self.indices_of(name)}

    @property
    def permitted_indices(self) -> list[int]:
        return sorted(set(range(len(self.schema.features))) - self.protected_indices)

    def indices_of(self, attribute: str) -> tuple[int, ...]:
        """The indices of the features that stand for a protected column."""
        return self.attributes.indices(attribute)


def prepare(definition: Definition, inputs: Inputs) -> Subject:
    """Check the inputs against the definition, and get the decision for every row."""
    frame = inputs.table.frame
    _require_one_source(definition, inputs)
    _require_named_columns(definition, frame)
    _require_distinct_ids(definition, inputs.table)

    if definition.approve_above == "median" and definition.score:
        definition = _at_median(definition, pd.to_numeric(frame[definition.score], errors="coerce"))

    model = None
    record = None
    if inputs.model is None:
        used = inputs.columns
        rule, decisions, truth = recorded_decisions(definition, frame)
    else:
        has_own_label = bool(definition.favourable_label)
        try:
            model, used = bind_model(definition, inputs)
            require_steady_answers(model, frame)
            if definition.decision or definition.score:
                record, definition = read_record(definition, frame, model)
            if definition.approve_above == "median":
                definition = _at_median(definition, _model_scores(definition, model, frame))
            rule = _decision_rule(definition, model, frame)
            decisions = decide(model, rule, frame)
        except ModelError as error:
            raise with_likely_cause(
                error, frame, inputs.columns, inputs.structure.categories, inputs.table.file_rows
            ) from None
        except InputError as error:
            # The model's own definition holds the user's `favourable_label` as `favourable`.
            if record is not None and has_own_label and error.setting == ("favourable",):
                error.setting = ("favourable_label",)
            raise
        _require_approval(record, rule)
        truth = read_truth(frame[definition.label], rule) if definition.label else None
        unused = tuple(name for name in model.inputs if name not in used)
        model = replace(model, placeholders=unused)

    schema = infer_schema(
        frame, used, inputs.structure.categories, definition.features, inputs.structure.nominal
    )
    if model is not None and is_plain_sklearn(model.estimator):
        # scikit-learn would turn every cell into a Python string, which doubles a call's time.
        schema = schema.with_python_text()
    _require_named_features(definition, frame, schema)
    _require_score_to_band(definition, decisions)
    further = np.empty((0, len(schema.features)))
    if inputs.cases is not None:
        further = schema.encode_new(inputs.cases.frame, ("counterfactuals", "explain"))
    return Subject(
        definition,
        frame,
        model,
        rule,
        schema,
        decisions,
        truth,
        inputs.files,
        further,
        inputs.table.file_rows,
        inputs.table.ids,
        record,
        () if model is None else _unlisted_categories(schema, inputs.structure),
        inputs.structure.special_codes,
    )


def _unlisted_categories(schema: Schema, structure: PipelineStructure) -> tuple[str, ...]:
    """The features that are not known to hold every category that the model knows."""
    names = []
    for feature in schema.features:
        if not feature.is_category or feature.hot_columns:
            continue
        held = set(feature.categories)
        if known := structure.categories.get(feature.name):
            is_whole = held.issuperset(known)
        elif feature.name in structure.nominal:
            is_whole = False
        else:
            is_whole = feature.name in structure.numeric or held == {0, 1}
        if not is_whole:
            names.append(feature.name)
    return tuple(names)


def group_decisions(subject: Subject, executor: Executor) -> Decisions:
    """The decisions used for group metrics: the recorded ones, or else the model's."""
    if subject.record is not None:
        return subject.record.in_place_of(subject.decisions)
    folds = subject.definition.out_of_fold
    if not folds or subject.model is None or subject.truth is None:
        return subject.decisions
    executor.progress("Refitting the model in each fold", 0, 1)
    seed = subject.definition.seed

    def refit() -> SavedDecisions:
        return SavedDecisions.of(out_of_fold(subject.fold_copies))

    key = (subject.fingerprint, subject.definition.label, folds, seed)
    return executor.cached(key, SavedDecisions, refit).restore()


def _require_one_source(definition: Definition, inputs: Inputs) -> None:
    has_record = definition.decision or definition.score
    if inputs.model is None and not has_record:
        raise InputError(
            "An audit needs one of 'model', 'decision' and 'score'. It has none.",
            setting=("model",),
            in_form="Add a model, or choose a column of decisions or scores.",
        )
    if definition.decision and definition.score:
        raise InputError(
            "Give one of 'decision' and 'score', not both.",
            setting=("score",),
            in_form="Choose a column of decisions or one of scores, not both.",
        )
    if definition.favourable_label and not has_record:
        raise InputError(
            "favourable_label: a model's labels are its classes. Use 'favourable'.",
            setting=("favourable_label",),
            in_form="The true outcomes of a model are its classes. "
            "Choose only the favourable outcome.",
        )
    if definition.out_of_fold and not definition.label:
        raise InputError(
            "out_of_fold refits the model, so it needs 'label'.",
            setting=("out_of_fold",),
            in_form="To refit the model, choose the column of 'What really happened'.",
        )


def _require_named_columns(definition: Definition, frame: pd.DataFrame) -> None:
    for key in ("id", "label", "decision", "score"):
        if column := getattr(definition, key):
            require_columns(frame, [column], (key,))
    for grouping in definition.groups:
        with blaming("groups", grouping.title, grouping.source):
            require_columns(frame, grouping.columns, ("groups",))
    require_columns(frame, definition.inputs, ("inputs",))


def _require_distinct_ids(definition: Definition, table: Table) -> None:
    """Refuse an id that is missing or repeated: a row that stands twice would count twice."""
    if table.ids is None:
        return
    is_missing = table.ids.str.strip().str.casefold().isin(MISSING_TEXT).to_numpy()
    is_repeat = table.ids.duplicated().to_numpy()
    if is_missing.any():
        row = table.file_rows[is_missing.argmax()] + 1
        rows = count(int(is_missing.sum()), "row")
        problem = f"is missing in {rows}, first in data row {row:,}. Fill it in"
    elif is_repeat.any():
        repeated = table.ids.iloc[int(is_repeat.argmax())]
        first, second = table.file_rows[(table.ids == repeated).to_numpy()][:2] + 1
        problem = (
            f"repeats an earlier id in {count(int(is_repeat.sum()), 'row')}, such as "
            f"{listing([repeated])} in data rows {first:,} and {second:,}. Remove the repeats"
        )
    else:
        return
    raise refusal_at(("id",), f"column '{definition.id}' {problem}, or do without ids.")


def _require_approval(record: RecordedColumn | None, rule: DecisionRule) -> None:
    """Refuse a record beside a model whose answers are not approvals and declines."""
    if record is not None and not rule.has_approval:
        raise with_remedy(
            f"To hold the model against '{record.name}', say which of its answers approve:",
            "give 'favourable_label' for a class, or a cut-off for a predicted number.",
            in_form="choose a favourable outcome, or a cut-off for a predicted number.",
            setting=("favourable_label",),
        )


def _require_named_features(definition: Definition, frame: pd.DataFrame, schema: Schema) -> None:
    """Refuse a name under 'excluded' or 'features' that is neither a feature nor a column."""
    not_features = [name for name in definition.excluded if name not in schema.names]
    require_columns(frame, not_features, ("excluded",))
    for name in definition.features:
        if name not in schema.names and name not in frame.columns:
            raise refusal_at(
                ("features",),
                f"there is no '{name}'. {suggestion(name, schema.names)}",
                inside=[name],
            )


def _require_score_to_band(definition: Definition, decisions: Decisions) -> None:
    """Refuse score bands that cut neither a predicted number nor a probability."""
    bands = definition.score_bands
    if not bands or decisions.value is not None:
        return
    if decisions.banded_score is None or bands[0] <= 0 or bands[-1] > 1:
        problem = (
            "cut the probability of a favourable outcome, so the model must give one, and they "
            "must lie between 0 and 1."
        )
        raise refusal_at(("score_bands",), f"they {problem}", in_form=f"Score bands {problem}")


def _at_median(definition: Definition, scores: "pd.Series[float]") -> Definition:
    """The definition with the median as a number. A column of text is refused later."""
    median = scores.median() if scores.notna().any() else 0
    return definition.model_copy(update={"approve_above": float(median)})


def _model_scores(definition: Definition, model: Model, frame: pd.DataFrame) -> "pd.Series[float]":
    """The model's numbers that a cut-off would be compared with."""
    rule = _decision_rule(definition.model_copy(update={"approve_above": 0.5}), model, frame)
    if rule.task == "regression":
        return pd.Series(model.numbers(frame))
    return pd.Series(rule.cut_off_probability(model.probabilities(frame)))


def _decision_rule(definition: Definition, model: Model, frame: pd.DataFrame) -> DecisionRule:
    if model.classes:
        return class_rule(definition, model.classes, model.has_probabilities)
    if model.is_regressor or names_a_direction(definition):
        return regression_rule(definition)
    return class_rule(definition, _guess_classes(definition, model, frame), has_probabilities=False)


def _guess_classes(definition: Definition, model: Model, frame: pd.DataFrame) -> Sequence[Scalar]:
    """The classes of a model that does not list them, from its answers and the labels."""
    with blaming("favourable"):
        labels = distinct_classes(frame[definition.label]) if definition.label else []
        answers = distinct_classes(model.predict(frame))
        classes = distinct_classes(answers, labels)
    favourable = definition.favourable[0] if definition.favourable else ""
    if len(classes) == 1 and Vocabulary(classes).find(favourable) is None:
        # A model that declines everyone never shows its favourable answer.
        classes = distinct_classes(classes, definition.favourable)
    if len(answers) > 1 and len(classes) == len(answers) + len(labels):
        # Labels that share no word with the answers are refused when they are read.
        classes = answers
    return classes
