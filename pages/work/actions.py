"""What a visitor does to their work. Each action is one step, which can be undone."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evenhand.analyses.alternatives.results import CANDIDATE_FILE
from evenhand.analyses.policy.proved_rules import SpecsProvedTest
from evenhand.data.samples import finished_sample
from evenhand.definition import REPORT_KEYS, definition_from
from evenhand.errors import InputError
from evenhand.records import Finding, Matter
from evenhand.report.document import open_saved
from evenhand.report.responses import answered_on, response_id
from evenhand.report.saved_work import TOO_LARGE, SavedWork, open_named_audit, open_work
from evenhand.result import Audit, definition_of
from evenhand.storage.files import MAX_BYTES
from pages.work import checks, next_audit, starts
from pages.work.audits import FINISHED_SAMPLE
from pages.work.draft import FILE_PATHS, Draft
from pages.work.form.questions import Question
from pages.work.frozen import KeyPath, Nested, frozen, only, value_at, without
from pages.work.hmda import UsualSettings
from pages.work.trust import risks_of, trusting_what_is_new
from pages.work.uploads import safe_name
from pages.work.workspace import Workspace

_MAIN_FILES = (("model",), ("data",))
# All that is not a setting: the files, how the model is run, and the report's words.
_NOT_SETTINGS = (
    *(path[0] for path in FILE_PATHS if len(path) == 1),
    *("modules", "python", "hosted", "booster", "categories", "read", "title", "notes"),
    "use",
    "earlier_audits",
    *REPORT_KEYS,
)
# Folds would refit an alternative without its weights or its penalty.
_OF_THE_AUDITED_MODEL = (
    *("alternatives", "out_of_fold", "compare", "compare_classes", "previous"),
    *("responses", "answered", "conclusion"),
)
_CANDIDATE_NOTES = (
    "This model came from a search for alternatives. It was fitted on these same rows, so it looks "
    "more accurate, and may look fairer, than it would on new people."
)


def answer(workspace: Workspace, question: Question, value: Any) -> None:
    def edit(draft: Draft) -> Draft:
        for path in question.resets:
            draft = draft.without_answer(path)
        return draft.with_answer(question.path, value)

    workspace.change(f"changing “{question.label}”", edit)


def guess_again(workspace: Workspace) -> None:
    """Drop the settings, so that guesses at the present files take their place."""

    def edit(draft: Draft) -> Draft:
        return replace(draft, answers=only(draft.answers, _NOT_SETTINGS))

    workspace.change("starting from guesses", edit)


def upload(workspace: Workspace, path: KeyPath, name: str, content: bytes) -> None:
    """Take an upload as the file that the answer at `path` names."""
    uploads = workspace.uploads
    if path == next_audit.PREVIOUS:
        audit = next_audit.audit_in(name, content)
        workspace.change(
            f"uploading {name}", lambda draft: next_audit.with_previous(draft, name, audit, uploads)
        )
        return
    digest = uploads.keep(content)

    def edit(draft: Draft) -> Draft:
        if path in _MAIN_FILES and draft.sample_files:
            draft = Draft()
        draft = draft.with_file(path, safe_name(name), digest)
        checks.require_readable(draft, uploads)
        if path in _MAIN_FILES:
            opened = workspace.audits.of_work(draft.work)
            draft = next_audit.going_on_from(opened, draft, path, uploads)
        return draft

    workspace.change(f"uploading {name}", edit)


def take_candidate(workspace: Workspace, content: bytes, cut_off: Mapping[str, float]) -> None:
    """Begin new work on an alternative that was fitted here, with the present data and settings."""
    digest = workspace.uploads.keep(content)

    def edit(before: Draft) -> Draft:
        draft = before.with_file(("model",), CANDIDATE_FILE, digest).trusting(digest)
        answers = {
            **without(draft.answers, _OF_THE_AUDITED_MODEL),
            **only(before.answers, ["classes"]),
            "record": None,
            "inputs": (),
            "title": "An alternative model",
            "notes": _CANDIDATE_NOTES,
        }
        for key, value in cut_off.items():
            answers |= {"cut_off": key, "cut_off_value": value}
        return replace(draft, work=Draft().work, answers=frozen(answers))

    workspace.change("taking the alternative model", edit)


def remove(workspace: Workspace, path: KeyPath, name: str) -> None:
    workspace.change(f"removing {name}", lambda draft: draft.without_file(path))


def trust(workspace: Workspace, identities: list[str]) -> None:
    """Agree to the risks that were shown, and to no other that has come since."""
    workspace.change("trusting the model", lambda draft: draft.trusting(*identities))


def use_address(workspace: Workspace, address: str, options: Nested) -> None:
    """Take a hosted model in place of a file."""
    definition_from({"hosted": options}, "Hosted model")

    def edit(draft: Draft) -> Draft:
        if draft.sample_files:
            draft = Draft()
        draft = draft.with_address(address, options)
        return draft.trusting(risks_of(draft)[0].identity)

    workspace.change("choosing a hosted model", edit)


def use_interpreter(workspace: Workspace, path: str) -> None:
    def edit(draft: Draft) -> Draft:
        return trusting_what_is_new(draft.with_answer(("python",), path.strip() or None), draft)

    workspace.change("choosing another Python", edit)


def use_model_options(
    workspace: Workspace, options: Nested, module: tuple[str, bytes] | None
) -> None:
    """Take the options that a model's file lacks, and the name and content of a module."""
    definition_from(options, "Model options")

    def edit(before: Draft) -> Draft:
        draft = before.with_answers(options)
        if module is not None:
            name = safe_name(module[0])
            draft = draft.holding(name, workspace.uploads.keep(module[1]))
            modules = dict.fromkeys([*draft.answers.get("modules", ()), name])
            draft = draft.with_answer(("modules",), list(modules))
        return trusting_what_is_new(draft, before)

    workspace.change("changing the model's options", edit)


def take_settings(workspace: Workspace, name: str, content: bytes) -> None:
    workspace.change(
        f"taking the settings of {name}",
        lambda draft: starts.with_settings_file(draft, content, name),
    )


def take_usual_settings(workspace: Workspace, usual: UsualSettings) -> None:
    workspace.change("taking the usual settings", usual.applied_to)


def respond(workspace: Workspace, subject: Matter | Finding, text: str, seen: str = "") -> None:
    """Answer a matter or a finding as it was shown, in place of the response that was `seen`.

    An empty text deletes the response.
    """
    name = response_id(subject)
    if not text.strip():
        delete_response(workspace, name, seen)
        return
    answered = answered_on(datetime.date.today(), subject).model_dump(mode="json")

    def edit(draft: Draft) -> Draft:
        _require_seen(draft, ("responses", name), seen)
        draft = draft.with_answer(("responses", name), text.strip())
        return draft.with_answer(("answered", name), answered)

    workspace.change("responding", edit)


def delete_response(workspace: Workspace, name: str, seen: str) -> None:
    def edit(draft: Draft) -> Draft:
        _require_seen(draft, ("responses", name), seen)
        return draft.without_answer(("responses", name)).without_answer(("answered", name))

    workspace.change("deleting a response", edit)


def rewrite(workspace: Workspace, question: Question, text: str, seen: str) -> None:
    """Put a text, such as the conclusion, in place of the one that was `seen`."""

    def edit(draft: Draft) -> Draft:
        _require_seen(draft, question.path, seen)
        return draft.with_answer(question.path, text)

    workspace.change(f"changing “{question.label}”", edit)


def _require_seen(draft: Draft, path: KeyPath, seen: str) -> None:
    if (value_at(draft.answers, path) or "").strip() != seen.strip():
        raise InputError("This was changed in another tab, and has been left as it is there.")


def open_file(workspace: Workspace, name: str, content: bytes) -> None:
    """Open saved work or a saved audit. A file that is refused leaves all as it was."""
    audit: Audit | None
    if name.lower().endswith(".zip"):
        work = open_work(content, name)
        audit = work.audit
        draft = starts.draft_with_files(work.definition, work.files, workspace.uploads)
        try:
            checks.require_readable(draft, workspace.uploads)
        except InputError as error:
            raise InputError(f"{name} cannot be opened. {error.in_form}") from None
    else:
        audit = open_named_audit(content, name)
        draft = starts.draft_with_files(definition_of(audit), {}, workspace.uploads)
        draft = starts.with_answered_findings(draft, audit)
    kept = None if audit is None else starts.opened_audit(audit, draft.work)
    workspace.change(f"opening {name}", lambda _: draft)
    if kept is not None:
        workspace.audits.keep(kept)


def open_finished_sample(workspace: Workspace) -> None:
    """Show a finished audit. The draft stays empty, ready for the visitor's own files."""
    workspace.audits.keep(starts.opened_audit(open_saved(finished_sample()), FINISHED_SAMPLE))


def problem_with_saving(workspace: Workspace) -> str | None:
    """Say what keeps the work from being saved: a setting that cannot be written down."""
    if workspace.inputs is not None:
        return None
    problems = workspace.form.problems_in_brief() or ["Upload the files to see which."]
    return " ".join(["A setting must be mended on Set up before the work can be saved.", *problems])


def saved_work(workspace: Workspace, with_model: bool, with_data: bool) -> bytes:
    """Return the work as one zip, with no file but those that are named and asked for."""
    draft = workspace.draft
    if problem := problem_with_saving(workspace):
        raise InputError(problem)
    definition = definition_from(workspace.keys)
    names = [definition.specs, definition.suite, definition.previous, *definition.earlier_audits]
    if draft.file_at("suite"):
        tests = checks.suite_in(draft, workspace.uploads).tests
        names += [test.specs for test in tests if isinstance(test, SpecsProvedTest)]
    if with_model:
        names += [definition.model, *definition.compare, *draft.answers.get("modules", ())]
        names.append(definition.previous_model)
    if with_data:
        names += [definition.data, definition.train_data, definition.counterfactuals.explain]
    digests = {name: digest for name, digest in draft.files.items() if name in names}
    paths = {name: workspace.uploads.path(digest) for name, digest in digests.items()}
    if sum(path.stat().st_size for path in paths.values()) > MAX_BYTES:
        raise InputError(TOO_LARGE)

    kept = workspace.shown
    audit = None
    if kept is not None and kept.is_complete and workspace.is_current(kept):
        audit = kept.audit if with_data else kept.audit.without_rows()
    files = {name: path.read_bytes() for name, path in paths.items()}
    return SavedWork(definition, files, audit).to_zip()
