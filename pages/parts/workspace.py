"""One visitor's files, settings, worker and results. It outlives pages and reloads."""

import json
import secrets
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from evenhand.definition import REPORT_KEYS, Definition, definition_from
from evenhand.errors import InputError
from evenhand.models.loading import may_run_code
from evenhand.report.document import open_saved
from evenhand.result import Audit
from evenhand.settings.model_options import is_address
from evenhand.worker.client import Job, Worker
from evenhand.worker.guesses import guess_keys
from evenhand.worker.preview import Preview
from pages.parts import drafts
from pages.parts.storage import free_name, keep_upload, new_folder, safe_name

_QUESTIONS = ("case", "candidate")
_KEPT_ANSWERS = 50
_CHECK_SECONDS = 20


@dataclass(frozen=True)
class _AuditInputs:
    """All that an audit's results depend on."""

    files_version: int
    definition: Definition


class Workspace:
    """The state behind one visitor's pages.

    Pages change the files and the draft, and start jobs. `poll_worker` takes in the results.
    `refusal_for` gives the reason why some settings may not go to the worker, or None.
    """

    def __init__(
        self, refusal_for: Callable[[Mapping[str, Any]], str | None] = lambda _: None
    ) -> None:
        self._refusal_for = refusal_for
        self.folder = new_folder()
        self.files = self.folder / "files"
        self.worker = Worker(self.folder)
        self.last_seen = time.monotonic()
        # The definition's keys, as the form has them so far.
        self.draft: dict[str, Any] = {}
        self.sample: str | None = None
        self.is_model_trusted = False
        self.preview: Preview | None = None
        self.audit: Audit | None = None
        self.is_audit_complete = False
        self.job: Job | None = None
        self.error: str | None = None
        # Part of the form's widget keys, so that a new value makes them read the draft again.
        self.revision = secrets.token_hex(4)
        # Goes up with each change to the files.
        self._files_version = 0
        # How many of the job's results have been taken in.
        self._results_taken = 0
        # The inputs of the last audit that was started, and of the one that is shown.
        self._requested: _AuditInputs | None = None
        self._audited: _AuditInputs | None = None
        # Settings for a model, kept while there is none.
        self._shelved_settings: dict[str, Any] = {}
        # The column of decisions or scores that was guessed for want of a model.
        self._guessed_source: str | None = None
        self._sample_files: set[str] = set()
        # The jobs that answered recent questions, by question.
        self._questions: dict[str, Job] = {}

    @property
    def is_audit_current(self) -> bool:
        """Whether the audit was made from the present files and settings."""
        if self._audited is None:
            # A saved audit is out of date as soon as there are files here.
            return not self.draft
        return self._audited == self._current_inputs()

    @property
    def is_busy(self) -> bool:
        return self.job is not None and not self.job.ended.is_set()

    @property
    def is_auditing(self) -> bool:
        return self.job is not None and self.job.task == "audit"

    @property
    def can_ask_model(self) -> bool:
        """Whether the worker is free, and has the very files that the audit was made from."""
        return not self.is_auditing and self._has_audited_files()

    @property
    def audited_keys(self) -> dict[str, Any]:
        """The settings that the audit was made with."""
        return self._audited.definition.as_keys() if self._audited else {}

    @property
    def has_news(self) -> bool:
        """Whether the job has ended or sent a result since the worker was last polled."""
        if self.job is None:
            return False
        return not self.is_busy or self.job.result_count > self._results_taken

    def add_file(self, role: str, name: str, content: bytes) -> None:
        """Take an upload as the model or the data. `role` is the definition's key for it."""
        name = safe_name(name)
        if self.sample is not None:
            self._start_afresh()
        if name != self.draft.get(role) and (self.files / name).exists():
            name = f"{role}-{name}"
        self._delete(role)
        keep_upload(self.files, name, content)
        self.draft[role] = name
        if role == "model":
            self.is_model_trusted = not may_run_code(name)
        self.read_files()

    def use_address(self, address: str, options: dict[str, Any]) -> None:
        """Take a hosted model in place of a file."""
        definition_from({"hosted": options}, "Hosted model")
        if self.sample is not None:
            self._start_afresh()
        self._delete("model")
        self.draft |= {"model": address, "hosted": options}
        self.is_model_trusted = True
        self.read_files()

    def take_settings(self, content: bytes, name: str) -> None:
        """Replace the settings with those of an uploaded definition. The files stay."""
        settings = drafts.from_upload(content, name)
        self.draft = settings | drafts.only(self.draft, drafts.OUTSIDE_KEYS)
        if "model" in self.draft:
            self._shelved_settings = {}
        else:
            self._shelve_model_settings()
        self._guessed_source = None
        self.read_files()

    def attach(self, name: str, content: bytes) -> str:
        """Keep a file beside the model and the data, and return the name to refer to it by."""
        name = free_name(self.files, safe_name(name), content)
        keep_upload(self.files, name, content)
        return name

    def add_module(self, name: str, content: bytes) -> None:
        """Keep a Python file beside a pickled model, which may import it."""
        keep_upload(self.files, safe_name(name), content)
        self._files_changed()
        # The worker may have imported an earlier version.
        self.worker.stop()

    def remove_file(self, role: str) -> None:
        self._delete(role)
        self.read_files()

    def switch_model(self, name: str) -> None:
        """Use another of the sample's models."""
        self._files_changed()
        self.draft["model"] = name
        self.read_files()

    def open_sample(self, name: str) -> None:
        self._start_afresh()
        self.sample = name
        self.is_model_trusted = True
        self._start("sample", name=name)

    def read_files(self) -> None:
        """Look at the uploads, once there is data and any model may be loaded."""
        self.cancel()
        self.preview = None
        self.error = None
        may_load = "model" not in self.draft or self.is_model_trusted
        if "data" in self.draft and may_load:
            self._start("preview", keys={key: self.draft.get(key) for key in drafts.LOADING_KEYS})
        else:
            # It takes seconds to start, and will be needed soon.
            self.worker.wake()

    def open_saved(self, content: bytes) -> None:
        """Show a saved audit, in place of any files and settings."""
        audit = open_saved(content)
        self._start_afresh()
        self.audit = audit
        self.is_audit_complete = True
        self._audited = None
        self.error = None
        self.revision = secrets.token_hex(4)

    def annotate(self, **words: Any) -> None:
        """Set keys that change the report alone, in the audit and for any later run."""
        assert self.audit is not None
        emptied = [key for key, value in words.items() if not value]
        definition = drafts.without(self.audit.definition | words, emptied)
        self.audit = self.audit.model_copy(update={"definition": definition})
        if self._has_audited_files():
            self.draft |= words

    def run_audit(self) -> None:
        self._start("audit", keys=self.draft)
        self._requested = self._current_inputs()

    def audit_with(self, **changes: Any) -> None:
        """Audit again with some keys changed. Keys that cannot be used leave all as it was."""
        keys = {key: value for key, value in (self.draft | changes).items() if value is not None}
        check = self._start("check", keys=keys)
        # A check that takes longer is left to the audit, which can be cancelled.
        if check.ended.wait(_CHECK_SECONDS) and check.error:
            self.job = None
            raise InputError(check.error)
        self.draft = keys
        self.run_audit()

    def ask(self, task: str, **arguments: Any) -> Job:
        """Return the job that answers a quick question, and start it if the question is new.

        A job in progress is never killed for a question. An empty job stands in until it ends.
        """
        question = json.dumps([self._files_version, task, arguments])
        if question in self._questions:
            return self._questions[question]
        if self.job is not None and not self.job.ended.wait(1):
            return Job(task)
        job = self._start(task, **arguments)
        recent = list(self._questions.items())[-_KEPT_ANSWERS:]
        self._questions = dict(recent) | {question: job}
        # A quick answer is then shown in this same run of the page.
        job.ended.wait(0.3)
        return job

    def cancel(self) -> None:
        if self.is_busy:
            self.worker.stop()
        self.poll_worker()

    def poll_worker(self) -> None:
        """Take in whatever the worker has sent since the last time."""
        job = self.job
        if job is None:
            return
        # Another thread writes the job. Read in this order, an ended job's result is its last.
        has_ended = job.ended.is_set()
        result_count = job.result_count
        result = job.result
        if job.task == "audit" and result and result_count > self._results_taken:
            self._take_audit(Audit.from_json(result))
        self._results_taken = result_count
        if has_ended:
            self.job = None
            self._finish(job)

    def close(self) -> None:
        """Stop the worker, and delete every file."""
        self.worker.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _has_audited_files(self) -> bool:
        return self._audited is not None and self._audited.files_version == self._files_version

    def _current_inputs(self) -> _AuditInputs | None:
        """The inputs that an audit would have now, or None if the draft is not valid."""
        try:
            definition = definition_from(drafts.without(self.draft, REPORT_KEYS))
        except InputError:
            return None
        return _AuditInputs(self._files_version, definition)

    def _start(self, task: str, **arguments: Any) -> Job:
        """Start a task in the worker. One that is not permitted ends at once, with the reason."""
        keys = self._without_sample_models(arguments.get("keys", {}))
        if refusal := self._refusal_for(keys):
            job = Job(task, error=refusal)
            job.ended.set()
        else:
            job = self.worker.start(task, **arguments)
        self.job = job
        self.error = None
        self._results_taken = 0
        if task not in _QUESTIONS:
            self._questions = {}
        return job

    def _without_sample_models(self, keys: dict[str, Any]) -> dict[str, Any]:
        """The keys without a sample's pickles, which were made here and need no permission."""
        model = keys.get("model")
        others = keys.get("compare", ())
        return keys | {
            "model": None if model in self._sample_files else model,
            "compare": [name for name in others if name not in self._sample_files],
        }

    def _finish(self, job: Job) -> None:
        """Take in the error or the last result of a job that has ended."""
        if job in self._questions.values():
            # The page that asked shows the answer, or the error.
            if job.is_cancelled:
                job.error = "That was cancelled."
            return
        self.error = job.error
        if job.error or job.is_cancelled or job.result is None:
            return
        if job.task == "audit":
            self.is_audit_complete = True
        elif job.task == "sample":
            self._take_sample(Definition.model_validate_json(job.result))
        elif job.task == "preview":
            self._take_preview(Preview.model_validate_json(job.result))

    def _take_audit(self, audit: Audit) -> None:
        """Show the results so far of the audit that is running."""
        self.audit = audit
        self.is_audit_complete = False
        self._audited = self._requested
        # Words may have been typed since the run began.
        self.annotate(**drafts.only(self.draft, REPORT_KEYS))

    def _take_sample(self, definition: Definition) -> None:
        self.draft = definition.as_keys()
        self._sample_files = {path.name for path in self.files.iterdir()}
        self.read_files()

    def _take_preview(self, preview: Preview) -> None:
        """Keep the user's settings where they suit the new files, and guess the rest."""
        if preview.model is not None:
            self.draft = self.draft | self._shelved_settings
            self._shelved_settings = {}
        if self.sample is None:
            guesses = guess_keys(preview)
            self.draft = drafts.fitted_to(self.draft, preview)
            self._settle_guessed_source(preview, guesses)
            self.draft = guesses | self.draft
        self.preview = preview
        self.revision = secrets.token_hex(4)

    def _settle_guessed_source(self, preview: Preview, guesses: dict[str, Any]) -> None:
        """Keep a guess at the decisions from standing beside a model that is uploaded later."""
        chosen = self.draft.get("decision") or self.draft.get("score")
        if preview.model is None and not chosen:
            self._guessed_source = guesses.get("decision") or guesses.get("score")
        elif preview.model is not None and chosen and chosen == self._guessed_source:
            self.draft = drafts.without(self.draft, ("decision", "score"))
            self._guessed_source = None

    def _shelve_model_settings(self) -> None:
        self._shelved_settings = drafts.only(self.draft, drafts.MODEL_SETTINGS)

    def _delete(self, role: str) -> None:
        """Delete the model or the data, with whatever belongs to it alone."""
        self._files_changed()
        if role == "model":
            self._forget_model()
        if role in self.draft:
            name = self.draft.pop(role)
            if not is_address(name):
                (self.files / name).unlink(missing_ok=True)

    def _forget_model(self) -> None:
        """Shelve the settings that the next model can use, and drop what would misread it."""
        self.draft = drafts.without(self.draft, drafts.MODEL_SOURCE_KEYS)
        if "model" not in self.draft:
            return
        self._shelve_model_settings()
        self.draft = drafts.without(self.draft, drafts.MODEL_OPTIONS)
        for module in self.files.glob("*.py"):
            module.unlink()
            # The worker may have imported it.
            self.worker.stop()

    def _files_changed(self) -> None:
        """Count a change to the files, and drop what held only for the earlier ones."""
        self._files_version += 1
        self.draft = drafts.without(self.draft, ("responses", "attach_rows"))

    def _start_afresh(self) -> None:
        """Delete the files and the settings. Any audit stays on show."""
        self.cancel()
        shutil.rmtree(self.files, ignore_errors=True)
        self._files_version += 1
        self._sample_files = set()
        self._shelved_settings = {}
        self.draft = {}
        self.sample = None
        self.preview = None
        self.is_model_trusted = False
