"""The shape of an analysis, as the pages, the PDF and the exports see it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.result import Audit
from evenhand.text.blocks import Section

Rows: TypeAlias = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class CsvTable:
    """One exported table. Programs read columns by position, so a new column comes last."""

    file_name: str
    # A table with no rows is not written.
    rows: Callable[[Audit], Rows]
    # A condition for it to have rows, beside `sections`. A user's file of that name is then found
    # before the audit starts.
    is_expected: Callable[[Definition], bool] = lambda definition: True


@dataclass(frozen=True)
class View:
    """How one analysis is shown. It reads only the audit, and imports no model code."""

    # The `name` of its Analysis, and the `key` of its section.
    name: str
    # Its page in the dashboard: the file in `pages/`, without `.py`, and the title in the menu.
    page: str
    title: str
    # Its part of the PDF, or None where the audit has nothing for it.
    section: Callable[[Audit], Section | None]
    # How it was measured, as paragraphs for a reviewer. They leave out what did not run.
    methods: Callable[[Audit], list[str]]
    tables: tuple[CsvTable, ...] = ()


def has_model(definition: Definition) -> bool:
    return definition.model is not None


def estimate_columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    """Spread an estimate over three columns: its value, and the ends of its interval."""
    if estimate is None:
        return dict.fromkeys([name, f"{name}_low", f"{name}_high"])
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
