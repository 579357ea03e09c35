"""`evenhand validate`."""

from pathlib import Path
from typing import Annotated

import typer

from evenhand import terminal
from evenhand.cli.options import CHECK_FAILED, SettingsFile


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
    from evenhand.cli.settings import with_settings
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
