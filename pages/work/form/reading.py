"""The questions on how the data's file is read."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from evenhand.errors import InputError
from evenhand.settings.read_options import Source, keys_for
from evenhand.worker.preview import Preview
from pages.work.form.questions import Form, Question
from pages.work.frozen import value_at

_COMPRESSED_TYPES = ("gz", "bz2", "xz", "zst", "zip")
TABLE_TYPES = ("csv", "tsv", "txt", "data", "xlsx", "xlsm", "parquet", *_COMPRESSED_TYPES)
KINDS = Question("Each column's kind", ("features",), setting=("kinds",))
_CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    ),
    "decimal": ("Decimal mark", {".": "Point: 1,200.5", ",": "Comma: 1.200,5"}),
    "percent": ("12% means", {"fraction": "0.12", "points": "12"}),
    "dates": (
        "Dates",
        {
            "text": "Text, as written",
            "year_first": "Dates: 2024-01-31",
            "day_first": "Dates: 31/01/2024",
            "month_first": "Dates: 01/31/2024",
        },
    ),
    "cells": (
        "Codes and text",
        {"tidied": "Tidied", "as_written": "As written", "as_pandas": "As pandas reads them"},
    ),
    "encoding": (
        "Encoding",
        {
            "cp1252": "Western (cp1252)",
            "utf-16": "Unicode Text (UTF-16)",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp932": "Japanese",
            "gb18030": "Chinese",
        },
    ),
}


def ask_about_reading(form: Form, file_name: str, sheets: Callable[[], list[str]]) -> None:
    """Ask the questions that apply to this kind of file."""
    usable = keys_for(_kind_of_source(Path(file_name)))
    with form.row():
        if "sheet" in usable:
            with contextlib.suppress(InputError):
                form.choose_name(Question("Sheet", ("read", "sheet")), sheets(), "Detect")
        for key in _CHOICES:
            if key in usable:
                _ask_choice(form, key)
        if "header" in usable:
            meaning = "Empty to detect it, and 0 if there is none."
            form.type_in(Question("Header row", ("read", "header"), meaning))
    marks = Question("Further marks of a missing value, between commas", ("read", "missing"))
    typed = form.type_in(marks)
    if isinstance(typed, str):
        form.use(marks.path, [mark.strip() for mark in typed.split(",") if mark.strip()])


def ask_about_kinds(form: Form, preview: Preview) -> None:
    rows = []
    for column in preview.columns:
        path = ("features", column.name, "kind")
        kind = value_at(form.given, path) or column.kind
        if kind != column.kind:
            form.use(path, kind)
        rows.append(
            {
                "name": column.name,
                "kind": kind,
                "distinct": column.distinct,
                "missing": column.missing,
            }
        )
    form.show_table(KINDS, rows)


def _kind_of_source(path: Path) -> Source:
    endings = {ending.lower() for ending in path.suffixes}
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return "workbook"
    return "Parquet file" if ".parquet" in endings else "text table"


def _ask_choice(form: Form, key: str) -> None:
    label, choices = _CHOICES[key]
    question = Question(label, ("read", key))
    options: dict[str | None, str] = {None: "Detect"}
    options.update(choices.items())
    # A definition's file may hold a value that the form does not offer.
    given = value_at(form.given, question.path)
    options.setdefault(given, str(given))
    form.choose(question, options)
