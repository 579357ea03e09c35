"""Drafts that go on from an earlier audit."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from evenhand.errors import InputError
from evenhand.report.responses import carried_responses
from evenhand.report.saved_work import open_named_audit, open_work
from evenhand.result import Audit
from pages.work.audits import KeptAudit
from pages.work.draft import Draft
from pages.work.frozen import KeyPath, without
from pages.work.uploads import Uploads, safe_name

PREVIOUS = ("previous",)
_PREVIOUS_MODEL = ("previous_model",)
_USUAL_NAME = "last-audit.json"
# These speak of one audit's data and results.
_OWN_WORDS = ("conclusion", "data_period")


def audit_in(name: str, content: bytes) -> Audit:
    """Open a saved audit, or the one in saved work."""
    if not name.lower().endswith(".zip"):
        return open_named_audit(content, name)
    audit = open_work(content, name).audit
    if audit is None:
        raise InputError(f"{name} holds no finished audit. Use the audit.json of that run.")
    return audit


def with_previous(draft: Draft, name: str, audit: Audit, uploads: Uploads) -> Draft:
    """Copy a draft so that it is compared with this audit, and has its responses."""
    draft = draft.with_file(PREVIOUS, *_kept(name, audit, uploads))
    own = draft.answers.get("responses", {})
    for key, entries in carried_responses(audit).items():
        for finding, entry in without(entries, own).items():
            draft = draft.with_answer((key, finding), entry)
    return draft


def going_on_from(kept: KeptAudit | None, draft: Draft, path: KeyPath, uploads: Uploads) -> Draft:
    """Make an opened audit the previous one, if the data or the model at `path` is a new one."""
    if kept is None or not kept.was_opened:
        return draft
    digests = {file.role: file.sha256 for file in kept.audit.scope.files}
    uploaded = draft.files[draft.answers[path[0]]]
    is_first_model = path == ("model",) and "model" not in digests
    if is_first_model or digests.get(path[0]) == uploaded:
        return draft
    # With what has been written since it was opened.
    audit = kept.with_words(draft.answers).audit
    if not _follows(draft, kept, uploads):
        draft = with_earlier_audits(draft.without_file(_PREVIOUS_MODEL), (), (), uploads)
        for key in (*_OWN_WORDS, "responses", "answered"):
            draft = draft.without_answer((key,))
        draft = with_previous(draft, _USUAL_NAME, audit, uploads)
    earlier_model = digests.get("model", "")
    is_at_hand = earlier_model.isalnum() and uploads.path(earlier_model).is_file()
    if path == ("model",) and is_at_hand and not draft.file_at(*_PREVIOUS_MODEL):
        name = PurePath(audit.definition["model"]).name
        draft = draft.with_file(_PREVIOUS_MODEL, f"earlier-{safe_name(name)}", earlier_model)
    return draft


def with_earlier_audits(
    before: Draft, kept: Sequence[str], added: Iterable[tuple[str, bytes]], uploads: Uploads
) -> Draft:
    """Copy a draft with the earlier audits that are kept, and the added ones."""
    draft = before.with_answer(("earlier_audits",), list(kept))
    for name in before.answers.get("earlier_audits", ()):
        draft = draft.releasing(name)
    names = list(kept)
    for given_name, content in added:
        name, digest = _kept(given_name, audit_in(given_name, content), uploads)
        names.append(draft.free_name(name, digest))
        draft = draft.holding(names[-1], digest)
    return draft.with_answer(("earlier_audits",), list(dict.fromkeys(names)))


def _follows(draft: Draft, kept: KeptAudit, uploads: Uploads) -> bool:
    """Whether the opened audit is already the draft's previous one."""
    name = draft.file_at(*PREVIOUS)
    if name is None:
        return False
    previous = Audit.from_json(uploads.read(draft.files[name]))
    return previous.scope == kept.audit.scope and previous.groups == kept.audit.groups


def _kept(name: str, audit: Audit, uploads: Uploads) -> tuple[str, str]:
    """Store an audit, and return its name and hash. It travels on, so it keeps no single rows."""
    content = audit.without_rows().to_json().encode()
    return f"{PurePath(safe_name(name)).stem}.json", uploads.keep(content)
