"""Progress and results on a terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from evenhand.execution import Progress
    from evenhand.result import Audit
    from evenhand.suites.results import SuiteResult
    from evenhand.verification.results import Verification

# Markup is off, so that brackets in users' text stay as they are.
output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)
_STYLES = {"flag": "bold red", "caution": "bold yellow", "note": "blue"}
_STATUSES = {
    "passed": ("PASS", "green"),
    "failed": ("FAIL", "bold red"),
    "not_evaluable": ("NOT EVALUABLE", "bold yellow"),
    "error": ("ERROR", "bold red"),
}
_VERDICTS = {"proved": "green", "violated": "bold red", "unknown": "bold yellow"}


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns,
        console=errors,
        transient=True,
        speed_estimate_period=600,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task("Reading the files", total=None)

        last_line: list[Any] = ["", 0.0]

        def report(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage, total=total, completed=done)
            bar.update(task, completed=done, total=total)
            # A log gets a line for each stage, and now and then the time left.
            if not errors.is_terminal and (
                stage != last_line[0] or time.monotonic() > last_line[1] + 10
            ):
                left = bar.tasks[0].time_remaining
                steps = f" ({done} of {total}{f', about {left:.0f} s left' if left else ''})" * (
                    done > 0
                )
                errors.print(f"{stage}{steps}...")
                last_line[:] = stage, time.monotonic()

        yield report


def print_findings(audit: "Audit") -> None:
    from evenhand.report.overview import LEVELS

    lines = Table.grid(padding=(0, 2))
    for finding in audit.findings:
        lines.add_row(Text(LEVELS[finding.level], _STYLES[finding.level]), Text(finding.headline))
    for gap in audit.not_assessed:
        lines.add_row(Text("Not assessed", "dim"), Text(gap.text))
    output.print(Text(audit.title, "bold"), lines, sep="\n")


def print_verdicts(verification: "Verification") -> None:
    from evenhand.findings.rules import evidence
    from evenhand.report.rules import origin_in_words
    from evenhand.wording import cell

    for result in verification.results:
        output.print(
            Text.assemble((result.name, "bold"), ": ", (result.verdict, _VERDICTS[result.verdict])),
            soft_wrap=True,
        )
        lines = [result.rule, evidence(result)]
        if result.counterexample:
            lines += [
                ", ".join(
                    f"{name} = {cell(value)}" for name, value in result.counterexample.items()
                ),
                origin_in_words(result),
            ]
        output.print(*(f"  {line}" for line in lines), sep="\n", soft_wrap=True)
    output.print(f"\n{verification.domain}", soft_wrap=True)
    for name, values in verification.ranges.items():
        output.print(f"  {name}: {values}", style="dim", soft_wrap=True)


def print_suite(suite: "SuiteResult", remarks: Sequence[str]) -> None:
    from evenhand.suites.words import supporting_lines, tally

    output.print(f"Suite: {suite.name}", *remarks, "", sep="\n", soft_wrap=True)
    for result in suite.results:
        output.print(
            Text.assemble(_STATUSES[result.status], f" {result.name} {result.detail}"),
            soft_wrap=True,
        )
        for line in supporting_lines(result):
            output.print(f"  {line}", style="dim", soft_wrap=True)
    output.print(f"\n{tally(suite)}")
