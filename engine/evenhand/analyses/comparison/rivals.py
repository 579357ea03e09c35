"""Readying another model under the audited one's settings."""

from dataclasses import dataclass, replace
from typing import Any

from evenhand.errors import InputError
from evenhand.models.blackbox import Model
from evenhand.models.columns import own_column_names
from evenhand.models.loading import load_model
from evenhand.settings.model_options import without_secrets
from evenhand.subject.input_findings import input_cautions
from evenhand.subject.inputs import Inputs, load_inputs
from evenhand.subject.subject import Subject, prepare


@dataclass(frozen=True)
class Rival:
    subject: Subject
    # What was assumed in reading the data for this model and in asking it, as sentences.
    remarks: tuple[str, ...]


def prepare_rival(subject: Subject, inputs: Inputs, source: str) -> Rival:
    """Load another model and ask it about the data, under the audited one's settings.

    `inputs` and `classes` carry over only to a model that needs them too.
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
        "python": None,
        "train_data": None,
        "score_bands": (),
        "counterfactuals": search,
    }
    try:
        loaded = load_model(definition.model_copy(update=changes | {"inputs": ()}), sources)
        model = Model(loaded.estimator, ())
        if own_column_names(loaded.estimator):
            changes["inputs"] = ()
        if model.classes != tuple(range(len(definition.classes))):
            changes["classes"] = ()
        definition = definition.model_copy(update=changes)
        frame = None if definition.data else subject.frame
        theirs = load_inputs(definition, sources.folder, loaded, frame, sources.is_confined)
        theirs.sources.files.extend(sources.files)
        rival = prepare(definition, theirs)
    except InputError as error:
        raise InputError(f"compare: {without_secrets(source)}: {error}") from None
    if rival.rule.task != subject.rule.task:
        raise InputError(
            f"compare: {without_secrets(source)} is not a {subject.rule.task} model too."
        )
    inputs.sources.files.extend(
        file.model_copy(update={"role": "compared model"}) for file in sources.files
    )
    assert rival.model is not None
    own_notes = [note for note in theirs.table.notes if note not in inputs.table.notes]
    return Rival(rival, (*own_notes, *rival.model.remarks, *input_cautions(rival, theirs)))
