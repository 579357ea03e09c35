"""The last audit and the last model, opened."""

from dataclasses import dataclass, replace

from evenhand.analyses.comparison.rivals import prepare_rival
from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.overlap import digest_of
from evenhand.errors import InputError, blaming, refusal_at
from evenhand.records import Bools
from evenhand.report.saved_work import open_named_audit
from evenhand.result import Audit
from evenhand.settings.subject import CUT_OFF_KEYS
from evenhand.subject.subject import prepare

_MODEL_ROLE = "previous model"


def open_earlier(context: AuditContext, key: str, path: str) -> Audit:
    """Open a saved audit that the definition names under `key`."""
    with blaming(key):
        return open_named_audit(*context.inputs.sources.read("earlier audit", path))


@once_per_audit
def previous_audit(context: AuditContext) -> Audit:
    if context.definition.previous is None:
        raise InputError(
            "This needs the last audit: give 'previous' in the definition, or --previous.",
            setting=("previous",),
            in_form="This needs the last audit. Upload it under More settings on Set up.",
        )
    return open_earlier(context, "previous", context.definition.previous)


@dataclass(frozen=True)
class EarlierModel:
    """The last audit's model, under its own cut-off, on today's rows."""

    approved: Bools
    is_other_file: bool = False
    # Where the earlier cut-off was on a recorded score, and so is not known for the model.
    has_todays_cut_off: bool = False


@once_per_audit
def earlier_model(context: AuditContext) -> EarlierModel | None:
    """Ask the earlier model, which is today's if the file is the same. None if it is not here."""
    differences = Differences(previous_audit(context), context)
    subject = context.subject
    source = context.definition.previous_model
    if source and subject.model is None:
        raise refusal_at(("previous_model",), "the earlier model needs today's model beside it.")
    if differences.obstacle or subject.decisions.approved is None:
        return None
    if not source and differences.model != "same":
        return None
    keeps_cut_off = differences.is_same_cut_off or bool(differences.before.score)
    definition = subject.definition
    if not keeps_cut_off:
        cut_off = {key: getattr(differences.before, key) for key in CUT_OFF_KEYS}
        definition = definition.model_copy(update=cut_off)

    is_other_file = False
    if source:
        under_cut_off = replace(subject, definition=definition)
        rival = prepare_rival(under_cut_off, context.inputs, source, "previous_model", _MODEL_ROLE)
        subject = rival.subject
        recorded = digest_of(differences.earlier.scope.files, "model")
        is_other_file = recorded not in (None, digest_of(context.inputs.files, _MODEL_ROLE))
    elif not keeps_cut_off:
        subject = prepare(definition, context.inputs)
    if subject.decisions.approved is None:
        return None
    has_todays_cut_off = keeps_cut_off and not differences.is_same_cut_off
    return EarlierModel(subject.decisions.approved, is_other_file, has_todays_cut_off)
