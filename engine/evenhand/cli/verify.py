"""`evenhand verify`."""

from pathlib import Path
from typing import Annotated

import typer

from evenhand.cli import terminal
from evenhand.cli.options import CHECK_FAILED, SettingsFile
from evenhand.errors import InputError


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
    from evenhand.analyses.rules import verifier
    from evenhand.analyses.rules.binding import bind_rules
    from evenhand.analyses.rules.rule_files import read_specs
    from evenhand.analyses.rules.standalone import standalone_proof_context
    from evenhand.cli.result_files import VERDICTS_FILE
    from evenhand.cli.settings import with_settings
    from evenhand.runtime.execution import Executor
    from evenhand.storage.files import read_file

    model, spec_file = _model_and_specs(files, is_tree=tree, is_forest=forest)
    VERDICTS_FILE.require_free(json)
    keys = {
        "model": model,
        "data": data,
        "favourable": favourable,
        "decline_above": decline_above,
        "approve_from": approve_from,
    }
    definition = with_settings(keys, settings)
    specs = read_specs(read_file(spec_file), spec_file.name)
    with terminal.progress_bar() as progress:
        context, remarks = standalone_proof_context(definition, specs)
        result = verifier.verify(bind_rules(specs, context), Executor(progress=progress), timeout)
    for remark in remarks:
        terminal.print_line(remark)
    terminal.print_verdicts(result)
    VERDICTS_FILE.write(json, result.as_list().encode())
    raise typer.Exit(0 if result.is_proved else CHECK_FAILED)


def _model_and_specs(files: list[Path], *, is_tree: bool, is_forest: bool) -> tuple[Path, Path]:
    """The paths of the model and of the rules, from the command's arguments."""
    # Silas's manual writes `-t tree PATH`.
    if is_tree and len(files) == 3 and files[0] == Path("tree"):
        files = files[1:]
    if len(files) != 2 or (is_tree and (is_forest or files[0].is_dir())):
        raise InputError(
            "Give a model and then a file of rules. With -t, the model is one tree's file."
        )
    return files[0], files[1]
