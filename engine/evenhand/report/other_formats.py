"""The report's formats beside the PDF.

Version 0.1 wrote neither, so a user's folder may well hold files of these names. They never stop
a run.
"""

from collections.abc import Callable

from evenhand.report.web.page import render_html
from evenhand.report.word.file import render_word
from evenhand.result import Audit

OTHER_FORMATS: dict[str, Callable[[Audit], bytes]] = {
    "report.html": render_html,
    "report.docx": render_word,
}
