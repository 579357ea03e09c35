"""`evenhand validate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from evenhand.cli import terminal
from evenhand.cli.options import CHECK_FAILED
from evenhand.errors import InputError

if TYPE_CHECKING:
    from evenhand.definition import Definition

_USUAL_TARGET = "target"
_FILE_KEYS = ("suite", "model", "data", "train_data", "previous", "previous_model")
_CUT_OFF_KEYS = ("decline_above", "approve_from", "approve_above")


def validate(
    suite: Annotated[Path | None, typer.Option(help="The policy tests, a YAML file.")] = None,
    model: Annotated[
        str | None, typer.Option(help="The model's file, trusted like a script, or address.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="The evaluation data.")] = None,
    target: Annotated[
        str | None,
        typer.Option(help="The column of what really happened.", show_default=_USUAL_TARGET),
    ] = None,
    train_data: Annotated[Path | None, typer.Option(help="For the drift tests.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write JUnit XML to this file.")] = None,
    settings: Annotated[
        Path | None,
        typer.Option(help="An audit's definition, for all that the other options leave unsaid."),
    ] = None,
    favourable: Annotated[list[str] | None, typer.Option(help="The good class.")] = None,
    decline_above: Annotated[str | None, typer.Option(help="A cut-off on the bad outcome.")] = None,
    approve_from: Annotated[str | None, typer.Option(help="A cut-off on the good outcome.")] = None,
    previous: Annotated[
        Path | None, typer.Option(help="The last audit's audit.json, for no_group_worse.")
    ] = None,
    previous_model: Annotated[
        str | None, typer.Option(help="That audit's model, to pair the same rows.")
    ] = None,
) -> None:
    """Run a suite of policy tests, as modeltest does, or as an audit does with --settings."""
    options = {
        "suite": suite,
        "model": model,
        "data": data,
        "label": target,
        "train_data": train_data,
        "favourable": favourable or None,
        "decline_above": decline_above,
        "approve_from": approve_from,
        "previous": previous,
        "previous_model": previous_model,
    }
    _run_suite(options, settings, output)


def _run_suite(options: dict[str, Any], settings: Path | None, output: Path | None) -> NoReturn:
    """Run the suite, print and write its results, and exit with its status."""
    from evenhand.analyses.policy.junit import junit_xml
    from evenhand.analyses.policy.standalone import remarks_on, standalone_context
    from evenhand.analyses.policy.suite_files import read_suite
    from evenhand.cli.result_files import JUNIT_FILE
    from evenhand.runtime.execution import Executor
    from evenhand.storage.files import read_file
    from evenhand.subject.inputs import load_inputs

    JUNIT_FILE.require_free(output)
    definition = _definition(options, settings)
    folder = Path() if settings is None else settings.parent
    suite_file = folder / str(definition.suite)
    suite = read_suite(read_file(suite_file), suite_file.name)
    if options["train_data"] is None and not suite.needs_training_data:
        definition = definition.model_copy(update={"train_data": None})
    with terminal.progress_bar() as progress:
        inputs = load_inputs(definition, folder)
        context = standalone_context(definition, inputs, Executor(progress=progress))
        remarks = remarks_on(context)
        result = suite.run(context)
    terminal.print_suite(result, remarks)
    JUNIT_FILE.write(output, junit_xml(result))
    raise typer.Exit(0 if result.passed else CHECK_FAILED)


def _definition(options: dict[str, Any], settings: Path | None) -> "Definition":
    """The settings' definition, with the options that were given in place of its own keys."""
    from evenhand.definition import definition_from
    from evenhand.settings.model_options import is_address
    from evenhand.storage.files import read_file
    from evenhand.storage.yaml_files import parse_yaml

    given = {key: value for key, value in options.items() if value is not None}
    keys = {}
    if settings is not None:
        content = parse_yaml(read_file(settings), settings.name)
        keys = definition_from(content, settings.name).as_keys()
        # A definition's files are found from its own folder, and an option's from this one.
        for key in given.keys() & _FILE_KEYS:
            if not is_address(str(given[key])):
                given[key] = Path(given[key]).absolute()
    if "model" in given and "data" in keys and "model" not in keys:
        keys = _without_record(keys)
    if given.keys() & _CUT_OFF_KEYS:
        keys = {key: value for key, value in keys.items() if key not in _CUT_OFF_KEYS}
    # A definition that names its data is a whole audit's, which may have no label.
    if "data" not in keys:
        keys.setdefault("label", _USUAL_TARGET)
    definition = definition_from(keys | given, "Options")
    _require_files(definition)
    return definition


def _require_files(definition: "Definition") -> None:
    needed = {
        "suite": definition.suite,
        "model": definition.model or definition.decision or definition.score,
        "data": definition.data,
    }
    for key, value in needed.items():
        if not value:
            raise InputError(f"Give --{key}, or --settings with a definition that has '{key}'.")


def _without_record(keys: dict[str, Any]) -> dict[str, Any]:
    """Drop the keys about recorded decisions, so that those cannot pass for a given model."""
    dropped = {"decision", "score", "favourable_label"}
    if "score" in keys:
        dropped.update(_CUT_OFF_KEYS)
    kept = {key: value for key, value in keys.items() if key not in dropped}
    if "favourable_label" in keys:
        kept["favourable"] = keys["favourable_label"]
    return kept
