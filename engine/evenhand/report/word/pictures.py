"""The pictures of a Word document, which Typst draws as it draws them in the PDF."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeAlias

import typst

from evenhand.records import Record
from evenhand.report.fonts import font_folders, unusual_letters, with_printable_letters
from evenhand.text.blocks import Axis, Chart, Plot, Point

PIXELS_PER_INCH = 200
_TEMPLATE = Path(__file__).parent.parent / "template" / "pictures.typ"
# A PDF/A needs a date, though nobody sees this one.
_ANY_DATE = datetime(2000, 1, 1, tzinfo=UTC)


class Track(Record):
    """The mark and interval of one row in a group chart."""

    kind: Literal["track"] = "track"
    point: Point
    axis: Axis
    line: tuple[float, str]


class Ruler(Record):
    """The labels above or below the tracks."""

    kind: Literal["ruler"] = "ruler"
    axis: Axis
    entries: tuple[tuple[float, str], ...]


Drawing: TypeAlias = Chart | Plot | Track | Ruler


def pictures_of(drawings: Sequence[Drawing]) -> list[bytes]:
    """One PNG for each drawing."""
    if not drawings:
        return []
    compiler = typst.Compiler(
        str(_TEMPLATE), font_paths=[*font_folders()], ignore_system_fonts=True
    )

    def checked(content: str, _: bool) -> dict[str, str]:
        # A picture would show a missing glyph as an empty box, and raise no error.
        inputs = {"document": content}
        if unusual_letters(json.loads(content)):
            compiler.compile(sys_inputs=inputs, pdf_standards=["a-3b"], timestamp=_ANY_DATE)
        return inputs

    content = {"drawings": [drawing.model_dump() for drawing in drawings]}
    inputs = with_printable_letters(content, checked)
    pages = compiler.compile(sys_inputs=inputs, format="png", ppi=PIXELS_PER_INCH)
    assert pages is not None
    return pages if isinstance(pages, list) else [pages]
