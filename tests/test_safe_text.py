"""Users' text cannot change what stands beside it."""

import random
import sys
import unicodedata
from xml.etree import ElementTree

import pytest

from evenhand.cli import terminal
from evenhand.report.pdf import render_pdf
from evenhand.report.web.figures import label
from evenhand.text.safe_text import LONGEST_NAME, Shortener, one_line, safe, shortened
from pages.parts.text import plain
from tests.helpers import audit_counts, counted, pdf_pages

# Unicode's classes of the characters that embed, override or isolate a direction.
DIRECTION_CHANGES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
HOSTILE = "a\u202eb\x1b[2J\x9b\r\nPASS"
LONG_NAMES = [
    *("x" * 2500 + middle + "x" * 2500 for middle in "ab"),
    *("many words " * 250 + middle + " more words" * 250 for middle in "ab"),
]


@pytest.fixture(scope="module")
def hostile_audit():
    counts = dict.fromkeys([HOSTILE, *LONG_NAMES], (23, 100))
    return audit_counts(counted(top=(50, 100), **counts), title=HOSTILE, owner=HOSTILE)


def is_harmless(text):
    return not any(
        unicodedata.bidirectional(letter) in DIRECTION_CHANGES
        or unicodedata.category(letter) == "Cc"
        for letter in text
    )


def test_no_character_acts_on_others():
    code_points = [*range(0x10000), 0xE0001, sys.maxunicode]
    text = one_line("".join(map(chr, code_points)))
    assert is_harmless(text)
    assert len(text.splitlines()) == 1
    element = ElementTree.Element("name", text=text)
    xml = ElementTree.tostring(element, "utf-8")
    assert ElementTree.fromstring(xml).get("text") == text


@pytest.mark.parametrize("text", ["<=50K", "Côte d'Ivoire", "Việt", "हिन्दी", "中文", "a\nb"])
def test_ordinary_text_is_unchanged(text):
    assert safe(text) == text


def test_figures_after_a_right_to_left_name_follow_a_left_to_right_letter():
    before_figure = safe("'שלום עולם': 0.46").partition("0.46")[0]
    directions = [unicodedata.bidirectional(letter) for letter in before_figure]
    strong_directions = [direction for direction in directions if direction in ("L", "R")]
    assert strong_directions[-1] == "L"
    assert "שלום עולם" in before_figure


def test_text_can_be_made_safe_twice():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("a1 ,\n\r\u05d0\u0301\u05b0\u200d\u200e\u202e", k=12))
        assert safe(safe(text)) == safe(text)


def test_a_pile_of_accents_is_cut_down():
    assert safe("z" + "\u0301\u200d" * 50).count("\u0301") == 4


def test_long_names_stay_distinct_and_leave_the_sentence_whole():
    names = Shortener(LONG_NAMES)
    sentences = {names.line(f"'{name}' is at 0.46") for name in LONG_NAMES}
    assert sentences == {f"'{shortened(name)}' is at 0.46" for name in LONG_NAMES}
    assert len(sentences) == len(LONG_NAMES)
    assert max(map(len, sentences)) < LONGEST_NAME
    assert len(set(map(label, LONG_NAMES))) == len(LONG_NAMES)


def test_a_long_name_is_shortened_as_it_is_printed_too():
    name = "a_very_long_level_" * 10 + "indeed"
    result = audit_counts(counted(top=(50, 100), **{name: (23, 100)}))
    printed = " ".join(pdf_pages(render_pdf(result)))
    assert "very long level" in printed
    assert "very long level a " * 7 not in printed


def test_page_one_keeps_every_figure(hostile_audit):
    first = pdf_pages(render_pdf(hostile_audit))[0]
    assert first.count("0.46 (") == 6
    assert "a[U+202E]b[U+001B]" in first
    assert "What could not be assessed" in first


def test_the_terminal_gets_no_control_character(hostile_audit, capsys):
    terminal.print_findings(hostile_audit)
    terminal.print_error(ValueError(HOSTILE))
    with terminal.progress_bar() as progress:
        progress(f"[/]{HOSTILE}", 0, 1)
    lines = "".join(capsys.readouterr()).split("\n")
    assert all(map(is_harmless, lines))
    assert not any(line.startswith("PASS") for line in lines)
    assert "0.46" in " ".join(lines)
    assert len(lines) < 60


@pytest.mark.parametrize("show", [plain, label])
def test_pages_get_no_control_character(show):
    assert is_harmless(show(HOSTILE))
    assert len(show(LONG_NAMES[0])) < LONGEST_NAME
