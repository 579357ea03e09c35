"""The table of the policy tests."""

from evenhand.analyses.policy.results import SuiteResult
from evenhand.analyses.policy.words import (
    DEFINITION_FILE,
    STATUSES,
    figure,
    tally,
    title_of,
    validate_command,
)
from evenhand.result import Audit, definition_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Paragraph, Section, Table
from evenhand.text.wording import spell

MEANING = (
    "Only Passed is a pass. Not evaluable means that the data cannot answer the test, and "
    "Error that it could not be run."
)
HOW_TO_REPEAT = (
    f"Save the audit's definition as {DEFINITION_FILE} beside the files that it names. It brings "
    "the decision rule, folds and groupings, so this command gives the same results:"
)


def command_for(audit: Audit) -> str | None:
    """The command that repeats the audit's policy tests, if files alone can."""
    definition = definition_of(audit)
    if audit.scope.model is not None and definition.model is None:
        return None
    return validate_command(definition)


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
    content: list[Block] = [policy_table(audit.suite)]
    if command := command_for(audit):
        content.append(Paragraph(text=f"{HOW_TO_REPEAT} {command}"))
    return Section(key="suite", title="Policy tests", blocks=tuple(content))
