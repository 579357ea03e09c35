"""The `evenhand` command. Commands import the engine when they run, so that help is quick."""

import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from evenhand import terminal
from evenhand.bundle import ROOT
from evenhand.errors import InputError

BAD_INPUT = 2
LOOPBACK = ("127.0.0.1", "localhost", "::1")

commands = typer.Typer(
    help="Measure and disclose how a tabular model treats people.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@commands.command()
def app(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK[0],
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
) -> None:
    """Start the dashboard."""
    options = ["--server.address", host, "--server.port", str(port)]
    if host not in LOOPBACK and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        options += ["--server.allowedHosts", "*"]
    sys.argv = ["streamlit", "run", str(ROOT / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")


@commands.command()
def audit(
    definition: Annotated[Path, typer.Argument(help="The audit definition, a YAML file.")],
    out: Annotated[Path, typer.Option(help="The folder for audit.json, report.pdf and the CSVs.")],
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; all cores if unset.")] = None,
) -> None:
    """Run the audit that a definition describes. Its model file is trusted, like a script."""
    from evenhand.definition import read_definition
    from evenhand.execution import Executor
    from evenhand.files import write_files
    from evenhand.inputs import load_inputs
    from evenhand.report.exports import write_outputs
    from evenhand.runner import run_audit

    settings = read_definition(definition)
    with terminal.progress_bar() as progress:
        inputs = load_inputs(settings, definition.parent)
        # Better to learn now than after the search that the folder cannot be written.
        write_files(out, {})
        result = run_audit(settings, inputs, Executor(jobs, progress=progress))
        progress("Writing the report", 0, 1)
        write_outputs(result, out)
    terminal.print_findings(result)
    terminal.output.print(f"\nThe report is {out / 'report.pdf'}", soft_wrap=True)


@commands.command()
def samples(folder: Annotated[Path, typer.Argument(help="Where to write the samples.")]) -> None:
    """Write each sample, ready to run, as FOLDER/NAME/audit.yaml."""
    from evenhand.samples import list_samples, write_sample

    for sample in list_samples():
        terminal.output.print(str(write_sample(sample.name, folder / sample.name)), soft_wrap=True)


def main() -> None:
    try:
        commands(prog_name="evenhand")
    except InputError as error:
        terminal.errors.print(f"Error: {error}")
        sys.exit(BAD_INPUT)
