"""Charts and tables of what carries a gap."""

from evenhand.analyses.drivers.findings import drivers_of, sides_in_words
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, words_of
from evenhand.stats.intervals import excludes_zero
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.stats.significance import is_shown
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Heading, Paragraph, Section, Table
from evenhand.text.wording import amount, count, decimal, percent, with_interval

_PRINTED_GAPS = 6
_PRINTED_DRIVERS = 6
NO_GAP = (
    "No group with enough rows for an estimate is below the screen or clearly behind, so there is "
    "no gap to split."
)


def name_of(gap: ScoreGap) -> str:
    return f"{gap.grouping}: {gap.group}"


def gap_in_words(audit: Audit, gap: ScoreGap) -> str:
    text = (
        f"The mean score of '{gap.group}' less that of '{gap.reference}' is "
        f"{with_interval(gap.gap, amount)}, in {gap.unit}"
        f"{sides_in_words(gap, words_of(audit))}. The features' "
        "parts add up to it."
    )
    if not gap.is_adverse:
        text += (
            " This difference is in the group's favour, so it does not explain the group's "
            "lower approval rate."
        )
    if not excludes_zero(gap.gap):
        text += " Its interval includes 0, so shares of it are withheld."
    elif not is_shown(gap.gap, gap.adjusted_p_value):
        text += " Given how many groups were compared, it could be chance."
    if gap.is_sampled:
        text += (
            f" This uses a weighted sample of {gap.rows:,} rows, whose error the intervals include."
        )
    return text


def driver_chart(audit: Audit, gap: ScoreGap, limit: int = 10) -> Chart:
    drivers = drivers_of(audit, gap)
    largest = _largest(drivers, limit)
    has_shares = all(driver.share for driver in drivers)
    if has_shares:
        points = [blocks.point(driver.feature, driver.share, percent) for driver in largest]
        caption = "A feature's share of the gap; below 0, it works the other way."
    else:
        points = [blocks.point(driver.feature, driver.part, amount) for driver in largest]
        caption = f"A feature's part of the gap, in {gap.unit}."
    return blocks.chart(
        f"What carries the gap for '{gap.group}'",
        f"{caption} Lines are 95% intervals{sides_in_words(gap, words_of(audit))}.",
        points,
        as_percent=has_shares,
        bars=True,
    )


def driver_table(audit: Audit, gap: ScoreGap, limit: int | None = None) -> Table:
    drivers = drivers_of(audit, gap)
    largest = _largest(drivers, limit)
    show_part = wording.fine if abs(gap.gap.value) < 10 else amount
    show_performance = wording.fine if gap.performance_measure == "AUROC" else amount
    rows: list[list[Cell | str]] = [
        [
            driver.feature,
            blocks.estimate_cell(driver.share, percent, "withheld"),
            blocks.estimate_cell(driver.part, show_part),
            "protected" if driver.proxy_auroc is None else decimal(driver.proxy_auroc),
            "needs labels" if driver.performance is None else show_performance(driver.performance),
        ]
        for driver in largest
    ]
    note = (
        f"Proxy AUROC says how well the feature alone tells the groups of {gap.grouping} apart; "
        "the strongest proxy is often not the cause. The last column is how much the model's "
        f"{gap.performance_measure or 'performance'} suffers when the feature is shuffled."
    )
    if gap.proxy_rows:
        note += f" Proxy AUROC rests on {count(gap.proxy_rows, 'row')}."
    if gap.performance_rows:
        note += f" Performance rests on {count(gap.performance_rows, 'labelled row')}."
    if gap.performance_rows and gap.outcomes_known_for:
        note += f" In this group {one_sided_in_words(gap.outcomes_known_for)}, so it is partial."
    if len(largest) < len(drivers):
        note += f" These are the {limit} largest of {len(drivers)} parts."
    return blocks.table(
        "Do they earn their place?",
        ["Feature", "Share of the gap", "Part", "Proxy AUROC", "Adds to performance"],
        rows,
        note=note,
    )


def drivers_section(audit: Audit) -> Section | None:
    if not audit.score_gaps:
        return None
    content: list[Block] = [Paragraph(text=text) for text in whose_decisions(audit)]
    widest = sorted(audit.score_gaps, key=lambda gap: -abs(gap.gap.value))[:_PRINTED_GAPS]
    if len(widest) < len(audit.score_gaps):
        content.append(
            Paragraph(
                text=f"These are the {len(widest)} widest of {len(audit.score_gaps)} gaps. The "
                "attached audit.json has them all."
            )
        )
    for gap in widest:
        content += [
            Heading(text=name_of(gap)),
            Paragraph(text=gap_in_words(audit, gap)),
            driver_chart(audit, gap, _PRINTED_DRIVERS),
            driver_table(audit, gap, _PRINTED_DRIVERS),
        ]
    return Section(key="drivers", title="Drivers", blocks=tuple(content))


def _largest(drivers: list[Driver], limit: int | None) -> list[Driver]:
    """Up to `limit` drivers with the largest parts of either sign, in their given order."""
    largest = sorted(drivers, key=lambda driver: -abs(driver.part.value))[:limit]
    return [driver for driver in drivers if driver in largest]
