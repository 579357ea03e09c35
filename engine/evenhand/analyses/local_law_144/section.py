"""The three tables of Local Law 144, and what a published summary says with them."""

from evenhand.analyses.local_law_144.findings import NO_PASS_MARK, TITLES
from evenhand.analyses.local_law_144.results import Category, LocalLawTable
from evenhand.result import Audit, definition_of, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Chart, Paragraph, Point, Section, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, decimal, percent, spell

TITLE = "Local Law 144"


def rate_in_words(audit: Audit) -> str:
    """Say what the rate and the ratio are."""
    words = words_of(audit)
    people = words.terms.people
    median = audit.local_law_144[0].median
    rate = f"A selection rate is the share of a category's {people} who are {words.terms.approved}."
    if median is not None:
        rate = (
            f"A scoring rate is the share of a category's {people} whose score is better than "
            f"the median of all {people}, which is {spell(median)}."
        )
    counted = "Each person counts once."
    if left_out := audit.scope.rows_in_file - audit.scope.rows:
        counted = (
            f"The tables leave out {left_out:,} of the file's {audit.scope.rows_in_file:,} rows, "
            "and each of the others counts once."
        )
    ratio = "An impact ratio is that rate over the highest in its table."
    return f"{rate} {ratio} {counted} {NO_PASS_MARK}"


def ratio_chart(audit: Audit) -> Chart:
    words = words_of(audit)
    points = [
        Point(label=words.group_label(row.category), text=_ratio_text(row), value=row.impact_ratio)
        for table in audit.local_law_144
        if table.table != "sex by race"
        for row in table.rows
    ]
    caption = "Each category's rate over the highest rate by sex, or by race or ethnicity."
    return blocks.chart("Impact ratios", caption, points, include=(0, 1), bars=True)


def law_tables(audit: Audit) -> list[Table]:
    words = words_of(audit)
    return [_law_table(table, words) for table in audit.local_law_144]


def _law_table(table: LocalLawTable, words: Words) -> Table:
    terms = words.terms
    counted, rate = capital(terms.approved), "Selection rate"
    if table.median is not None:
        counted, rate = "Better than the median", "Scoring rate"
    rows = [
        [
            words.group_label(row.category),
            f"{row.n:,}",
            f"{row.selected:,}",
            percent(row.rate),
            _ratio_text(row),
        ]
        for row in table.rows
    ]
    note = f"Left out because their category is not known: {words.people(table.unknown)}."
    if any(row.excluded for row in table.rows):
        note += f" An excluded category has under 2% of the {terms.people} in this table."
    columns = ["Category", capital(terms.people), counted, rate, "Impact ratio"]
    return blocks.table(f"By {TITLES[table.table]}", columns, rows, note=note)


def _ratio_text(row: Category) -> str:
    if row.impact_ratio is None:
        return "excluded" if row.excluded else blocks.UNDEFINED
    return decimal(row.impact_ratio)


def summary_facts(audit: Audit) -> dict[str, str]:
    """What the law asks a summary to say beside its tables. An empty text was not given."""
    definition = definition_of(audit)
    settings = definition.local_law_144
    assert settings is not None
    return {
        "Date of the audit": audit.scope.date,
        "Auditor": settings.auditor.strip(),
        "In use since": str(settings.in_use_since or ""),
        "Period of the data": definition.data_period.strip(),
        "Source of the data": definition.notes.strip(),
    }


def local_law_section(audit: Audit) -> Section | None:
    if not audit.local_law_144:
        return None
    content = (Paragraph(text=rate_in_words(audit)), ratio_chart(audit), *law_tables(audit))
    return Section(key="local_law_144", title=TITLE, blocks=content)
