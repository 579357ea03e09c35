"""The table of the policy tests."""

from evenhand.analyses.policy.results import PolicyResult, SuiteResult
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
    rows = [row for result in suite.results for row in _result_rows(result)]
    return blocks.table(
        f"{suite.name}: {tally(suite)}",
        ["Test", "Result", "Measure", "Value", "Limit"],
        rows,
        wide=(0, 2),
        note=MEANING,
    )


def _result_rows(result: PolicyResult) -> list[list[Cell | str]]:
    """One row for each measure of a test. Only the first names the test and its status."""
    remarks = list(result.notes)
    # The detail of a failure would only repeat its measures.
    if result.status != "failed" or not result.measures:
        remarks.insert(0, result.detail)
    title = Cell(text=title_of(result), detail=" ".join(remarks).strip())
    head: list[Cell | str] = [title, STATUSES[result.status]]
    if not result.measures:
        return [[*head, "", "", ""]]
    rows = []
    for measure in result.measures:
        value = Cell(text=figure(measure), detail="" if measure.is_met else "missed")
        rows.append([*head, measure.name, value, f"{measure.bound} {spell(measure.limit)}"])
        head = ["", ""]
    return rows


def policy_section(audit: Audit) -> Section | None:
    if audit.suite is None:
        return None
    content: list[Block] = [policy_table(audit.suite)]
    if command := command_for(audit):
        content.append(Paragraph(text=f"{HOW_TO_REPEAT} {command}"))
    return Section(key="suite", title="Policy tests", blocks=tuple(content))
