"""Progress and results on a terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evenhand.runtime.pace import StagePace
from evenhand.text.safe_text import Shortener, one_line, shortened

if TYPE_CHECKING:
    from evenhand.analyses.policy.results import SuiteResult
    from evenhand.analyses.rules.results import Verification
    from evenhand.result import Audit
    from evenhand.runtime.execution import Progress

# Markup is off, so that brackets in users' text stay as they are.
output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)
_LEVEL_STYLES = {"flag": "bold red", "caution": "bold yellow", "note": "blue"}
_STATUSES = {
    "passed": ("PASS", "green"),
    "failed": ("FAIL", "bold red"),
    "not_evaluable": ("NOT EVALUABLE", "bold yellow"),
    "error": ("ERROR", "bold red"),
}
_VERDICT_STYLES = {"proved": "green", "violated": "bold red", "unknown": "bold yellow"}
_SECONDS_BETWEEN_LOG_LINES = 10


def print_line(text: str) -> None:
    output.print(one_line(text), soft_wrap=True)


def print_error(error: Exception) -> None:
    # A progress bar whose process was killed has left the cursor hidden.
    errors.show_cursor()
    message = Shortener().paragraph(str(error))
    # Later lines are indented, so that none can pass for a result.
    errors.print("Error: " + message.replace("\n", "\n  "))


class _TimeLeftColumn(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        pace = task.fields["pace"]
        return Text(pace.time_left(task.total or 0, time.monotonic()), "progress.remaining")


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Give a callback that shows progress: as a bar on a terminal, and as lines in a log."""
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        _TimeLeftColumn(),
    )
    with progress.Progress(
        *columns,
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    ) as bar:
        yield _ProgressDisplay(bar).report


class _ProgressDisplay:
    def __init__(self, bar: progress.Progress) -> None:
        self._bar = bar
        self._pace = StagePace()
        bar.add_task("Reading the files", total=None, pace=self._pace)
        self._task = bar.tasks[0]
        self._logged_stage = ""
        self._logged_time = 0.0

    def report(self, stage: str, done: int, total: int) -> None:
        stage = Shortener().line(stage)
        now = time.monotonic()
        if self._pace.starts_anew(stage, done):
            self._bar.reset(self._task.id, description=stage, total=total)
        self._pace = self._pace.after(stage, done, now)
        self._bar.update(self._task.id, completed=done, total=total, pace=self._pace)
        if not errors.is_terminal:
            self._log(stage, done, total)

    def _log(self, stage: str, done: int, total: int) -> None:
        """Print a line for each new stage, and now and then one with the time left."""
        is_due = time.monotonic() > self._logged_time + _SECONDS_BETWEEN_LOG_LINES
        if stage == self._logged_stage and not is_due:
            return
        line = self._pace.in_words(total, time.monotonic()) if done > 0 else stage
        errors.print(f"{line}...")
        self._logged_stage = stage
        self._logged_time = time.monotonic()


def print_findings(audit: "Audit") -> None:
    """Print the matters in full, how the policy tests ended, and what could not be assessed."""
    from evenhand.analyses.policy.words import tally
    from evenhand.analyses.since.words import SinceWords
    from evenhand.report.entries import no_matters
    from evenhand.report.front_page import further_in_words
    from evenhand.report.matters.gathering import matters_of
    from evenhand.report.names import shortener_for
    from evenhand.report.overview import LEVELS

    shown = shortener_for(audit).line
    lines = Table.grid(padding=(0, 2))
    lines.add_column(no_wrap=True)
    lines.add_column(overflow="fold")
    matters = matters_of(audit)
    for matter in matters:
        level = Text(f"{matter.number}. {LEVELS[matter.level]}", _LEVEL_STYLES[matter.level])
        lines.add_row(level, Text(shown(matter.headline), "bold"))
        lines.add_row("", Text(f"{shown(matter.detail)}\n"))
    if remark := further_in_words(audit) if matters else no_matters(audit):
        lines.add_row("", Text(f"{remark}\n"))
    if audit.since is not None:
        lines.add_row(Text("Change", "dim"), Text(shown(SinceWords(audit).in_brief())))
    if audit.suite is not None:
        lines.add_row(Text("Policy tests", "dim"), Text(tally(audit.suite)))
    for omission in audit.not_assessed:
        lines.add_row(Text("Not assessed", "dim"), Text(shown(omission.text)))
    output.print(Text(shortened(audit.title), "bold"), lines, "", sep="\n")


def print_verdicts(verification: "Verification") -> None:
    from evenhand.analyses.rules.findings import evidence, verdict_in_words
    from evenhand.analyses.rules.section import origin_in_words
    from evenhand.report.names import shortener_for
    from evenhand.text.wording import cell

    shown = shortener_for(verification).line
    for result in verification.results:
        title = (shown(result.name), "bold")
        verdict = (verdict_in_words(result), _VERDICT_STYLES[result.verdict])
        output.print(Text.assemble(title, ": ", verdict), soft_wrap=True)
        lines = [result.rule, evidence(result)]
        if result.counterexample:
            values = (f"{name} = {cell(value)}" for name, value in result.counterexample.items())
            lines += [", ".join(values), origin_in_words(result)]
        for line in lines:
            output.print(f"  {shown(line)}", soft_wrap=True)
    output.print(f"\n{shown(verification.domain)}", soft_wrap=True)
    for name, span in verification.ranges.items():
        output.print(shown(f"  {name}: {span}"), style="dim", soft_wrap=True)


def print_suite(suite: "SuiteResult", remarks: Sequence[str]) -> None:
    from evenhand.analyses.policy.words import supporting_lines, tally
    from evenhand.report.names import shortener_for

    shown = shortener_for(suite).line
    for line in [f"Suite: {suite.name}", *remarks, ""]:
        output.print(shown(line), soft_wrap=True)
    for result in suite.results:
        detail = shown(f" {result.name} {result.detail}")
        output.print(Text.assemble(_STATUSES[result.status], detail), soft_wrap=True)
        for line in supporting_lines(result):
            output.print(f"  {shown(line)}", style="dim", soft_wrap=True)
    output.print(f"\n{tally(suite)}")
