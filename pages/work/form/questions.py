"""Questions, and the form that collects them.

Asking a question returns its answer: the one given, or else a guess or a default. An answer that
does not suit the files is returned all the same, with a problem beside it.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, listing
from evenhand.settings.field_types import as_list
from evenhand.text.wording import spell
from pages.work.frozen import EMPTY, KeyPath, Nested, frozen, value_at, with_value

Part: TypeAlias = Literal[
    "reading", "decision", "people", "population", "sample", "like", "search", "wording", "more"
]
Kind: TypeAlias = Literal["one", "several", "text", "paragraph", "table", "note", "warning", "file"]
_UNANSWERED = object()
_MISFIT_MARK = "(does not fit)"
_MOST_PROBLEMS_LISTED = 5


@dataclass(frozen=True)
class Question:
    label: str
    # Where the answer stands among the draft's.
    path: KeyPath
    help: str | None = None
    # The definition's key whose errors stand beside it, where that is not `path`.
    setting: KeyPath = ()
    # Answers that say nothing about another answer to this question.
    resets: tuple[KeyPath, ...] = ()


@dataclass(frozen=True)
class Field:
    """A question as it stands in the form."""

    question: Question
    kind: Kind
    part: Part
    value: Any = None
    # The title of each value on offer. For a file, the endings that it may have.
    options: Mapping[Any, str] = field(default_factory=dict)
    # Fields of one row stand side by side.
    row: int = 0
    is_guess: bool = False


class Form:
    def __init__(self, given: Nested) -> None:
        self.given = given
        # The answers that an audit would use: those of the fields, and those that were kept.
        self.used: Nested = EMPTY
        self.fields: list[Field] = []
        # By the path of a field. A problem that belongs to no field has the empty path.
        self.problems: dict[KeyPath, str] = {}
        # By the path of a field, what its answer comes to.
        self.remarks: dict[KeyPath, str] = {}
        self.has_misfits = False
        self.part: Part = "reading"
        self._row = 0
        self._is_in_row = False

    @contextmanager
    def row(self) -> Iterator[None]:
        """Set the fields that are asked in the block side by side."""
        self._row += 1
        self._is_in_row = True
        yield
        self._is_in_row = False

    @contextmanager
    def in_part(self, part: Part) -> Iterator[None]:
        """Put the fields that are asked in the block in another part of the form."""
        outer = self.part
        self.part = part
        yield
        self.part = outer

    def choose(self, question: Question, options: Mapping[Any, str], guess: Hashable = None) -> Any:
        """Ask for one of some fixed values, each with its title. The first is the default."""
        value, is_guess = self._answer(question, guess)
        if value is None and None not in options:
            value = guess or next(iter(options))
        if value not in options:
            shown = ", ".join(map(spell, value)) if isinstance(value, tuple) else spell(value)
            options = {**options, value: f"{shown} {_MISFIT_MARK}"}
            self._misfit(question, "This choice does not fit these files. Choose another.")
        return self._add(question, "one", value, options, is_guess)

    def choose_name(
        self, question: Question, names: Sequence[str], none: str, guess: str | None = None
    ) -> str | None:
        """Ask for one of the user's names, or for none, which is shown as `none`."""
        value, is_guess = self._answer(question, guess)
        chosen, options = self._matched(question, [] if value is None else [value], names)
        name = chosen[0] if chosen else None
        self._add(question, "one", name, {None: none} | options, is_guess)
        return name

    def choose_names(
        self, question: Question, names: Sequence[str], guess: Sequence[str] = ()
    ) -> tuple[str, ...]:
        """Ask for any number of the user's names, in an order."""
        value, is_guess = self._answer(question, guess)
        # The same question may have taken typed text, with other files.
        values = as_list(value) if value else ()
        chosen, options = self._matched(question, values, names)
        self._add(question, "several", chosen, options, is_guess)
        return chosen

    def choose_values(
        self,
        question: Question,
        values: Sequence[str],
        guess: Sequence[str] = (),
        is_complete: bool = True,
    ) -> tuple[str, ...]:
        """Ask for some of a column's values. Those that were given are used as they were written.

        Unless `values` are complete, any that were given are on offer too.
        """
        given = value_at(self.given, question.path) or ()
        offered = values if is_complete else [*dict.fromkeys([*values, *map(spell, given)])]
        chosen = self.choose_names(question, offered, guess)
        self.keep(*question.path)
        return chosen

    def type_in(
        self, question: Question, default: Any = None, guess: Any = None, kind: Kind = "text"
    ) -> Any:
        """Ask for text. Left empty, it stands for the default."""
        value, is_guess = self._answer(question, guess)
        self._add(question, kind, default if value is None else value, {}, is_guess)
        if isinstance(value, str):
            value = value.strip() or None
        self.use(question.path, value)
        return value

    def attach(self, question: Question, endings: Sequence[str]) -> None:
        name = value_at(self.given, question.path)
        self._add(question, "file", name, dict.fromkeys(endings, ""))

    def show_table(self, question: Question, rows: Sequence[Nested]) -> None:
        """Show rows whose cells are answers under the question's path, by each row's `name`."""
        self._place(Field(question, "table", self.part, frozen(rows)))

    def say(self, text: str, kind: Literal["note", "warning"] = "note") -> None:
        self._place(Field(Question(text, ()), kind, self.part))

    def keep(self, *path: str) -> None:
        """Use an answer that no field shows, if it was given."""
        value = value_at(self.given, path)
        if value is not None:
            self.use(path, value)

    def use(self, path: KeyPath, value: Any) -> None:
        self.used = with_value(self.used, path, value)

    def complain(self, question: Question, problem: str) -> None:
        """Put a problem beside a question, unless it has one already."""
        self.problems.setdefault(question.path, problem)

    def fields_in(self, part: Part) -> list[Field]:
        """List the fields of one part, but for its table."""
        return [entry for entry in self.fields if entry.part == part and entry.kind != "table"]

    def field_of(self, question: Question) -> Field:
        return next(entry for entry in self.fields if entry.question == question)

    def problems_in_words(self) -> list[str]:
        """List the problems, each after the label of its field."""
        labels = {entry.question.path: entry.question.label for entry in self.fields}
        return [
            f"{labels[path].rstrip('?.')}: {problem}" if path else problem
            for path, problem in self.problems.items()
        ]

    def problems_in_brief(self) -> list[str]:
        """List the first few problems, and say how many more there are."""
        problems = self.problems_in_words()
        listed = problems[:_MOST_PROBLEMS_LISTED]
        if more := len(problems) - len(listed):
            listed.append(f"And {more} more, marked in the form.")
        return listed

    def path_for(self, error: InputError) -> KeyPath:
        """The path of the field that an error belongs to. Empty if there is none."""
        closest: KeyPath = ()
        path: KeyPath = ()
        for question in (entry.question for entry in self.fields):
            setting = question.setting or question.path
            if len(setting) > len(closest) and error.setting[: len(setting)] == setting:
                closest = setting
                path = question.path
        return path

    def _answer(self, question: Question, guess: Any) -> tuple[Any, bool]:
        """The answer that was given or else the guess, and whether it is the guess."""
        value = value_at(self.given, question.path, _UNANSWERED)
        if value is _UNANSWERED:
            return frozen(guess), bool(guess)
        return value, False

    def _matched(
        self, question: Question, values: Sequence[Any], names: Sequence[str]
    ) -> tuple[tuple[str, ...], dict[Any, str]]:
        """The values as `names` spell them, and the options, with any values that are not names."""
        known = Vocabulary(names)
        chosen = []
        for value in values:
            index = known.find(value)
            chosen.append(spell(value) if index is None else names[index])
        misfits = [name for name in chosen if name not in names]
        if misfits:
            problem = f"{listing(misfits)} cannot be chosen here with these files and settings."
            self._misfit(question, problem)
        options = {name: name for name in names}
        options |= {name: f"{name} {_MISFIT_MARK}" for name in misfits}
        return tuple(dict.fromkeys(chosen)), options

    def _misfit(self, question: Question, problem: str) -> None:
        self.has_misfits = True
        self.complain(question, problem)

    def _add(
        self,
        question: Question,
        kind: Kind,
        value: Any,
        options: Mapping[Any, str],
        is_guess: bool = False,
    ) -> Any:
        self._place(Field(question, kind, self.part, value, options, is_guess=is_guess))
        self.use(question.path, value)
        return value

    def _place(self, entry: Field) -> None:
        if not self._is_in_row:
            self._row += 1
        self.fields.append(replace(entry, row=self._row))
