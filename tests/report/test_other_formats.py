"""The HTML file and the Word document say all that the report says, and only as text."""

import io
import time
from typing import get_args

import docx
import pytest
from bs4 import BeautifulSoup

from evenhand.report.document import printable_document
from evenhand.report.web.markup import group_chart_html
from evenhand.report.web.page import html_of, render_html
from evenhand.report.word.file import render_word, word_of
from evenhand.report.word.pictures import Ruler, pictures_of
from evenhand.text import blocks
from tests.helpers import audit_counts, counted
from tests.report.every_block import HOSTILE, document_with
from tests.report.reading import W, html_page, html_text, word_part, word_text

# Fields that are not printed, and the ticks, which in Word are only in the pictures.
UNPRINTED = {"kind", "key", "mark", "ticks"}
LEVELS = {"flag", "caution", "note"}


def texts_in(content, skipped):
    if isinstance(content, dict):
        content = [value for key, value in content.items() if key not in skipped]
    if isinstance(content, list | tuple):
        return {text for value in content for text in texts_in(value, skipped)}
    return {content} - LEVELS if isinstance(content, str) else set()


def require_every_text(document):
    content = document.model_dump()
    in_html = html_text(html_of(document))
    assert [text for text in texts_in(content, UNPRINTED) if text not in in_html] == []
    word = word_of(document)
    in_word = word_text(word) + word_text(word, "footer1")
    # Details are what a plot says under the pointer.
    on_paper = texts_in(content, UNPRINTED | {"details"})
    assert [text for text in on_paper if text not in in_word] == []


def block_of(kind):
    return next(block for block in document_with().sections[0].blocks if isinstance(block, kind))


def test_the_example_has_every_kind_of_block():
    kinds = {type(block) for block in document_with().sections[0].blocks}
    assert kinds == set(get_args(blocks.Block))


def test_every_text_of_an_audit_is_in_both(full_audit):
    require_every_text(printable_document(full_audit))


@pytest.mark.parametrize("hostile", HOSTILE)
def test_hostile_text_stays_text(hostile):
    document = document_with(hostile)
    require_every_text(document)

    def html_tags(document):
        return [(tag.name, sorted(tag.attrs)) for tag in html_page(html_of(document)).find_all()]

    def word_tags(document):
        return [element.tag for element in word_part(word_of(document)).iter()]

    harmless = document_with("x")
    assert html_tags(document) == html_tags(harmless)
    assert word_tags(document) == word_tags(harmless)


def test_control_characters_are_spelt_out():
    # 0x13 to 0x15 are the characters by which Word marks a field.
    name = "a\x00\x13 DATE \x15\u202e\uffff中"
    result = audit_counts(counted(top=(50, 100), **{name: (23, 100)}), title=name * 30, owner=name)
    spelt = "a[U+0000][U+0013] DATE [U+0015][U+202E][U+FFFF]中"
    assert spelt in html_text(render_html(result))
    assert spelt in word_text(render_word(result))


def test_the_same_audit_gives_the_same_bytes_at_any_time(monkeypatch):
    result = audit_counts(counted(a=(20, 40), b=(30, 40)))
    first = render_html(result), render_word(result)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert (render_html(result), render_word(result)) == first


def test_word_has_real_headings_header_rows_and_page_numbers():
    document = document_with()
    content = word_of(document)
    file = docx.Document(io.BytesIO(content))
    styles = {paragraph.text: paragraph.style.name for paragraph in file.paragraphs}
    assert styles[document.title] == "Title"
    assert styles[document.sections[0].title] == "Heading 1"
    assert styles[block_of(blocks.Heading).text] == "Heading 2"
    rows = word_part(content).iter(f"{W}tr")
    headers = ["".join(row.itertext()) for row in rows if row.find(f"*/{W}tblHeader") is not None]
    assert "".join(block_of(blocks.Table).columns) in headers
    fields = word_part(content, "footer1").iter(f"{W}fldSimple")
    assert [field.get(f"{W}instr") for field in fields] == ["PAGE", "NUMPAGES"]


def test_a_long_chart_is_cut_into_pictures_that_fit_a_page():
    points = [blocks.Point(label=f"row {n} " * 9, text="1", value=1) for n in range(60)]
    document = document_with().model_copy(
        update={"front": (blocks.chart("Long", "", points),), "sections": ()}
    )
    require_every_text(document)
    file = docx.Document(io.BytesIO(word_of(document)))
    page = file.sections[0]
    room = page.page_height - page.top_margin - page.bottom_margin
    assert len(file.inline_shapes) == 3
    assert all(shape.height < room for shape in file.inline_shapes)


def test_pictures_spell_out_the_letters_that_the_fonts_lack():
    def picture(label):
        return pictures_of([Ruler(axis=blocks.axis([0, 1]), entries=((0.5, label),))])

    assert picture("中") == picture("[U+4E2D]")
    assert picture("中") != picture("文")


def test_the_group_chart_puts_its_marks_where_the_figures_say():
    page = BeautifulSoup(group_chart_html(block_of(blocks.GroupChart)), "html.parser")
    # The axis runs from 0 to 2.
    assert page.select_one(".mark")["style"] == "left: 25.00%"
    assert page.select_one(".guide")["style"] == "left: 40.00%"
    assert page.select_one(".whisker")["style"] == "left: 10.00%; right: calc(100% - 70.00%)"
    assert page.select("script, svg") == []
