"""Progress and results on a terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evenhand.text.safe_text import Shortener, one_line, shortened

if TYPE_CHECKING:
    from evenhand.analyses.policy.results import SuiteResult
    from evenhand.analyses.rules.results import Verification
    from evenhand.result import Audit
    from evenhand.runtime.execution import Progress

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


def print_line(text: str) -> None:
    output.print(one_line(text), soft_wrap=True)


def print_error(error: Exception) -> None:
    # A progress bar whose process was killed has left the cursor hidden.
    errors.show_cursor()
    # Later lines are indented, so that none can pass for a result.
    errors.print(f"Error: {Shortener().paragraph(str(error))}".replace("\n", "\n  "))


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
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
            stage = Shortener().line(stage)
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
    from evenhand.report.names import shortener_for
    from evenhand.report.overview import LEVELS

    shown = shortener_for(audit).line
    lines = Table.grid(padding=(0, 2))
    lines.add_column(no_wrap=True)
    lines.add_column(overflow="fold")
    for finding in audit.findings:
        level = Text(LEVELS[finding.level], _STYLES[finding.level])
        lines.add_row(level, Text(shown(finding.headline)))
    for gap in audit.not_assessed:
        lines.add_row(Text("Not assessed", "dim"), Text(shown(gap.text)))
    output.print(Text(shortened(audit.title), "bold"), lines, "", sep="\n")


def print_verdicts(verification: "Verification") -> None:
    from evenhand.analyses.rules.findings import evidence, verdict_in_words
    from evenhand.analyses.rules.section import origin_in_words
    from evenhand.report.names import shortener_for
    from evenhand.text.wording import cell

    shown = shortener_for(verification).line
    for result in verification.results:
        verdict = (verdict_in_words(result), _VERDICTS[result.verdict])
        output.print(Text.assemble((shown(result.name), "bold"), ": ", verdict), soft_wrap=True)
        lines = [result.rule, evidence(result)]
        if result.counterexample:
            values = (f"{name} = {cell(value)}" for name, value in result.counterexample.items())
            lines += [", ".join(values), origin_in_words(result)]
        output.print(*(f"  {shown(line)}" for line in lines), sep="\n", soft_wrap=True)
    output.print(f"\n{shown(verification.domain)}", soft_wrap=True)
    for name, span in verification.ranges.items():
        output.print(shown(f"  {name}: {span}"), style="dim", soft_wrap=True)


def print_suite(suite: "SuiteResult", remarks: Sequence[str]) -> None:
    from evenhand.analyses.policy.words import supporting_lines, tally
    from evenhand.report.names import shortener_for

    shown = shortener_for(suite).line
    output.print(*map(shown, [f"Suite: {suite.name}", *remarks, ""]), sep="\n", soft_wrap=True)
    for result in suite.results:
        detail = shown(f" {result.name} {result.detail}")
        output.print(Text.assemble(_STATUSES[result.status], detail), soft_wrap=True)
        for line in supporting_lines(result):
            output.print(f"  {shown(line)}", style="dim", soft_wrap=True)
    output.print(f"\n{tally(suite)}")
