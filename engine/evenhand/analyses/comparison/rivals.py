"""Readying another model under the audited one's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from evenhand.analyses.comparison.classes import class_names, names_in_words
from evenhand.definition import Definition
from evenhand.errors import InputError
from evenhand.models.columns import own_column_names
from evenhand.models.loading import load_model
from evenhand.records import Scalar
from evenhand.settings.model_options import without_secrets
from evenhand.subject.binding import bind_columns
from evenhand.subject.input_findings import input_cautions
from evenhand.subject.inputs import Inputs, load_inputs
from evenhand.subject.subject import Subject, prepare


@dataclass(frozen=True)
class Rival:
    subject: Subject
    # What was assumed in reading the data for this model and in asking it, as sentences.
    remarks: tuple[str, ...]


def prepare_rival(
    subject: Subject,
    inputs: Inputs,
    source: str,
    key: str = "compare",
    role: str = "compared model",
) -> Rival:
    """Load another model and ask it about the data, under the audited one's settings.

    `inputs` carries over only to a model that needs it too. Refusals name `key`, and the audit
    lists the file under `role`.
    """
    definition = subject.definition
    sources = replace(inputs.sources, files=[])
    if subject.model is None:
        raise InputError(
            "compare: it sets other models beside the audited one, and this audit has none."
        )
    search = definition.counterfactuals.model_copy(
        update={"explain": None, "count": 1, "method": "auto"}
    )
    changes: dict[str, Any] = {
        "model": source,
        "classes": (),
        "python": None,
        "train_data": None,
        "score_bands": (),
        "counterfactuals": search,
    }
    if not definition.data:
        # Its frame is the subject's, whose rows are already chosen.
        changes["where"] = {}
    with _naming(key, source):
        loaded = load_model(definition.model_copy(update=changes | {"inputs": ()}), sources)
        if own_column_names(loaded.estimator):
            changes["inputs"] = ()
        definition = definition.model_copy(update=changes)
        frame = None if definition.data else subject.frame
        theirs = load_inputs(definition, sources.folder, loaded, frame, sources.is_confined)
        theirs.sources.files.extend(sources.files)
        own_classes = _own_classes(definition, theirs)
    names = class_names(subject, without_secrets(source), own_classes)
    with _naming(key, source):
        rival = prepare(definition.model_copy(update={"classes": names}), theirs)
    if rival.rule.task != subject.rule.task:
        raise InputError(
            f"{key}: {without_secrets(source)} is not a {subject.rule.task} model too."
        )
    inputs.sources.files.extend(file.model_copy(update={"role": role}) for file in sources.files)
    assert rival.model is not None
    own_notes = [note for note in theirs.table.notes if note not in inputs.table.notes]
    remarks = [*own_notes, *rival.model.remarks, *input_cautions(rival, theirs)]
    if names:
        remarks.insert(0, names_in_words(own_classes, names))
    return Rival(rival, tuple(remarks))


def _own_classes(definition: Definition, inputs: Inputs) -> tuple[Scalar, ...]:
    """The classes as the model states them, which some formats do only in an answer."""
    return bind_columns(definition, inputs).own_classes


@contextmanager
def _naming(key: str, source: str) -> Iterator[None]:
    """Say of any refusal that it is about this compared model."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {without_secrets(source)}: {error}") from None
