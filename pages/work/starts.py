"""Drafts that come from elsewhere: a sample, saved work, a saved audit or a definition's file."""

from collections.abc import Mapping
from dataclasses import replace

from evenhand.definition import REPORT_KEYS, Definition, definition_from
from evenhand.records import Finding, Matter
from evenhand.report.matters.gathering import matters_of
from evenhand.report.responses import answered_on, response_id
from evenhand.report.saved_work import RESERVED_NAMES
from evenhand.result import Audit, definition_of
from evenhand.storage.yaml_files import parse_yaml
from pages.work.answers import answers_from, closed_answers_from, keys_from
from pages.work.audits import AuditInputs, KeptAudit
from pages.work.draft import Draft
from pages.work.frozen import Nested, frozen, only, value_at, with_value, without
from pages.work.trust import risks_of
from pages.work.uploads import Uploads, safe_name

# These name files, addresses and programs, so a file of settings does not set them.
_OUTSIDE_KEYS = (
    "data",
    "model",
    "modules",
    "python",
    "hosted",
    "suite",
    "specs",
    "train_data",
    "compare",
    "compare_classes",
    "previous",
    "previous_model",
    "earlier_audits",
)
_EXPLAIN = ("counterfactuals", "explain")


def draft_with_files(
    definition: Definition, contents: Mapping[str, bytes], uploads: Uploads
) -> Draft:
    """Start a draft from a finished definition, and store the files that came with it."""
    names = [name for name in contents if name == safe_name(name) and name not in RESERVED_NAMES]
    files = {name: uploads.keep(contents[name]) for name in names}
    draft = Draft(answers=closed_answers_from(definition), files=frozen(files))
    if modules := [name for name in names if name.endswith(".py")]:
        draft = draft.with_answer(("modules",), modules)
    return draft


def sample_draft(definition: Definition, contents: Mapping[str, bytes], uploads: Uploads) -> Draft:
    """Start a draft from a sample. Its models were fitted here, and so are trusted."""
    draft = draft_with_files(definition, contents, uploads)
    draft = replace(draft, sample_files=tuple(draft.files))
    with_every_model = draft.with_answer(("compare",), draft.sample_models)
    return draft.trusting(*(risk.identity for risk in risks_of(with_every_model)))


def with_answered_findings(draft: Draft, audit: Audit) -> Draft:
    """Record what each response answered, for those that a saved audit has without that."""
    responses = draft.answers.get("responses", {})
    subjects: list[Matter | Finding] = [*matters_of(audit), *audit.findings]
    for subject in subjects:
        name = response_id(subject)
        path = ("answered", name)
        if name in responses and value_at(draft.answers, path) is None:
            draft = draft.with_answer(path, answered_on(None, subject).model_dump(mode="json"))
    return draft


def opened_audit(audit: Audit, work: str) -> KeptAudit:
    keys = keys_from(closed_answers_from(definition_of(audit)))
    files = {file.name: file.sha256 for file in audit.scope.files}
    return KeptAudit(audit, work, AuditInputs.of(keys, files), was_opened=True)


def with_settings_file(draft: Draft, content: bytes, name: str) -> Draft:
    """Copy a draft with the settings of a definition's file. Its own files and words stay."""
    definition = definition_from(parse_yaml(content, name), name)
    settings = without(answers_from(definition), _OUTSIDE_KEYS)
    kept = only(draft.answers, (*_OUTSIDE_KEYS, *REPORT_KEYS))
    answers: Nested = {**kept, **settings}
    answers = with_value(answers, _EXPLAIN, value_at(draft.answers, _EXPLAIN))
    typed_responses = draft.answers.get("responses", {})
    for key in ("responses", "answered"):
        from_file = without(settings.get(key, {}), typed_responses)
        answers = with_value(answers, (key,), {**from_file, **draft.answers.get(key, {})})
    return replace(draft, answers=frozen(answers))
