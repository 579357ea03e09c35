"""The table of the policy tests."""

from evenhand.data.values import spell
from evenhand.report import blocks
from evenhand.report.blocks import Cell, Section, Table
from evenhand.result import Audit
from evenhand.suites.results import SuiteResult
from evenhand.suites.words import STATUSES, figure, tally, title_of

MEANING = (
    "Only Passed is a pass. Not evaluable means that the data cannot answer the test, and "
    "Error that it could not be run."
)


def policy_table(suite: SuiteResult) -> Table:
    rows: list[list[Cell | str]] = []
    for result in suite.results:
        remarks = [
            *[result.detail] * (result.status != "failed" or not result.measures),
            *result.notes,
        ]
        head: list[Cell | str] = [
            Cell(text=title_of(result), detail=" ".join(remarks).strip()),
            STATUSES[result.status],
        ]
        for measure in result.measures:
            value = Cell(text=figure(measure), detail="" if measure.is_met else "missed")
            rows.append([*head, measure.name, value, f"{measure.bound} {spell(measure.limit)}"])
            head = ["", ""]
        rows += [] if result.measures else [[*head, "", "", ""]]
    return blocks.table(
        f"{suite.name}: {tally(suite)}",
        ["Test", "Result", "Measure", "Value", "Limit"],
        rows,
        wide=(0, 2),
        note=MEANING,
    )


def policy_section(audit: Audit) -> Section | None:
    if audit.suite is None:
        return None
    return Section(key="suite", title="Policy tests", blocks=(policy_table(audit.suite),))
