"""`evenhand audit`."""

from pathlib import Path
from typing import Annotated

import typer

from evenhand import terminal
from evenhand.cli.options import CHECK_FAILED


def audit(
    definition: Annotated[Path, typer.Argument(help="The audit definition, a YAML file.")],
    out: Annotated[Path, typer.Option(help="The folder for audit.json, report.pdf and the CSVs.")],
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; all cores if unset.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler.")] = None,
) -> None:
    """Run the audit that a definition describes. Its model file is trusted, like a script."""
    from evenhand.cluster import connected
    from evenhand.definition import read_definition
    from evenhand.execution import Executor
    from evenhand.files import kept_until_done
    from evenhand.inputs import load_inputs
    from evenhand.remedies.alternatives import write_candidate
    from evenhand.report.exports import write_outputs
    from evenhand.runner import run_audit

    settings = read_definition(definition)
    with (
        terminal.progress_bar() as progress,
        connected(scheduler) as cluster,
        kept_until_done(out) as cache,
    ):
        inputs = load_inputs(settings, definition.parent)
        result = run_audit(settings, inputs, Executor(jobs, cache, progress, cluster))
        progress("Writing the report", 0, 1)
        write_outputs(result, out)
        write_candidate(result, settings, inputs, out)
    terminal.print_findings(result)
    terminal.output.print(f"\nThe report is {out / 'report.pdf'}", soft_wrap=True)
    raise typer.Exit(0 if result.passes_checks else CHECK_FAILED)
