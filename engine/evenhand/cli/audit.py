"""`evenhand audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli import terminal
from evenhand.cli.options import CHECK_FAILED
from evenhand.runtime.garbage import importing

if TYPE_CHECKING:
    from evenhand.analyses.alternatives.candidate import Candidate
    from evenhand.definition import Definition
    from evenhand.result import Audit
    from evenhand.runtime.side_process import SideProcess
    from evenhand.subject.inputs import Inputs


def audit(
    definition: Annotated[Path, typer.Argument(help="The audit definition, a YAML file.")],
    out: Annotated[Path, typer.Option(help="The folder for audit.json, the report and the CSVs.")],
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; all cores if unset.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler.")] = None,
) -> None:
    """Run the audit that a definition describes. Its model file is trusted, like a script."""
    from evenhand.runtime.side_process import side_process

    with side_process("evenhand.analyses.proxies.probes", jobs) as side:
        _audit(definition, out, jobs, scheduler, side)


def _audit(
    definition: Path, out: Path, jobs: int | None, scheduler: str | None, side: "SideProcess | None"
) -> None:
    with importing():
        from evenhand.analyses.alternatives.results import CANDIDATE_FILE
        from evenhand.definition import read_definition
        from evenhand.report.exports import expected_outputs, output_files
        from evenhand.report.output_folder import reserved
        from evenhand.report.unfinished import kept_until_done
        from evenhand.runner import run_audit
        from evenhand.runtime.cluster import connected
        from evenhand.runtime.execution import Executor
        from evenhand.subject.inputs import load_inputs

    settings = read_definition(definition)
    with reserved(out) as outputs:
        named_files = [definition.parent / name for name in settings.file_names()]
        outputs.protect([definition, *named_files])
        outputs.require_free(expected_outputs(settings))
        with (
            terminal.progress_bar() as progress,
            connected(scheduler) as cluster,
            kept_until_done(out) as cache,
        ):
            inputs = load_inputs(settings, definition.parent)
            result = run_audit(settings, inputs, Executor(jobs, cache, progress, cluster, side))
            progress("Writing the report", 0, 1)
            candidate = _confirmed_candidate(result, settings, inputs)
            content = candidate.content if candidate else None
            left_out = outputs.write(output_files(result) | {CANDIDATE_FILE: content})
    terminal.print_findings(result)
    for key, value in candidate.cut_off.items() if candidate else ():
        terminal.print_line(f"{CANDIDATE_FILE} approves the same share with {key}: {value}")
    for omission in left_out:
        terminal.print_line(f"Warning: {omission}")
    terminal.print_line(f"The report is {out / 'report.pdf'}")
    raise typer.Exit(0 if result.passes_checks else CHECK_FAILED)


def _confirmed_candidate(
    result: "Audit", settings: "Definition", inputs: "Inputs"
) -> "Candidate | None":
    """The alternative model, if the audit confirmed one."""
    from evenhand.analyses.alternatives.candidate import fit_candidate
    from evenhand.analyses.context import AuditContext
    from evenhand.runtime.execution import Executor

    alternatives = result.alternatives
    if alternatives is None or not alternatives.is_confirmed or alternatives.chosen is None:
        return None
    trial = alternatives.trials[alternatives.chosen]
    context = AuditContext(settings, inputs, Executor(jobs=1))
    return fit_candidate(context, trial.variant, alternatives.aim)
