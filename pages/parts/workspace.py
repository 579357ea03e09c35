"""One visitor's files, settings, worker and results. It outlives pages and reloads."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.definition import REPORT_KEYS, Definition, definition_from
from evenhand.errors import InputError
from evenhand.models.loading import may_run_code
from evenhand.report.document import open_saved
from evenhand.result import Audit
from evenhand.settings.model_options import is_address
from evenhand.storage.yaml_files import parse_yaml
from evenhand.worker.client import Job, Worker
from evenhand.worker.guesses import guess_keys
from evenhand.worker.preview import Preview
from pages.parts.storage import keep_upload, new_folder

# A count of changes to the files, and the settings.
_State: TypeAlias = tuple[int, Definition]
OUTSIDE_KEYS = ("data", "model", "python", "hosted", "suite", "specs", "train_data", "compare")
_MODEL_SETTINGS = (
    "favourable",
    "order",
    "decline_above",
    "approve_from",
    "out_of_fold",
    "counterfactuals",
    "specs",
)
_KEPT_ANSWERS = 50
_CHECK_SECONDS = 20


class Workspace:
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
        self._absorbed = self._uploads = 0
        self._requested: _State | None = None
        self._audited: _State | None = None
        self._shelved: dict[str, Any] = {}
        # The column of decisions or scores that was guessed for want of a model.
        self._guessed_source: str | None = None
        self._made_here: set[str] = set()
        self._questions: dict[str, Job] = {}

    @property
    def is_audit_current(self) -> bool:
        """A saved audit is behind as soon as there are files here."""
        return self._audited == self._state() if self._audited else not self.draft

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
        return self._audited[1].as_keys() if self._audited else {}

    @property
    def has_news(self) -> bool:
        return self.job is not None and (not self.is_busy or self.job.result_count > self._absorbed)

    def add_file(self, role: str, name: str, content: bytes) -> None:
        """`role` is the definition's key for the file."""
        name = _safe_name(name)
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
        """Whatever an uploaded definition says about files, addresses and programs is left out."""
        keys = definition_from(parse_yaml(content, name), name).as_keys()
        search = keys.get("counterfactuals", {}) | {"explain": None}
        own = {key: self.draft[key] for key in OUTSIDE_KEYS if key in self.draft}
        self.draft = (
            {key: keys[key] for key in keys.keys() - OUTSIDE_KEYS}
            | own
            | {"counterfactuals": search}
        )
        self._shelved = {} if "model" in own else self._model_settings()
        self._guessed_source = None
        self.read_files()

    def attach(self, name: str, content: bytes) -> str:
        """Keep a file beside the model and the data, and return the name to refer to it by."""
        name = _safe_name(name)
        while (self.files / name).exists() and (self.files / name).read_bytes() != content:
            name = f"{Path(name).stem[:50]}-{secrets.token_hex(2)}{Path(name).suffix}"
        keep_upload(self.files, name, content)
        return name

    def add_module(self, name: str, content: bytes) -> None:
        """Keep a Python file beside a pickled model, which may import it."""
        keep_upload(self.files, _safe_name(name), content)
        self._files_changed()
        # The worker may have imported an earlier version.
        self.worker.stop()

    def remove_file(self, role: str) -> None:
        self._delete(role)
        self.read_files()

    def switch_model(self, name: str) -> None:
        """To another of a sample's models."""
        self._files_changed()
        self.draft["model"] = name
        self.read_files()

    def open_sample(self, name: str) -> None:
        self._start_afresh()
        self.sample, self.is_model_trusted = name, True
        self._start("sample", name=name)

    def read_files(self) -> None:
        """Look at the uploads, once there is data and any model may be loaded."""
        self.cancel()
        self.preview = self.error = None
        if "data" in self.draft and ("model" not in self.draft or self.is_model_trusted):
            sources = ("data", "model", "read", "python", "hosted", "booster", "categories")
            self._start("preview", keys={key: self.draft.get(key) for key in sources})
        else:
            self.worker.wake()

    def open_saved(self, content: bytes) -> None:
        audit = open_saved(content)
        self._start_afresh()
        self.audit, self.is_audit_complete, self._audited, self.error = audit, True, None, None
        self.revision = secrets.token_hex(4)

    def annotate(self, **words: Any) -> None:
        """Set keys that change the report alone, in the audit and for any later run."""
        assert self.audit is not None
        self.audit = self.audit.model_copy(
            update={
                "definition": {
                    k: v for k, v in (self.audit.definition | words).items() if k not in words or v
                }
            }
        )
        if self._has_audited_files():
            self.draft |= words

    def run_audit(self) -> None:
        self._start("audit", keys=self.draft)
        self._requested = self._state()

    def audit_with(self, **changes: Any) -> None:
        """Audit again with some keys changed. Keys that cannot be used leave all as it was."""
        keys = {key: value for key, value in (self.draft | changes).items() if value is not None}
        self._start("check", keys=keys)
        assert self.job is not None
        # A check that takes longer is left to the audit, which can be cancelled.
        if self.job.ended.wait(_CHECK_SECONDS) and (error := self.job.error):
            self.job = None
            raise InputError(error)
        self.draft = keys
        self.run_audit()

    def ask(self, task: str, **arguments: Any) -> Job:
        """The job that answers a quick question. One in progress is never killed for the next."""
        key = json.dumps([self._uploads, task, arguments])
        if key not in self._questions:
            if self.job is not None and not self.job.ended.wait(1):
                return Job(task)
            self._start(task, **arguments)
            assert self.job is not None
            recent = list(self._questions.items())[-_KEPT_ANSWERS:]
            self._questions = dict(recent) | {key: self.job}
            self.job.ended.wait(0.3)
        return self._questions[key]

    def cancel(self) -> None:
        if self.is_busy:
            self.worker.stop()
        self.poll_worker()

    def poll_worker(self) -> None:
        """Take in whatever the worker has sent since the last time."""
        job = self.job
        if job is None:
            return
        has_ended, results, result = job.ended.is_set(), job.result_count, job.result
        if job.task == "audit" and result and results > self._absorbed:
            self.audit, self.is_audit_complete = Audit.from_json(result), False
            self._audited = self._requested
            # Words may have been typed since the run began.
            self.annotate(**{key: self.draft[key] for key in REPORT_KEYS if key in self.draft})
        self._absorbed = results
        if not has_ended:
            return
        self.job = None
        if job in self._questions.values():
            job.error = "That was cancelled." if job.is_cancelled else job.error
            return
        self.error = job.error
        if job.error or job.is_cancelled or result is None:
            return
        if job.task == "audit":
            self.is_audit_complete = True
        elif job.task == "sample":
            self.draft = Definition.model_validate_json(result).as_keys()
            self._made_here = {path.name for path in self.files.iterdir()}
            self.read_files()
        elif job.task == "preview":
            self._take_preview(Preview.model_validate_json(result))

    def close(self) -> None:
        self.worker.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _has_audited_files(self) -> bool:
        return self._audited is not None and self._audited[0] == self._uploads

    def _model_settings(self) -> dict[str, Any]:
        return {key: self.draft[key] for key in _MODEL_SETTINGS if key in self.draft}

    def _state(self) -> _State | None:
        try:
            return self._uploads, definition_from(self.draft | dict.fromkeys(REPORT_KEYS))
        except InputError:
            return None

    def _start(self, task: str, **arguments: Any) -> None:
        keys = arguments.get("keys", {})
        refusal = self._refusal_for(self._uploaded(keys))
        self.job = Job(task, error=refusal) if refusal else self.worker.start(task, **arguments)
        self.error, self._absorbed = None, 0
        if refusal:
            self.job.ended.set()
        if task not in ("case", "candidate"):
            self._questions = {}

    def _uploaded(self, keys: dict[str, Any]) -> dict[str, Any]:
        """Without a sample's own pickles, which were made here."""
        model, others = keys.get("model"), keys.get("compare", ())
        return keys | {
            "model": None if model in self._made_here else model,
            "compare": [name for name in others if name not in self._made_here],
        }

    def _take_preview(self, preview: Preview) -> None:
        """The user's own settings stay, as far as the new files have their columns."""
        guesses = guess_keys(preview)
        if preview.model is not None:
            self.draft, self._shelved = self.draft | self._shelved, {}
        groups = self.draft.get("groups", [])
        if self.sample is None:
            if not any(group.get("column") in preview.names for group in groups):
                self.draft.pop("groups", None)
            for key in ("label", "decision", "score"):
                if self.draft.get(key) not in (None, *preview.names):
                    for lost in (key, "favourable", "favourable_label"):
                        self.draft.pop(lost, None)
                elif self.draft.get(key) is None:
                    self.draft.pop(key, None)
            self._settle_guessed_source(preview, guesses)
            if preview.model is not None and preview.model.inputs:
                self.draft.pop("inputs", None)
            self.draft = guesses | self.draft
        self.preview, self.revision = preview, secrets.token_hex(4)

    def _settle_guessed_source(self, preview: Preview, guesses: dict[str, Any]) -> None:
        """Keep a guess at the decisions from standing beside a model that is uploaded later."""
        chosen = self.draft.get("decision") or self.draft.get("score")
        if preview.model is None and not chosen:
            self._guessed_source = guesses.get("decision") or guesses.get("score")
        elif preview.model is not None and chosen and chosen == self._guessed_source:
            self.draft.pop("decision", None)
            self.draft.pop("score", None)
            self._guessed_source = None

    def _delete(self, role: str) -> None:
        if role == "model" and role in self.draft:
            # The form for data alone has no place for these, and the next model should find them.
            self._shelved = self._model_settings()
            self._delete_model_options()
        self._files_changed()
        if role in self.draft and not is_address(name := self.draft.pop(role)):
            (self.files / name).unlink(missing_ok=True)
        if role == "model":
            self.draft = {
                k: v for k, v in self.draft.items() if k not in ("hosted", "python", "classes")
            }

    def _delete_model_options(self) -> None:
        """These belong to one model, and would misread the next."""
        self.draft.pop("booster", None)
        self.draft.pop("categories", None)
        for module in self.files.glob("*.py"):
            module.unlink()
            self.worker.stop()

    def _files_changed(self) -> None:
        """Responses, and consent to include rows, belong to the files that they were given for."""
        self._uploads += 1
        self.draft = {k: v for k, v in self.draft.items() if k not in ("responses", "attach_rows")}

    def _start_afresh(self) -> None:
        self.cancel()
        shutil.rmtree(self.files, ignore_errors=True)
        self._made_here, self._shelved = set(), {}
        self._uploads += 1
        self.draft, self.sample, self.preview, self.is_model_trusted = {}, None, None, False


def _safe_name(name: str) -> str:
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)[-60:].lstrip(". ") or "upload"
