"""The draft: all that a visitor has chosen, typed and uploaded, as one value that never changes."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from evenhand.report.saved_work import RESERVED_NAMES
from evenhand.settings.model_options import is_address
from pages.work.frozen import (
    EMPTY,
    KeyPath,
    Nested,
    frozen,
    only,
    value_at,
    with_value,
    without,
    without_value,
)

# The answers that name one file each, and those that name several.
FILE_PATHS: tuple[KeyPath, ...] = (
    ("model",),
    ("data",),
    ("specs",),
    ("suite",),
    ("train_data",),
    ("previous",),
    ("previous_model",),
    ("counterfactuals", "explain"),
)
_FILE_LISTS = ("compare", "modules", "earlier_audits")
# These describe one model, and would make another be misread.
_MODEL_OPTIONS = ("python", "hosted", "classes", "booster", "categories", "modules")


@dataclass(frozen=True)
class Draft:
    # Shared by all drafts that were edited from one start: an empty form, a sample or saved work.
    work: str = field(default_factory=lambda: secrets.token_hex(8))
    # See `pages.work.answers`. An answer stays here whether or not it suits the present files.
    answers: Nested = field(default_factory=lambda: EMPTY)
    # The hash of each file, by its name.
    files: Mapping[str, str] = field(default_factory=lambda: EMPTY)
    # The code, addresses and programs that the visitor has agreed to. See `pages.work.trust`.
    trusted: frozenset[str] = frozenset()
    # The options of models that were removed, by the model's hash or address.
    shelf: Nested = field(default_factory=lambda: EMPTY)
    # The files that came with a sample.
    sample_files: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.answers

    def file_at(self, *path: str) -> str | None:
        """The name or address that this answer gives, if the file is here."""
        name: str | None = value_at(self.answers, path)
        return name if name and self.has_file(name) else None

    def has_file(self, name: str) -> bool:
        return name in self.files or is_address(name)

    def with_answer(self, path: KeyPath, value: Any) -> "Draft":
        return replace(self, answers=with_value(self.answers, path, value))

    def with_answers(self, answers: Nested) -> "Draft":
        return replace(self, answers=frozen({**self.answers, **answers}))

    def without_answer(self, path: KeyPath) -> "Draft":
        return replace(self, answers=without_value(self.answers, path))

    def trusting(self, *identities: str) -> "Draft":
        return replace(self, trusted=self.trusted | set(identities))

    def with_file(self, path: KeyPath, name: str, digest: str) -> "Draft":
        """Copy the draft with this file in place of the one that the answer at `path` names."""
        draft = self.without_file(path)
        name = draft.free_name(name, digest)
        draft = draft.holding(name, digest)
        if path == ("model",):
            return draft._with_model(name)
        return draft.with_answer(path, name)

    def with_address(self, address: str, options: Nested) -> "Draft":
        draft = self.without_file(("model",))._with_model(address)
        return draft.with_answer(("hosted",), options)

    def without_file(self, path: KeyPath) -> "Draft":
        """Copy the draft without the file that the answer at `path` names."""
        name = value_at(self.answers, path)
        draft = self.without_answer(path)
        if path == ("model",) and (model := self.file_at("model")):
            options = only(self.answers, _MODEL_OPTIONS)
            modules = only(self.files, options.get("modules", ()))
            shelved = {"options": options, "modules": modules}
            draft = replace(
                draft,
                answers=without(draft.answers, _MODEL_OPTIONS),
                files=without(draft.files, modules),
                shelf=with_value(self.shelf, (self._identity_of(model),), shelved),
            )
        return draft.releasing(name) if name else draft

    def holding(self, name: str, digest: str) -> "Draft":
        return replace(self, files=with_value(self.files, (name,), digest))

    def releasing(self, name: str) -> "Draft":
        """Copy the draft without this file, unless an answer names it or it is a sample's model."""
        if name in self.named_files() or name in self.sample_models:
            return self
        return replace(self, files=without(self.files, [name]))

    def named_files(self) -> list[str]:
        """List the files that the answers name, whether or not they are here."""
        names = [value_at(self.answers, path) for path in FILE_PATHS]
        for key in _FILE_LISTS:
            names += self.answers.get(key, ())
        return [name for name in dict.fromkeys(names) if name and not is_address(name)]

    @property
    def sample_models(self) -> list[str]:
        return sorted(name for name in self.sample_files if name.endswith(".joblib"))

    def free_name(self, name: str, digest: str) -> str:
        """Return `name`, or else a numbered one, under which no other content stands."""
        others = [other for other in self.files if self.files[other] != digest]
        taken = {other.casefold() for other in (*others, *RESERVED_NAMES)}
        stem, dot, ending = name.partition(".")
        numbered = (f"{stem}-{number}{dot}{ending}" for number in count(2))
        while name.casefold() in taken:
            name = next(numbered)
        return name

    def _identity_of(self, model: str) -> str:
        return self.files.get(model, model)

    def _with_model(self, name: str) -> "Draft":
        """Name the model, and bring back any options that it had here before."""
        shelved = self.shelf.get(self._identity_of(name), EMPTY)
        files = frozen({**self.files, **shelved.get("modules", EMPTY)})
        answers = {**shelved.get("options", EMPTY), **self.answers, "model": name}
        return replace(self, files=files, answers=frozen(answers))


@dataclass(frozen=True)
class Step:
    # What led to the draft, as in "removing the data".
    action: str
    draft: Draft
    id: int = field(default_factory=count().__next__)


class History:
    """Every draft so far, and which of them is the present one."""

    def __init__(self) -> None:
        self._steps = [Step("", Draft())]
        self._position = 0

    @property
    def draft(self) -> Draft:
        return self._steps[self._position].draft

    @property
    def undoable(self) -> Step | None:
        return self._steps[self._position] if self._position else None

    @property
    def redoable(self) -> Step | None:
        later = self._steps[self._position + 1 :]
        return later[0] if later else None

    @property
    def step_ids(self) -> set[int]:
        return {step.id for step in self._steps}

    def add(self, action: str, draft: Draft) -> None:
        if draft != self.draft:
            self._steps = [*self._steps[: self._position + 1], Step(action, draft)]
            self._position += 1

    def amend(self, draft: Draft) -> None:
        """Replace the present draft with one that shows the same, and so needs no step."""
        self._steps[self._position] = replace(self._steps[self._position], draft=draft)

    def undo(self) -> None:
        if self.undoable:
            self._position -= 1

    def redo(self) -> None:
        if self.redoable:
            self._position += 1
