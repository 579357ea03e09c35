"""The report's formats beside the PDF.

Version 0.1 wrote neither, so a user's folder may well hold files of these names. They never stop
a run.
"""

from collections.abc import Callable

from evenhand.report.web.page import html_of
from evenhand.report.word.file import word_of
from evenhand.text.blocks import Document

OTHER_FORMATS: dict[str, Callable[[Document], bytes]] = {
    "report.html": html_of,
    "report.docx": word_of,
}
