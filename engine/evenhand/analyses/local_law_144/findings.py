"""The finding about the tables of Local Law 144."""

from collections.abc import Iterator

from evenhand.analyses.local_law_144.results import LocalLawTable
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.text.wording import decimal, series

NO_PASS_MARK = "The law sets no pass mark, and a ratio that rests on a small count may be chance."
TITLES = {"sex": "sex", "race": "race or ethnicity", "sex by race": "sex and race or ethnicity"}


def local_law_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    lowest = [text for table in audit.local_law_144 if (text := _lowest_in_words(table))]
    if lowest:
        yield Finding(
            id="local-law-144",
            level="note",
            section="local_law_144",
            headline=f"Under Local Law 144, the lowest impact ratio is {series(lowest)}.",
            detail=NO_PASS_MARK,
        )


def _lowest_in_words(table: LocalLawTable) -> str:
    ratios = [row.impact_ratio for row in table.rows if row.impact_ratio is not None]
    return f"{decimal(min(ratios))} by {TITLES[table.table]}" if ratios else ""
