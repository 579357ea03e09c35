"""The list of commands. Each imports the engine when it runs, so that help is quick."""

import json
import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from evenhand.cli import LOOPBACK, audit, terminal, validate, verify
from evenhand.storage.bundle import ROOT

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


commands.command()(audit.audit)
commands.command()(verify.verify)
commands.command()(validate.validate)


@commands.command()
def report(
    saved: Annotated[Path, typer.Argument(help="A saved audit, such as audit.json.")],
    out: Annotated[Path, typer.Option(help="The folder for audit.json, the report and the CSVs.")],
    rows: Annotated[bool, typer.Option(help="Keep the values of single rows.")] = True,
) -> None:
    """Write the outputs of a saved audit again. It needs no model and no data."""
    from evenhand.report.document import open_saved
    from evenhand.report.exports import rewrite_outputs
    from evenhand.report.number import UNNUMBERED, number_warning
    from evenhand.storage.files import read_file

    saved_audit = open_saved(read_file(saved))
    left_out = rewrite_outputs(saved_audit, saved, out, keeps_rows=rows)
    if warning := number_warning(saved_audit):
        terminal.print_line(f"Warning: {warning}")
    elif saved_audit.report_number is None:
        terminal.print_line(UNNUMBERED)
    else:
        terminal.print_line(f"The audit matches its report number, {saved_audit.report_number}.")
    for omission in left_out:
        terminal.print_line(f"Warning: {omission}")
    terminal.print_line(f"The report is {out / 'report.pdf'}")


@commands.command()
def schema() -> None:
    """Print the JSON Schema of a definition, with which an editor completes and checks one."""
    from evenhand.definition import Definition
    from evenhand.settings.json_schema import json_schema_of

    print(json.dumps(json_schema_of(Definition), indent=2))


@commands.command()
def samples(folder: Annotated[Path, typer.Argument(help="Where to write the samples.")]) -> None:
    """Write each sample, ready to run, as FOLDER/NAME/audit.yaml."""
    from evenhand.data.samples import DEFINITION, list_samples, sample_files
    from evenhand.report.output_folder import reserved

    contents = {folder / sample.name: sample_files(sample.name) for sample in list_samples()}
    # Look for clashes before writing anything, so that one clash stops every sample.
    for path, files in contents.items():
        if path.exists():
            with reserved(path) as outputs:
                outputs.changes_for(files)
    for path, files in contents.items():
        with reserved(path) as outputs:
            outputs.write(files)
        terminal.print_line(str(path / DEFINITION))
