"""What the worker can be asked to do. Each task yields results, of which the last is final."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand.analyses.alternatives.candidate import fit_candidate
from evenhand.analyses.alternatives.results import Aim, SavedCandidate, Variant
from evenhand.analyses.context import AuditContext
from evenhand.data.samples import write_sample
from evenhand.definition import Definition, definition_from, read_definition
from evenhand.result import Audit
from evenhand.runner import audit_in_stages
from evenhand.runtime.cluster import connected
from evenhand.runtime.execution import Executor, Progress
from evenhand.storage.files import sha256, trim_folder, write_files
from evenhand.subject.inputs import Inputs, load_inputs
from evenhand.subject.subject import Subject, prepare
from evenhand.worker.case import Case, examine
from evenhand.worker.preview import Preview, preview

_KEPT_BYTES = 200_000_000


class Tasks:
    """The tasks of one visitor. `keys` are always those of a definition."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._files = folder / "files"
        self._samples = folder / "samples"
        self._cache = folder / "cache"
        self._candidates = folder / "candidates"
        self._executor = Executor(cache=self._cache, progress=progress)
        self._kept_subject: Subject | None = None
        # The settings and the files from which that subject was prepared.
        self._kept_for: object = None

    def sample(self, name: str) -> Iterator[Definition]:
        """Write a sample's files, and yield its definition."""
        self._executor.progress("Fitting the sample's models", 0, 1)
        yield read_definition(write_sample(name, self._samples / name))

    def preview(self, keys: dict[str, Any]) -> Iterator[Preview]:
        self._executor.progress("Reading the files", 0, 1)
        yield preview(self._load(definition_from(keys)))

    def audit(self, keys: dict[str, Any]) -> Iterator[Audit]:
        """Yield the audit so far after each of its stages."""
        self._executor.progress("Reading the files", 0, 1)
        definition = definition_from(keys, "Settings")
        self._kept_subject = None
        trim_folder(self._cache, _KEPT_BYTES)
        trim_folder(self._candidates, _KEPT_BYTES)
        with connected(os.environ.get("EVENHAND_SCHEDULER")) as cluster:
            executor = replace(self._executor, cluster=cluster)
            yield from audit_in_stages(definition, self._load(definition), executor)

    def check(self, keys: dict[str, Any]) -> Iterator[Audit]:
        """Run only the audit's first stage, which checks every setting and runs no analysis."""
        definition = definition_from(keys, "Settings")
        alone = Executor(jobs=1, cache=self._cache)
        yield next(audit_in_stages(definition, self._load(definition), alone))

    def case(self, keys: dict[str, Any], row: int | str, edits: dict[str, str]) -> Iterator[Case]:
        self._executor.progress("Asking the model", 0, 1)
        yield from examine(self._subject(keys), row, edits, self._executor)

    def candidate(
        self, keys: dict[str, Any], variant: dict[str, Any], aim: dict[str, Any]
    ) -> Iterator[SavedCandidate]:
        """Fit an alternative model and save it, for the dashboard to hand over unopened."""
        self._executor.progress("Fitting the candidate", 0, 1)
        definition = definition_from(keys)
        context = AuditContext(definition, self._load(definition), self._executor)
        fitted = fit_candidate(context, Variant.model_validate(variant), Aim.model_validate(aim))
        name = f"candidate-{sha256(fitted.content)[:12]}.joblib"
        write_files(self._candidates, {name: fitted.content})
        yield SavedCandidate(name=name, cut_off=fitted.cut_off)

    def _subject(self, keys: dict[str, Any]) -> Subject:
        """The prepared subject, which is kept for as long as settings and files stay the same."""
        # Each is a link to an upload, which never changes.
        files = {path.name: path.stat().st_ino for path in self._files.iterdir()}
        if self._kept_subject is None or self._kept_for != (keys, files):
            definition = definition_from(keys)
            self._kept_subject = prepare(definition, self._load(definition))
            self._kept_for = (keys, files)
        return self._kept_subject

    def _load(self, definition: Definition) -> Inputs:
        return load_inputs(definition, self._files, is_confined=True)
