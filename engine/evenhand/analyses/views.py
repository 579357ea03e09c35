"""The shape of an analysis, as the pages, the PDF and the exports see it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
from evenhand.text.blocks import Paragraph, Section
from evenhand.text.wording import series

Rows: TypeAlias = Iterable[Mapping[str, Any]]
# What a view says of sample weights.
WEIGHTED = "Rates, shares and averages here are weighted by {weight}, and counts are not."
UNWEIGHTED = "Nothing here is weighted by {weight}: each {person} counts once."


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
    # Which of its figures use the sample weights, with `{weight}` and `{person}` to fill in.
    weighting: str = ""
    # Whether it has results by group, and so leaves out those known only by probabilities.
    needs_known_groups: bool = True

    def weighting_in_words(self, audit: Audit) -> str:
        """Say which figures are weighted. Empty in an audit whose rows all count the same."""
        if audit.scope.effective_rows is None:
            return ""
        words = words_of(audit)
        weight = words.column(str(audit.definition["weight"]))
        return self.weighting.format(weight=weight, person=words.terms.person)

    def basis_in_words(self, audit: Audit) -> str:
        """Say what it does with any weights, and that it leaves out any probable groups."""
        sentences = [self.weighting_in_words(audit)]
        if self.needs_known_groups and (probable := definition_of(audit).probable_groupings):
            words = words_of(audit)
            names = series([words.grouping(name) for name in probable], conjunction="or")
            sentences.append(f"Nothing here is assessed by {names}, since that needs known groups.")
        return " ".join(filter(None, sentences))

    def labelled_section(self, audit: Audit) -> Section | None:
        """The section, led by its basis."""
        section = self.section(audit)
        if section is None or not (text := self.basis_in_words(audit)):
            return section
        return section.model_copy(update={"blocks": (Paragraph(text=text), *section.blocks)})


def has_model(definition: Definition) -> bool:
    return definition.model is not None


def id_column(audit: Audit, row_id: str | None) -> dict[str, str | None]:
    """A row's id as a column, in an audit that has ids."""
    return {"id": row_id} if audit.definition.get("id") else {}


def estimate_columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    """Spread an estimate over three columns: its value, and the ends of its interval."""
    if estimate is None:
        return dict.fromkeys([name, f"{name}_low", f"{name}_high"])
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
