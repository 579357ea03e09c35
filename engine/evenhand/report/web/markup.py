"""Blocks as HTML. The templates escape every value, so users' text is never read as markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand.text.blocks import Axis, GroupChart, Table
from evenhand.text.safe_text import safe, shortened

# A column with a longer text than this is running text, and may break inside a word.
_LONGEST_FIGURE = 30


def _share(value: float, axis: Axis) -> float:
    """How far along the axis a value lies, from 0 to 1."""
    return round((value - axis.low) / (axis.high - axis.low), 4)


def _position(value: float, axis: Axis) -> str:
    """How far along the axis a value lies, as a CSS percentage."""
    return f"{_share(value, axis):.2%}"


def column_kinds(table: Table) -> list[str]:
    """The CSS class of each column: `words` for running text, and otherwise `figures`."""
    kinds = []
    for place, heading in enumerate(table.columns):
        texts = [heading]
        for row in table.rows:
            texts += [row[place].text, row[place].detail]
        is_words = place in table.wide or max(map(len, texts)) > _LONGEST_FIGURE
        kinds.append("words" if is_words else "figures")
    return kinds


def _made_safe(value: object) -> object:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return safe(str(value)) if is_text else value


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_made_safe,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    along=_position, share=_share, column_kinds=column_kinds, shortened=shortened
)


def group_chart_html(chart: GroupChart) -> str:
    """The chart as a table that brings its own style, and needs neither script nor SVG."""
    return TEMPLATES.get_template("lone-group-chart.html").render(chart=chart)
