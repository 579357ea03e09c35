"""The report as one HTML file, which holds all that it needs and may ask for nothing."""

import base64
import hashlib
from functools import partial
from importlib.resources import files

from markupsafe import Markup

from evenhand.report.document import printable_document
from evenhand.report.web.figures import LINES, figure
from evenhand.report.web.markup import TEMPLATES
from evenhand.result import Audit
from evenhand.text.blocks import Document, Series

_SCRIPTS = (
    files("plotly") / "package_data" / "plotly.min.js",
    files(__package__) / "templates" / "live-charts.js",
)


def render_html(audit: Audit) -> bytes:
    """Render the report as an HTML file that opens offline.

    The values of single rows are shown only if the definition asks for them.
    """
    return html_of(printable_document(audit))


def html_of(document: Document) -> bytes:
    """Draw a document whose texts are already safe."""
    scripts = [path.read_text(encoding="utf-8") for path in _SCRIPTS]
    page = TEMPLATES.get_template("report.html").render(
        report=document,
        scripts=map(Markup, scripts),
        script_hashes=map(_script_hash, scripts),
        plotly_figure=partial(figure, shorten=str),
        unbroken_runs=_unbroken_runs,
        line_styles=LINES,
    )
    return page.encode()


def _script_hash(script: str) -> str:
    """The hash by which the page's Content-Security-Policy lets a script run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _unbroken_runs(series: Series) -> list[list[tuple[float, float]]]:
    """The points of a series, split where its line is broken."""
    runs: list[list[tuple[float, float]]] = [[]]
    for point in series.points:
        if point is None:
            runs.append([])
        else:
            runs[-1].append(point)
    return [run for run in runs if run]
