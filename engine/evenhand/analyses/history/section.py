"""Charts and tables of each group's ratio over time."""

import math
from itertools import pairwise

from evenhand.analyses.history.results import History, Period
from evenhand.analyses.since.words import SETTINGS
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.text import blocks
from evenhand.text.blocks import Axis, Block, Cell, Plot, Section, Series, Table
from evenhand.text.safe_text import shortened
from evenhand.text.wording import capital, decimal, series, significant, with_span

TITLE = "Over time"
# More lines cannot be told apart, and more ticks or columns do not fit a page.
_MOST_LINES = 6
_MOST_TICKS = 6
_TICK_LETTERS = 16
# Keeps the screen off the edge of the plot.
_MARGIN = 0.05


def shown_histories(audit: Audit) -> list[History]:
    """The histories with a ratio, but for two audits whose comparison says it all."""
    return [
        history
        for history in audit.history
        if groupings_in(history)
        and not (history.basis == "audits" and audit.since and len(history.periods) < 3)
    ]


def groupings_in(history: History) -> list[str]:
    rates = [rate for period in history.periods for rate in period.rates]
    return list(dict.fromkeys(rate.grouping for rate in rates if rate.ratio))


def history_blocks(audit: Audit, history: History, grouping: str) -> list[Block]:
    return [history_plot(audit, history, grouping), history_table(audit, history, grouping)]


def history_section(audit: Audit) -> Section | None:
    content = [
        block
        for history in shown_histories(audit)
        for grouping in groupings_in(history)
        for block in history_blocks(audit, history, grouping)
    ]
    return Section(key="history", title=TITLE, blocks=tuple(content)) if content else None


def _ratios(history: History, grouping: str) -> dict[str, list[Estimate | None]]:
    """By group, its ratio in each period."""
    ratios: dict[str, list[Estimate | None]] = {}
    for index, period in enumerate(history.periods):
        for rate in period.rates:
            if rate.grouping == grouping and rate.ratio is not None:
                ratios.setdefault(rate.group, [None] * len(history.periods))[index] = rate.ratio
    return ratios


def _unit(history: History) -> str:
    return "audit" if history.basis == "audits" else history.basis


def _unlike_today(history: History, grouping: str) -> str:
    """Name the audits that ran under other settings than today's. Empty if none did."""
    labels = []
    settings = []
    for period in history.periods:
        if doubts := [doubt for doubt in period.doubts if doubt.bears_on(grouping)]:
            labels.append(period.label)
            settings += [SETTINGS[doubt.subject] for doubt in doubts]
    if not labels:
        return ""
    return (
        f"Not like for like with this audit: {series(list(dict.fromkeys(labels)))}. The setting "
        f"for {series(list(dict.fromkeys(settings)))} has changed since, which could make a step "
        "or hide one."
    )


def history_plot(audit: Audit, history: History, grouping: str) -> Plot:
    words = words_of(audit)
    ratios = _ratios(history, grouping)
    lowest = sorted(ratios, key=lambda group: min(one.value for one in ratios[group] if one))
    lines = [
        _line(words.group_label(group), ratios[group], history.periods)
        for group in ratios
        if group in lowest[:_MOST_LINES]
    ]
    reference = words.group(grouping, history.references[grouping])
    # A single line has no key.
    lead = "Against"
    if len(lines) == 1:
        lead = f"{capital(words.group(grouping, lowest[0]))} against"
    caption = (
        f"{lead} {reference}. A gap in a line is where a group was too small. Single steps are "
        "not tested, and small groups move by chance: the table has the intervals."
    )
    if len(ratios) > _MOST_LINES:
        caption += f" The {_MOST_LINES} groups with the lowest ratios are drawn."
    caption = f"{_unlike_today(history, grouping)} {caption}".strip()
    screen = float(exact(definition_of(audit).screen))
    plot = blocks.plot(
        f"Impact ratios by {words.grouping(grouping)}, {_unit(history)} by {_unit(history)}",
        caption,
        (_unit(history).capitalize(), "Impact ratio"),
        lines,
        include=(1, screen - _MARGIN),
        level=(screen, f"{significant(screen, 6)} screen"),
    )
    return plot.model_copy(update={"x_axis": _time_axis(history.periods)})


def _line(label: str, ratios: list[Estimate | None], periods: tuple[Period, ...]) -> Series:
    points = [ratio and (float(index), ratio.value) for index, ratio in enumerate(ratios)]
    details = [
        f"{label}, {period.label}: {with_span(ratio, decimal)}" if ratio else ""
        for period, ratio in zip(periods, ratios, strict=True)
    ]
    # A line needs two neighbouring points.
    has_stretch = any(one and other for one, other in pairwise(points))
    if has_stretch:
        return Series(label=label, points=tuple(points), details=tuple(details))
    marks = tuple(filter(None, points))
    return Series(label=label, points=marks, mark="plain", details=tuple(filter(None, details)))


def _time_axis(periods: tuple[Period, ...]) -> Axis:
    step = math.ceil(len(periods) / _MOST_TICKS)
    indices = sorted(range(len(periods) - 1, -1, -step))
    ticks = [(float(index), shortened(periods[index].label, _TICK_LETTERS)) for index in indices]
    return Axis(low=-0.25, high=len(periods) - 0.75, ticks=tuple(ticks))


def history_table(audit: Audit, history: History, grouping: str) -> Table:
    words = words_of(audit)
    latest = history.periods[-_MOST_TICKS:]
    rows: list[list[Cell | str]] = [
        [
            words.group_label(group),
            *(blocks.estimate_cell(one, decimal, "no ratio") for one in ratios[-_MOST_TICKS:]),
        ]
        for group, ratios in _ratios(history, grouping).items()
    ]
    notes = [_unlike_today(history, grouping)]
    if len(latest) < len(history.periods):
        notes.append(f"These are the latest {_MOST_TICKS}. The exported table has them all.")
    return blocks.table(
        f"Impact ratios by {words.grouping(grouping)}, with 95% intervals",
        ["Group", *(period.label for period in latest)],
        rows,
        note=" ".join(notes).strip(),
    )
