"""The `evenhand` command. Commands import the engine when they run, so that help is quick."""

import io
import os
import re
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from evenhand import terminal
from evenhand.bundle import ROOT
from evenhand.errors import InputError
from evenhand.supervisor import supervised

CHECK_FAILED, BAD_INPUT = 1, 2
LOOPBACK = ("127.0.0.1", "localhost", "::1")

SettingsFile = Annotated[
    Path | None,
    typer.Option(help="A definition, for its read, inputs, classes, python, hosted and features."),
]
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


@commands.command()
def verify(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="MODEL SPECS.json", help="A model file or a Silas directory, and the rules."
        ),
    ],
    forest: Annotated[
        bool, typer.Option("-f", help="MODEL is a whole model (the default).")
    ] = False,
    tree: Annotated[bool, typer.Option("-t", help="MODEL is the file of one tree.")] = False,
    data: Annotated[
        Path | None, typer.Option(help="Evaluation data, which sets the domain.")
    ] = None,
    timeout: Annotated[float, typer.Option(min=0, max=10**6, help="Seconds for each rule.")] = 60,
    json: Annotated[Path | None, typer.Option(help="Write the verdicts to this file.")] = None,
    favourable: Annotated[
        list[str] | None, typer.Option(help="The good class, for a cut-off.")
    ] = None,
    decline_above: Annotated[str | None, typer.Option(help="A cut-off on the bad outcome.")] = None,
    approve_from: Annotated[str | None, typer.Option(help="A cut-off on the good outcome.")] = None,
    settings: SettingsFile = None,
) -> None:
    """Prove that a model keeps each rule, or show an input that breaks it."""
    from evenhand.definition import with_settings
    from evenhand.execution import Executor
    from evenhand.files import read_file, write_files
    from evenhand.verification import verifier
    from evenhand.verification.claims import bind_claims
    from evenhand.verification.spec_files import read_specs
    from evenhand.verification.standalone import standalone_setting

    # Silas's manual writes `-t tree PATH`.
    files = files[1:] if tree and len(files) == 3 and files[0] == Path("tree") else files
    if len(files) != 2 or (tree and (forest or files[0].is_dir())):
        raise InputError(
            "Give a model and then a file of rules. With -t, the model is one tree's file."
        )
    keys = {
        "model": files[0],
        "data": data,
        "favourable": favourable,
        "decline_above": decline_above,
        "approve_from": approve_from,
    }
    definition = with_settings(keys, settings)
    specs = read_specs(read_file(files[1]), files[1].name)
    with terminal.progress_bar() as progress:
        claims = bind_claims(specs, standalone_setting(definition, specs))
        result = verifier.verify(claims, Executor(progress=progress), timeout)
    terminal.print_verdicts(result)
    if json is not None:
        write_files(json.parent, {json.name: result.as_list().encode()})
    raise typer.Exit(0 if result.is_proved else CHECK_FAILED)


@commands.command()
def validate(
    suite: Annotated[Path, typer.Option(help="The policy tests, a YAML file.")],
    model: Annotated[
        str, typer.Option(help="The model's file, trusted like a script, or address.")
    ],
    data: Annotated[Path, typer.Option(help="The evaluation data.")],
    target: Annotated[str, typer.Option(help="The column of what really happened.")] = "target",
    train_data: Annotated[Path | None, typer.Option(help="For the drift tests.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write JUnit XML to this file.")] = None,
    settings: SettingsFile = None,
) -> None:
    """Run a suite of policy tests, as modeltest does."""
    from evenhand.definition import with_settings
    from evenhand.execution import Executor
    from evenhand.files import read_file, write_files
    from evenhand.inputs import load_inputs
    from evenhand.policy import standalone_context
    from evenhand.suites.junit import junit_xml
    from evenhand.suites.suite_files import read_suite

    tests = read_suite(read_file(suite), suite.name)
    definition = with_settings(
        {"suite": suite, "model": model, "data": data, "label": target, "train_data": train_data},
        settings,
    )
    with terminal.progress_bar() as progress:
        inputs = load_inputs(definition, Path())
        result = tests.run(standalone_context(definition, inputs, Executor(progress=progress)))
    terminal.print_suite(result, inputs.table.notes)
    if output is not None:
        write_files(output.parent, {output.name: junit_xml(result)})
    raise typer.Exit(0 if result.passed else CHECK_FAILED)


@commands.command()
def report(
    saved: Annotated[Path, typer.Argument(help="A saved audit, such as audit.json.")],
    out: Annotated[Path, typer.Option(help="The folder for audit.json, report.pdf and the CSVs.")],
    rows: Annotated[bool, typer.Option(help="Keep the values of single rows.")] = True,
) -> None:
    """Write the outputs of a saved audit again. It needs no model and no data."""
    from evenhand.files import read_file
    from evenhand.report.document import open_saved
    from evenhand.report.exports import write_outputs

    result = open_saved(read_file(saved))
    write_outputs(result if rows else result.without_rows(), out)
    terminal.output.print(f"The report is {out / 'report.pdf'}", soft_wrap=True)


@commands.command()
def samples(folder: Annotated[Path, typer.Argument(help="Where to write the samples.")]) -> None:
    """Write each sample, ready to run, as FOLDER/NAME/audit.yaml."""
    from evenhand.samples import list_samples, write_sample

    for sample in list_samples():
        terminal.output.print(str(write_sample(sample.name, folder / sample.name)), soft_wrap=True)


def run() -> None:
    with _messages():
        commands(prog_name="evenhand")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show a name is no reason to fail.
        sys.stdout.reconfigure(errors="replace")
    with _messages():
        if sys.argv[1:2] in (["audit"], ["verify"], ["validate"]):
            supervised(run)
        else:
            run()


@contextmanager
def _messages() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        terminal.errors.print(f"Error: {error}")
        if sys.argv[1:2] in (["verify"], ["validate"]) and re.search(
            "'(read|inputs|classes)|python:", str(error)
        ):
            terminal.errors.print("Such keys go in a YAML file that --settings names.")
        sys.exit(BAD_INPUT)
