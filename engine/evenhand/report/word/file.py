"""The report as a Word file. Users' text only ever fills runs, so it is never read as a field."""

import io
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime

from docx.document import Document as WordFile
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

from evenhand.report.document import printable_document
from evenhand.report.word.body import Body
from evenhand.report.word.styles import empty_file
from evenhand.result import Audit
from evenhand.text.blocks import Document, Heading, Section
from evenhand.text.safe_text import shortened

_FOOTER_TITLE_LETTERS = 60


def render_word(audit: Audit) -> bytes:
    """Render the report as a .docx file. The same audit gives the same bytes.

    The values of single rows are shown only if the definition asks for them.
    """
    return word_of(printable_document(audit))


def word_of(document: Document) -> bytes:
    """Draw a document whose texts are already safe."""
    file = empty_file()
    _set_properties(file, document)
    _add_footer(file, document)
    body = Body(file)
    file.add_paragraph(f"Model audit\t{document.date}", "Note")
    file.add_paragraph(document.title, "Title")
    for block in document.front:
        if isinstance(block, Heading):
            file.add_heading(block.text)
        else:
            body.add(block)
    _add_contents(file, document.sections)
    for number, section in enumerate(document.sections):
        _add_bookmark(file.add_heading(section.title), number)
        for block in section.blocks:
            body.add(block)
    body.draw_pictures()
    return _saved(file)


def _set_properties(file: WordFile, document: Document) -> None:
    properties = file.core_properties
    properties.title = shortened(document.title)
    properties.identifier = document.number
    properties.author = "Evenhand"
    properties.comments = ""
    properties.created = datetime.fromisoformat(document.date).replace(tzinfo=UTC)
    properties.modified = properties.created


def _add_footer(file: WordFile, document: Document) -> None:
    footer = file.sections[0].footer.paragraphs[0]
    title = shortened(document.title, _FOOTER_TITLE_LETTERS)
    footer.add_run(f"{title}\tReport {document.number}    Page ")
    _add_field(footer, "PAGE")
    footer.add_run(" of ")
    _add_field(footer, "NUMPAGES")


def _add_field(paragraph: Paragraph, code: str) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): code})
    field.append(paragraph.add_run("1")._r)
    paragraph._p.append(field)


def _add_contents(file: WordFile, sections: Sequence[Section]) -> None:
    """List the sections as links. Page numbers would make Word ask to update its fields."""
    file.add_paragraph("Contents", "TOC Heading").paragraph_format.page_break_before = True
    for number, section in enumerate(sections):
        paragraph = file.add_paragraph(style="Contents Entry")
        link = OxmlElement("w:hyperlink", {qn("w:anchor"): _bookmark_name(number)})
        link.append(paragraph.add_run(section.title)._r)
        paragraph._p.append(link)


def _add_bookmark(heading: Paragraph, number: int) -> None:
    identity = {qn("w:id"): str(number)}
    name = {qn("w:name"): _bookmark_name(number)}
    heading._p.append(OxmlElement("w:bookmarkStart", identity | name))
    heading._p.append(OxmlElement("w:bookmarkEnd", identity))


def _bookmark_name(number: int) -> str:
    return f"section_{number}"


def _saved(file: WordFile) -> bytes:
    """The file's bytes, without the time of day that python-docx gives each of its parts."""
    timed = io.BytesIO()
    file.save(timed)
    timeless = io.BytesIO()
    with zipfile.ZipFile(timed) as source, zipfile.ZipFile(timeless, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return timeless.getvalue()
