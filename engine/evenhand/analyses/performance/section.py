"""Charts and tables of how well the model predicts."""

from evenhand.analyses.performance.results import Band, Calibration, Performance
from evenhand.analyses.performance.words import (
    caveats,
    figure_rows,
    predictor,
    summary,
    unmeasured,
)
from evenhand.result import Audit, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Chart, Paragraph, Plot, Section, Series, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, amount, capital, decimal, percent, with_interval

TITLE = "The model's own performance"


def leading_chart(audit: Audit, performance: Performance) -> Chart | Plot | None:
    """What was predicted against what happened, or without a score, how often it was right."""
    if performance.calibration is not None:
        return _calibration_plot(audit, performance.calibration)
    chart = _shares_chart(audit, performance)
    return chart if chart.points else None


def _shares_chart(audit: Audit, performance: Performance) -> Chart:
    words = words_of(audit)
    points = [
        blocks.point(row.name, row.estimate, percent, absent="unknown")
        for row in figure_rows(words, performance)
        if row.show is percent
    ]
    return blocks.chart(
        "Decisions against what happened",
        "Each line shows the range that chance allows, its 95% interval.",
        points,
        include=(0, 1),
        as_percent=True,
    )


def _calibration_plot(audit: Audit, calibration: Calibration) -> Plot:
    words = words_of(audit)
    bands = calibration.bands
    points = tuple((band.predicted, band.observed.value) for band in bands)
    details = tuple(_band_in_words(words, calibration, band) for band in bands)
    series = [Series(label="What happened", points=points, mark="plain", details=details)]
    caption = f"Each dot is a band of {words.terms.people} with similar scores."
    if calibration.scale == "score":
        caption += " The score is not a probability, so only the slope of the dots can be judged."
    else:
        values = [value for point in points for value in point]
        diagonal = ((min(values), min(values)), (max(values), max(values)))
        series.insert(0, Series(label="Exactly as predicted", points=diagonal))
        quantity = "outcome" if calibration.scale == "amount" else "risk"
        caption += (
            f" Where a dot lies above the line, {predictor(audit)} understates the {quantity}."
            " Where it lies below, it overstates it."
        )
    plot = blocks.plot(
        "Outcomes by score" if calibration.scale == "score" else "Predicted against observed",
        caption,
        _axis_titles(words, calibration),
        series,
        include=() if calibration.scale == "amount" else (0,),
        as_percent=calibration.scale != "amount",
    )
    if calibration.scale == "probability":
        return plot.model_copy(update={"x_axis": plot.y_axis})
    return plot


def _axis_titles(words: Words, calibration: Calibration) -> tuple[str, str]:
    if calibration.scale == "amount":
        return capital(words.prediction), f"Actual {words.column(words.label or 'outcome')}"
    predicted = "Score" if calibration.scale == "score" else "Predicted risk"
    return predicted, f"Share of {words.terms.people} {words.unfavourable}"


def _formats(calibration: Calibration) -> tuple[Format, Format]:
    """The formats of what was predicted, and of what was observed."""
    predicted = percent if calibration.scale == "probability" else amount
    observed = amount if calibration.scale == "amount" else percent
    return predicted, observed


def _band_in_words(words: Words, calibration: Calibration, band: Band) -> str:
    show_predicted, show_observed = _formats(calibration)
    return (
        f"{words.people(band.rows)} at {show_predicted(band.predicted)} on average: "
        f"{with_interval(band.observed, show_observed)}"
    )


def bands_table(audit: Audit, calibration: Calibration) -> Table:
    words = words_of(audit)
    predicted, observed = _axis_titles(words, calibration)
    show_predicted, show_observed = _formats(calibration)
    rows: list[list[Cell | str]] = [
        [
            show_predicted(band.predicted),
            blocks.estimate_cell(band.observed, show_observed),
            f"{band.rows:,}",
        ]
        for band in calibration.bands
    ]
    columns = [predicted, observed, capital(words.terms.people)]
    return blocks.table("The bands in the chart", columns, rows, wide=())


def figures_table(audit: Audit, performance: Performance) -> Table:
    rows: list[list[Cell | str]] = [
        [row.name, blocks.estimate_cell(row.estimate, row.show, "unknown"), row.meaning]
        for row in figure_rows(words_of(audit), performance)
    ]
    intervals = "The smaller figures are 95% intervals: the range that chance allows."
    return blocks.table(
        "Measures of performance",
        ["Measure", "Figure", "What it means"],
        rows,
        wide=(0, 2),
        note=" ".join([intervals, *unmeasured(audit, performance)]),
    )


def group_charts(audit: Audit, performance: Performance) -> list[Chart]:
    """A chart of each grouping's AUROCs, where any of its groups has one."""
    overall = performance.figures.auroc
    if overall is None:
        return []
    words = words_of(audit)
    caption = (
        "Higher is better, and 0.5 is no better than guessing. Each line is a 95% interval. "
        "The differences between groups were not tested."
    )
    charts = []
    for name in dict.fromkeys(group.grouping for group in performance.groups if group.auroc):
        points = [
            blocks.point(words.group_label(group.group), group.auroc, decimal, "too few to tell")
            for group in performance.groups
            if group.grouping == name
        ]
        title = f"Ranking (AUROC) within each group, by {words.grouping(name)}"
        line = (overall.value, f"everyone: {decimal(overall.value)}")
        charts.append(blocks.chart(title, caption, points, include=(0.5, 1), line=line))
    return charts


def performance_section(audit: Audit) -> Section | None:
    performance = audit.performance
    if performance is None:
        return None
    content: list[Block] = []
    if chart := leading_chart(audit, performance):
        content.append(chart)
    content += [
        Paragraph(text=" ".join([*summary(audit, performance), *caveats(audit, performance)])),
        figures_table(audit, performance),
        *group_charts(audit, performance),
    ]
    return Section(key="performance", title=TITLE, blocks=tuple(content))
