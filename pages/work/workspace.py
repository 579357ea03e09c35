"""One visitor's uploads, drafts, jobs and audits, and the ways that they bear on each other."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import RLock
from typing import Any

from evenhand.data.workbooks import sheet_names
from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError
from evenhand.result import Audit
from evenhand.settings.model_options import is_address
from evenhand.worker.client import Job
from evenhand.worker.preview import Preview
from pages.work.answers import keys_from
from pages.work.audits import FINISHED_SAMPLE, AuditInputs, Audits, KeptAudit
from pages.work.changes import PendingChanges
from pages.work.draft import Draft, History
from pages.work.form.questions import Form
from pages.work.form.whole import form_for
from pages.work.frozen import only
from pages.work.jobs import Jobs
from pages.work.starts import sample_draft
from pages.work.trust import untrusted
from pages.work.uploads import Uploads, new_folder

# All that the worker needs to load the data and the model.
_LOADING_KEYS = ("data", "model", "read", "python", "hosted", "booster", "categories")
_CHECK_SECONDS = 20
# Larger data takes too long to read again after each edit.
_MOST_CELLS_TO_CHECK = 1_000_000


@dataclass(frozen=True)
class Run:
    """An audit that was started."""

    job: Job
    work: str
    inputs: AuditInputs


class Workspace:
    """The state behind one visitor's pages, which all their tabs share.

    `refusal_for` gives the reason why a draft may not go to the worker, or None.
    """

    def __init__(self, refusal_for: Callable[[Draft], str | None] = lambda _: None) -> None:
        self.refusal_for = refusal_for
        self.folder = new_folder()
        self.uploads = Uploads(self.folder)
        self.history = History()
        self.jobs = Jobs(self.folder, self.uploads)
        self.audits = Audits()
        self.last_seen = time.monotonic()
        self.last_run: Run | None = None
        # The job that fits a sample's models, until the sample is open.
        self.sample_job: Job | None = None
        self._sample_name = ""
        # How many results the last run had when it was last looked at, and whether it had ended.
        self._taken = (0, False)
        self._parsed: tuple[Job, Preview] | None = None
        self._lock = RLock()

    # The draft

    @property
    def draft(self) -> Draft:
        return self.history.draft

    def change(self, action: str, edit: Callable[[Draft], Draft]) -> None:
        """Apply an edit to the present draft, whichever tab made that, as one step to undo."""
        with self._lock:
            edited = edit(self.draft)
            if edited.work != self.draft.work and (kept := self.audits.of_work(self.draft.work)):
                self.audits.keep(kept.with_words(self.draft.answers))
            self.history.add(action, edited)

    def open_sample(self, name: str) -> None:
        with self._lock:
            if self.sample_job is not None:
                self.jobs.cancel(self.sample_job)
            self._sample_name = name
            self.sample_job = self.jobs.start("sample", {}, name=name)

    # The files, as the worker sees them

    @property
    def reading(self) -> Job | None:
        """The job that reads the draft's files. None while they cannot or may not be read."""
        draft = self.draft
        if not draft.file_at("data") or self.awaits_model or not self.may_load(draft):
            return None
        form = self._form_for(draft, None)
        if form.problems:
            return None
        definition = definition_from(only(form.used, _LOADING_KEYS))
        names = [*definition.file_names(), *draft.answers.get("modules", ())]
        return self.jobs.ask("preview", only(draft.files, names), keys=definition.as_keys())

    @property
    def awaits_model(self) -> bool:
        """Whether a model is named that is not here, as when work was saved without it."""
        return bool(self.draft.answers.get("model")) and not self.draft.file_at("model")

    @property
    def preview(self) -> Preview | None:
        job = self.reading
        if job is None or job.result is None or not job.is_complete:
            return None
        if self._parsed is None or self._parsed[0] is not job:
            self._parsed = (job, Preview.model_validate_json(job.result))
        return self._parsed[1]

    @property
    def form(self) -> Form:
        return self.preview_and_form()[1]

    def preview_and_form(self) -> tuple[Preview | None, Form]:
        """The preview, and the form that was made from that very one."""
        with self._lock:
            preview = self.preview
            return preview, self._form_for(self.draft, preview)

    def may_load(self, draft: Draft) -> bool:
        return not untrusted(draft) and self.refusal_for(draft) is None

    # Audits

    @property
    def keys(self) -> dict[str, Any]:
        """The definition's keys as the form has them, or as they were given if there is none."""
        with self._lock:
            preview, form = self.preview_and_form()
            return keys_from(self.draft.answers if preview is None else form.used)

    @property
    def inputs(self) -> AuditInputs | None:
        """What an audit would be made from now. None while the settings are not valid."""
        try:
            with self._lock:
                return AuditInputs.of(self.keys, self.draft.files)
        except InputError:
            return None

    @property
    def is_auditing(self) -> bool:
        return self.last_run is not None and not self._taken[1]

    @property
    def shown(self) -> KeptAudit | None:
        """The audit for the pages to show: this work's, or else the last complete one."""
        draft = self.draft
        if kept := self.audits.of_work(draft.work):
            return kept.with_words(draft.answers)
        return self.audits.last_complete()

    def is_current(self, kept: KeptAudit) -> bool:
        inputs = self.inputs
        return kept.work == self.draft.work and inputs is not None and kept.was_made_from(inputs)

    def mark_for(self, kept: KeptAudit) -> str:
        """The word that marks the downloads of an audit. Empty if it is the current one."""
        if kept.work == FINISHED_SAMPLE:
            return "sample"
        return "" if self.is_current(kept) else "earlier"

    def inputs_to_ask(self, kept: KeptAudit) -> AuditInputs | None:
        """The inputs with which to ask the audit's own model a question, if they are here."""
        if not kept.was_opened:
            return kept.inputs
        is_here = self.preview is not None and not self.form.problems
        return self.inputs if is_here and self.is_current(kept) else None

    def early_check(self, draft: Draft) -> Job | None:
        """The job that tries a draft's settings ahead of an audit, where that is cheap."""
        preview = self.preview
        if preview is None or self.is_auditing:
            return None
        try:
            inputs = self._inputs_of(draft)
        except InputError:
            return None
        models = [inputs.definition.model or "", *inputs.definition.compare]
        models.append(inputs.definition.previous_model or "")
        is_large = preview.rows * len(preview.columns) > _MOST_CELLS_TO_CHECK
        if is_large or any(map(is_address, models)):
            return None
        return self.jobs.ask("check", inputs.files, keys=inputs.keys)

    def run_audit(self) -> None:
        """Audit the draft, and so confirm its guesses. Raises InputError if it has a problem."""
        with self._lock:
            inputs = self._inputs_of(self.draft)
            guesses = [entry for entry in self.form.fields if entry.is_guess]
            draft = self.draft
            for guess in guesses:
                draft = draft.with_answer(guess.question.path, guess.value)
            self.history.amend(draft)
            self.refresh()
            if self.last_run is not None:
                self.jobs.cancel(self.last_run.job)
            # A hosted model may answer otherwise than it did.
            self.jobs.forget("case", "candidate")
            job = self.jobs.start("audit", inputs.files, keys=inputs.keys)
            self.last_run = Run(job, draft.work, inputs)
            self._taken = (0, False)

    def audit_with(
        self,
        action: str,
        edit: Callable[[Draft], Draft],
        known: KeptAudit,
        agreed: AuditInputs | None = None,
    ) -> None:
        """Edit the draft and audit it. An edit that cannot be used leaves all as it was.

        Raises PendingChanges unless the edit is all that has changed since the `known` audit, or
        the other changes are those that were `agreed`.
        """
        inputs = self._inputs_of(edit(self.draft))
        self._require_no_other_change(known, agreed)
        check = self.jobs.start("check", inputs.files, keys=inputs.keys)
        # A check that takes longer is left to the audit, which can be cancelled.
        if check.ended.wait(_CHECK_SECONDS) and check.error:
            raise check.error
        with self._lock:
            # Another tab may have made one during the check.
            self._require_no_other_change(known, agreed)
            self.change(action, edit)
            self.run_audit()

    def cancel(self) -> None:
        """Cancel the job whose progress is shown, and any check that it waits for."""
        for job in self.jobs.unfinished:
            self.jobs.cancel(job)
            job.ended.wait(10)
            if job.task != "check":
                break
        self.refresh()

    def refresh(self) -> None:
        """Take in whatever the worker has sent since the last time."""
        with self._lock:
            if self.last_run is not None:
                self._take_results(self.last_run)
            if self.sample_job is not None and self.sample_job.is_complete:
                self._take_sample(self.sample_job)

    def close(self) -> None:
        """Stop the worker, and delete every file."""
        self.jobs.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _form_for(self, draft: Draft, preview: Preview | None) -> Form:
        def sheets() -> list[str]:
            name = draft.answers["data"]
            return _sheets_in(self.uploads.path(draft.files[name]), name)

        return form_for(draft, preview, sheets)

    def _inputs_of(self, draft: Draft) -> AuditInputs:
        """The inputs of a draft whose model and data are the present ones, if it can be audited."""
        if refusal := self.refusal_for(draft):
            raise InputError(refusal)
        preview = self.preview
        if preview is None or untrusted(draft):
            raise InputError("The files have not been read. See Set up.")
        form = self._form_for(draft, preview)
        if form.problems:
            raise InputError(f"Mend this on Set up first. {form.problems_in_words()[0]}")
        return AuditInputs.of(keys_from(form.used), draft.files)

    def _require_no_other_change(self, known: KeptAudit, agreed: AuditInputs | None) -> None:
        inputs = self.inputs or self._inputs_of(self.draft)
        if inputs != agreed and not known.was_made_from(inputs):
            raise PendingChanges(known.inputs, inputs, self.form)

    def _take_results(self, run: Run) -> None:
        # Another thread writes the job. Read in this order, an ended job's result is its last.
        has_ended = run.job.ended.is_set()
        state = (run.job.result_count, has_ended)
        result = run.job.result
        if result is not None and state != self._taken:
            is_complete = has_ended and run.job.is_complete
            self.audits.keep(KeptAudit(Audit.from_json(result), run.work, run.inputs, is_complete))
        self._taken = state

    def _take_sample(self, job: Job) -> None:
        assert job.result is not None
        definition = Definition.model_validate_json(job.result)
        folder = self.folder / "samples" / self._sample_name
        contents = {path.name: path.read_bytes() for path in folder.iterdir()}
        shutil.rmtree(folder)
        try:
            draft = sample_draft(definition, contents, self.uploads)
        except InputError as error:
            self.sample_job = replace(job, is_complete=False, error=error)
            return
        self.sample_job = None
        self.change(f"opening the sample {definition.title}", lambda _: draft)


@lru_cache(maxsize=8)
def _sheets_in(path: Path, name: str) -> list[str]:
    return sheet_names(path.read_bytes(), name)
