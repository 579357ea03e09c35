"""What the worker can be asked to do. Each task yields results, of which the last is final."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evenhand.definition import Definition, definition_from, read_definition
from evenhand.execution import Executor, Progress
from evenhand.inputs import load_inputs
from evenhand.result import Audit
from evenhand.runner import audit_in_stages
from evenhand.samples import write_sample
from evenhand.worker.preview import Preview, preview


class Tasks:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._files = folder / "files"
        self._executor = Executor(cache=folder / "cache", progress=progress)

    def sample(self, name: str) -> Iterator[Definition]:
        self._executor.progress("Fitting the sample's models", 0, 1)
        yield read_definition(write_sample(name, self._files))

    def preview(self, keys: dict[str, Any]) -> Iterator[Preview]:
        self._executor.progress("Reading the files", 0, 1)
        yield preview(load_inputs(definition_from(keys), self._files))

    def audit(self, keys: dict[str, Any]) -> Iterator[Audit]:
        self._executor.progress("Reading the files", 0, 1)
        definition = definition_from(keys, "Settings")
        yield from audit_in_stages(definition, load_inputs(definition, self._files), self._executor)
