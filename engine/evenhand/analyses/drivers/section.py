"""Charts and tables of what carries a gap."""

from evenhand.analyses.drivers.findings import drivers_of, sides_in_words
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.reconciliation.findings import whose_decisions
from evenhand.result import Audit, definition_of, words_of
from evenhand.stats.intervals import excludes_zero
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.stats.significance import is_shown
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Heading, Paragraph, Section, Table
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, decimal, percent, with_interval

_PRINTED_GAPS = 6
_PRINTED_DRIVERS = 6
_UNKNOWN = "needs outcomes"
NO_GAP = (
    "No known group that is large enough for an estimate is below the screen or clearly behind, so "
    "there is no gap to split."
)
_MEANING = "The gap between two groups' average scores can be split among the model's inputs."


def name_of(gap: ScoreGap) -> str:
    """What a link to the page calls the gap."""
    return f"{gap.grouping}: {gap.group}"


def title_of(gap: ScoreGap, words: Words) -> str:
    return capital(words.group(gap.grouping, gap.group))


def unit_in_words(unit: str, words: Words) -> str:
    """What a score is measured in, as it follows the word `in`."""
    terms = words.terms
    units = {
        "prediction": words.prediction,
        "log-odds of approval": f"log-odds of {terms.approval} (the model's own scale)",
        "probability of approval": f"probability of {terms.approval}",
        "decision function": "the model's own score",
        "approval, as 1 or 0": f"the share {terms.approved}",
    }
    return units.get(unit, unit)


def gap_in_words(gap: ScoreGap, words: Words) -> str:
    group = words.group(gap.grouping, gap.group)
    reference = words.group(gap.grouping, gap.reference)
    text = (
        f"The average for {group}, less that for {reference}, is "
        f"{with_interval(gap.gap, amount)} in {unit_in_words(gap.unit, words)}"
        f"{sides_in_words(gap, words)}. The inputs' parts add up to it."
    )
    if not gap.is_adverse:
        text += (
            " This difference is in the group's favour, so it does not explain the group's "
            f"lower {words.terms.approval} rate."
        )
    if not excludes_zero(gap.gap):
        text += " Its interval includes 0, so shares of it are withheld."
    elif not is_shown(gap.gap, gap.adjusted_p_value):
        text += " Given how many groups were compared, it could be chance."
    if gap.is_sampled:
        text += (
            f" This uses a weighted sample of {words.people(gap.rows)}, whose error the intervals "
            "include."
        )
    return text


def driver_chart(audit: Audit, gap: ScoreGap, limit: int = 10) -> Chart:
    words = words_of(audit)
    drivers = drivers_of(audit, gap)
    largest = [(capital(words.column(one.feature)), one) for one in _largest(drivers, limit)]
    has_shares = all(driver.share for driver in drivers)
    if has_shares:
        points = [blocks.point(name, driver.share, percent) for name, driver in largest]
        caption = "An input's share of the gap; below 0, it works the other way."
    else:
        points = [blocks.point(name, driver.part, amount) for name, driver in largest]
        caption = f"An input's part of the gap, in {unit_in_words(gap.unit, words)}."
    return blocks.chart(
        f"What carries the gap for {words.group(gap.grouping, gap.group)}",
        f"{caption} Lines are 95% intervals{sides_in_words(gap, words)}.",
        points,
        as_percent=has_shares,
        bars=True,
    )


def driver_table(audit: Audit, gap: ScoreGap, limit: int | None = None) -> Table:
    words = words_of(audit)
    drivers = drivers_of(audit, gap)
    largest = _largest(drivers, limit)
    show_part = wording.fine if abs(gap.gap.value) < 10 else amount
    show_performance = wording.fine if gap.performance_measure == "AUROC" else amount
    rows: list[list[Cell | str]] = [
        [
            capital(words.column(driver.feature)),
            blocks.estimate_cell(driver.share, percent, "withheld"),
            blocks.estimate_cell(driver.part, show_part),
            "protected" if driver.proxy_auroc is None else decimal(driver.proxy_auroc),
            _UNKNOWN if driver.performance is None else show_performance(driver.performance),
        ]
        for driver in largest
    ]
    note = _driver_note(gap, words)
    if len(largest) < len(drivers):
        note += f" These are the {limit} largest of {len(drivers)} parts."
    return blocks.table(
        "Do they earn their place?",
        ["Input", "Share of the gap", "Part", "Strength as a proxy", "Adds to performance"],
        rows,
        note=note,
    )


def _driver_note(gap: ScoreGap, words: Words) -> str:
    """Say what the last two columns of the table mean, and whom they rest on."""
    note = (
        "Strength as a proxy (AUROC) says how well the input alone reveals "
        f"{words.grouping(gap.grouping)}: 0.5 is a guess and 1 is certainty. The strongest proxy "
        "is often not the cause. The last column is how much the model's "
        f"{gap.performance_measure or 'performance'} suffers when the input is shuffled."
    )
    if gap.proxy_rows:
        note += f" Strength rests on {words.people(gap.proxy_rows)}."
    if gap.performance_rows:
        note += f" Performance rests on {words.people(gap.performance_rows)} with a known outcome."
    if gap.performance_rows and gap.outcomes_known_for:
        lack = retold(one_sided_in_words(gap.outcomes_known_for), words)
        note += f" In this group {lack}, so it is partial."
    return note


def drivers_section(audit: Audit) -> Section | None:
    if not audit.score_gaps:
        return None
    words = words_of(audit)
    sentences = [_MEANING, *whose_decisions(audit)]
    crossed = {grouping.title for grouping in definition_of(audit).groups if grouping.cross}
    ranked = sorted(
        audit.score_gaps, key=lambda gap: (gap.grouping in crossed, -abs(gap.gap.value))
    )
    widest = ranked[:_PRINTED_GAPS]
    if len(widest) < len(audit.score_gaps):
        sentences.append(
            f"These are {len(widest)} of {len(audit.score_gaps)} gaps: the widest, with any "
            "crossed groups last. The saved audit has them all."
        )
    content: list[Block] = [Paragraph(text=" ".join(sentences))]
    for gap in widest:
        content += [
            Heading(text=title_of(gap, words)),
            driver_chart(audit, gap, _PRINTED_DRIVERS),
            Paragraph(text=gap_in_words(gap, words)),
            driver_table(audit, gap, _PRINTED_DRIVERS),
        ]
    return Section(key="drivers", title="Drivers", blocks=tuple(content))


def _largest(drivers: list[Driver], limit: int | None) -> list[Driver]:
    """Up to `limit` drivers with the largest parts of either sign, in their given order."""
    largest = sorted(drivers, key=lambda driver: -abs(driver.part.value))[:limit]
    return [driver for driver in drivers if driver in largest]
