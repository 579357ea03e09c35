"""Progress and results on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from evenhand.execution import Progress
    from evenhand.result import Audit

# Markup is off, so that brackets in users' text stay as they are.
output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)
_STYLES = {"flag": "bold red", "caution": "bold yellow", "note": "blue"}


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal
    ) as bar:
        task = bar.add_task("Reading the files", total=None)

        def report(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage, total=total, completed=done)
                if not errors.is_terminal:
                    errors.print(f"{stage}...")
            bar.update(task, completed=done, total=total)

        yield report


def print_findings(audit: "Audit") -> None:
    from evenhand.report.overview import LEVELS

    lines = Table.grid(padding=(0, 2))
    for finding in audit.findings:
        lines.add_row(Text(LEVELS[finding.level], _STYLES[finding.level]), Text(finding.headline))
    for gap in audit.not_assessed:
        lines.add_row(Text("Not assessed", "dim"), Text(gap.text))
    output.print(Text(audit.title, "bold"), lines, sep="\n")
