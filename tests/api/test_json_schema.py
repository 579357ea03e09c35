"""The JSON Schema of a definition agrees with Evenhand on what may be written."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator

from evenhand import InputError
from evenhand.definition import Definition, definition_from
from evenhand.settings.json_schema import json_schema_of
from evenhand.storage.yaml_files import parse_yaml
from tests.test_docs import ROOT, examples

SCHEMA = json_schema_of(Definition)
SAMPLES = sorted(ROOT.glob("sample_models/*/audit.yaml"))


def marked_in_editor(text):
    """List the schema's complaints. An editor reads numbers and booleans as such."""
    errors = Draft7Validator(SCHEMA).iter_errors(yaml.safe_load(text))
    return [error.message for error in errors]


def read_by_evenhand(text):
    return definition_from(parse_yaml(text.encode(), "audit.yaml"))


def is_definition(text):
    """Whether an example in the manual is a definition, and not a suite or a CI workflow."""
    return not yaml.safe_load(text).keys() & {"suite", "jobs"}


def test_the_command_prints_a_valid_schema(run):
    status, text = run("schema")
    assert status == 0
    assert json.loads(text) == SCHEMA
    Draft7Validator.check_schema(SCHEMA)


def test_every_key_has_a_description():
    assert list(SCHEMA["properties"]) == list(Definition.model_fields)
    parts = {"Definition": SCHEMA} | SCHEMA["$defs"]
    undescribed = [
        f"{class_name}.{name}"
        for class_name, settings in parts.items()
        for name, key in settings.get("properties", {}).items()
        if not key.get("description")
    ]
    assert undescribed == []


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.parent.name)
def test_a_samples_definition_is_accepted(path):
    assert marked_in_editor(path.read_text()) == []


@pytest.mark.parametrize(
    "text", [example for example in examples("yaml") if is_definition(*example.values)]
)
def test_an_example_in_the_manual_is_accepted(text):
    assert marked_in_editor(text) == []


def test_what_evenhand_writes_is_accepted(full_audit):
    assert marked_in_editor(definition_from(full_audit.definition).to_yaml()) == []
    assert marked_in_editor(yaml.safe_dump(full_audit.settings)) == []


@pytest.mark.parametrize(
    "text",
    [
        *(f"{key}:" for key in Definition.model_fields),
        "groups: sex",
        "groups: [sex, 2020]",
        "groups: {column: age, bands: 40, reference: }",
        "groups: [sex, age, {cross: [sex, age], reference: 1}]",
        "groups: {}",
        "excluded: telephone",
        "sections: groups",
        "sections: []",
        "label: 2020",
        "label: no",
        "favourable: [yes, 1, 1.5, good]",
        "decline_above: 1/6",
        "decline_above: 1 / 6",
        "approve_from: -1e-3",
        "screen: 80%",
        "screen: 1",
        "seed: '7'",
        "attach_rows: 'yes'",
        "alternatives: true",
        "alternatives: 'No'",
        "alternatives: {max_loss: 0.02, group: 1}",
        "features: []",
        "features: {2020: {within: 120%, values: 3, min: '1.5'}}",
        "categories: {grade: [1, 2]}",
        "counterfactuals: {rows: declined, count: }",
        "drivers: {rows: 500}",
        "read: {missing: -999, encoding: 1252, separator: ';'}",
    ],
)
def test_both_accept(text):
    read_by_evenhand(text)
    assert marked_in_editor(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "favorable: good",
        "groups: [{column: age, band: [25]}]",
        "groups: {colum: sex}",
        "groups: [{column: age, bands: [young, old]}]",
        "groups: [[sex, age]]",
        "features: {age: {chnge: up}}",
        "features: {age: {change: upwards}}",
        "features: {age: {within: 20}}",
        "features: {age: }",
        "features: [age]",
        "sections: [group]",
        "label: [a, b]",
        "decline_above: half",
        "screen: 80",
        "seed: soon",
        "seed: -1",
        "out_of_fold: true",
        "out_of_fold: 2.5",
        "attach_rows: maybe",
        "alternatives: please",
        "alternatives: {candidate: 5}",
        "counterfactuals: true",
        "counterfactuals: {rows: 0}",
        "counterfactuals: {rows: some}",
        "drivers: {rows: declined}",
        "read: {separator: ';;'}",
        "costs: 5",
    ],
)
def test_both_refuse(text):
    with pytest.raises(InputError):
        read_by_evenhand(text)
    assert marked_in_editor(text) != []
