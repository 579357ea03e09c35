"""The page and the styles of the Word document. With styles, pasted text can take on others."""

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.styles.style import ParagraphStyle

from evenhand.records import Level

TEXT_WIDTH = Mm(170)
_INK = RGBColor.from_string("1D2733")
_SOFT = RGBColor.from_string("566270")
_ENTRY_INDENT = Mm(10)
# Each level has its own shape as well as its own colour.
LEVEL_MARKS: dict[Level, tuple[str, RGBColor]] = {
    "flag": ("\N{BLACK DIAMOND}", RGBColor.from_string("C44E00")),
    "caution": ("\N{BLACK UP-POINTING TRIANGLE}", RGBColor.from_string("B87D00")),
    "note": ("\N{BLACK CIRCLE}", RGBColor.from_string("0072B2")),
}

# python-docx has no interface for a table's borders and margins.
_TABLE_STYLES = f"""
<w:styles {nsdecls("w")}>
  <w:style w:type="table" w:customStyle="1" w:styleId="ReportTable">
    <w:name w:val="Report Table"/>
    <w:basedOn w:val="TableNormal"/>
    <w:tblPr>
      <w:tblBorders>
        <w:bottom w:val="single" w:sz="4" w:color="D5DAE0"/>
        <w:insideH w:val="single" w:sz="4" w:color="D5DAE0"/>
      </w:tblBorders>
      <w:tblCellMar>
        <w:left w:w="60" w:type="dxa"/>
        <w:right w:w="60" w:type="dxa"/>
      </w:tblCellMar>
    </w:tblPr>
    <w:tblStylePr w:type="firstRow">
      <w:rPr><w:b/></w:rPr>
      <w:tcPr>
        <w:tcBorders><w:bottom w:val="single" w:sz="6" w:color="1D2733"/></w:tcBorders>
      </w:tcPr>
    </w:tblStylePr>
  </w:style>
  <w:style w:type="table" w:customStyle="1" w:styleId="ReportFacts">
    <w:name w:val="Report Facts"/>
    <w:basedOn w:val="TableNormal"/>
  </w:style>
</w:styles>
"""


def empty_file() -> WordFile:
    """An A4 document with the report's styles and no content."""
    file = docx.Document()
    page = file.sections[0]
    page.page_width = Mm(210)
    page.page_height = Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    page.footer_distance = Mm(10)
    _remove_thumbnail(file)
    _replace_table_styles(file)
    _adjust_built_in_styles(file)
    _add_text_styles(file)
    _add_form_styles(file)
    file.styles.element.xpath(".//w:lang")[0].set(qn("w:val"), "en-GB")
    # Otherwise Word opens the file in its mode for older versions.
    mode = file.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']")[0]
    mode.set(qn("w:val"), "15")
    return file


def _remove_thumbnail(file: WordFile) -> None:
    """Remove the preview of python-docx's own template, which shows another document."""
    relationships = file.part.package.rels
    for key, relationship in list(relationships.items()):
        if relationship.reltype == RELATIONSHIP_TYPE.THUMBNAIL:
            del relationships[key]


def _replace_table_styles(file: WordFile) -> None:
    # python-docx brings a hundred of them, and reads them all whenever a style is applied.
    for style in list(file.styles):
        if style.type == WD_STYLE_TYPE.TABLE and style.name != "Normal Table":
            style.delete()
    file.styles.element.extend(parse_xml(_TABLE_STYLES))


def _adjust_built_in_styles(file: WordFile) -> None:
    styles = file.styles
    styles["Normal"].font.name = "Calibri"
    styles["Normal"].paragraph_format.line_spacing = 1
    _set(styles["Normal"], size=10, before=0, after=6)
    _set(styles["Title"], size=20, before=0, after=8)
    _set(styles["Heading 1"], size=14, before=14, after=5)
    _set(styles["Heading 2"], size=11.5, before=12, after=4)
    _set(styles["Caption"], size=10, before=10, after=3)
    styles["Caption"].paragraph_format.keep_with_next = True
    _set(styles["Footer"], size=8.5, before=0, after=0, colour=_SOFT)
    styles["Footer"].paragraph_format.tab_stops.clear_all()
    styles["Footer"].paragraph_format.tab_stops.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT)


def _add_text_styles(file: WordFile) -> None:
    note = _add(file, "Note", size=8.5, before=3, after=6, colour=_SOFT)
    note.paragraph_format.tab_stops.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT)
    _add(file, "Contents Entry", size=10, before=0, after=2)
    _add(file, "Table Text", size=9, before=2, after=2)
    figure = _add(file, "Table Figure", size=9, before=2, after=2)
    figure.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _add(file, "Picture", size=9, before=0, after=0)
    headline = _add(file, "Entry Headline", size=10, before=7, after=2)
    headline.paragraph_format.left_indent = _ENTRY_INDENT
    headline.paragraph_format.first_line_indent = -_ENTRY_INDENT
    entry_text = _add(file, "Entry Text", size=10, before=0, after=3)
    entry_text.paragraph_format.left_indent = _ENTRY_INDENT
    detail = file.styles.add_style("Detail", WD_STYLE_TYPE.CHARACTER)
    detail.font.size = Pt(8)
    detail.font.color.rgb = _SOFT


def _add_form_styles(file: WordFile) -> None:
    """Lines to write on, which are tabs that leave a line behind them."""
    line = _add(file, "Empty Line", size=10, before=12, after=0).paragraph_format
    line.tab_stops.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.LINES)
    signer = _add(file, "Signer", size=9, before=28, after=6).paragraph_format
    for end in (Mm(68), Mm(132)):
        signer.tab_stops.add_tab_stop(end, WD_TAB_ALIGNMENT.LEFT, WD_TAB_LEADER.LINES)
    signer.tab_stops.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.LINES)


def _add(
    file: WordFile, name: str, size: float, before: float, after: float, colour: RGBColor = _INK
) -> ParagraphStyle:
    style: ParagraphStyle = file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    style.base_style = file.styles["Normal"]
    _set(style, size, before, after, colour)
    return style


def _set(
    style: ParagraphStyle, size: float, before: float, after: float, colour: RGBColor = _INK
) -> None:
    """Set a style's colour, and in points its size and the space before and after it."""
    style.font.size = Pt(size)
    style.font.color.rgb = colour
    style.paragraph_format.space_before = Pt(before)
    style.paragraph_format.space_after = Pt(after)
