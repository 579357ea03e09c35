"""Blocks as HTML. The templates escape every value, so users' text is never read as markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand.text.blocks import Axis, GroupChart
from evenhand.text.safe_text import safe, shortened


def _position(value: float, axis: Axis) -> str:
    """How far along the axis a value lies, as a CSS percentage."""
    return f"{(value - axis.low) / (axis.high - axis.low):.2%}"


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
TEMPLATES.filters.update(along=_position, shortened=shortened)


def group_chart_html(chart: GroupChart) -> str:
    """The chart as a table that brings its own style, and needs neither script nor SVG."""
    return TEMPLATES.get_template("group-chart.html").render(chart=chart)
