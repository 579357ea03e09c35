"""`evenhand.audit`, and what editors and type checkers see of the package."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import pytest

import evenhand
from evenhand import InputError
from evenhand.api import auditing
from evenhand.definition import Definition
from evenhand.settings.subject import SubjectSettings
from tests.helpers import counted

PARAMETERS = inspect.signature(evenhand.audit).parameters
KEYWORDS = [
    name for name, parameter in PARAMETERS.items() if parameter.kind == parameter.KEYWORD_ONLY
]
KEYS = [name for name in KEYWORDS if name not in ("jobs", "scheduler")]
# A key that a later analysis adds needs no parameter, since it passes through `**further_keys`.
ANALYSIS_KEYS = {
    "sections",
    "counterfactuals",
    "drivers",
    "alternatives",
    "compare",
    "suite",
    "train_data",
    "specs",
}
DECISIONS = counted(a=(30, 100), b=(60, 100))
USUAL = {"decision": "decision", "favourable": "yes", "groups": "group"}


def documented_parameters():
    """Map each name under `Args:` to its description."""
    arguments = inspect.getdoc(evenhand.audit).split("Args:\n")[1].split("\n\n")[0]
    entries = re.split(r"^    \**(\w+): ", arguments, flags=re.MULTILINE)[1:]
    return dict(zip(entries[::2], entries[1::2], strict=True))


def test_every_key_is_a_parameter():
    assert set(KEYS) >= SubjectSettings.model_fields.keys() - {"data", "model"}
    assert set(KEYS) >= ANALYSIS_KEYS


def test_every_parameter_is_a_key():
    assert set(KEYS) <= Definition.model_fields.keys()


def test_the_signature_repeats_no_default():
    assert {PARAMETERS[name].default for name in KEYWORDS} == {None}


def test_the_docstring_describes_every_parameter_in_order():
    assert list(documented_parameters()) == list(PARAMETERS)


def test_the_defaults_in_the_docstring_are_the_definitions():
    stated = {}
    for name, description in documented_parameters().items():
        if default := re.search(r"Default: (.*)\.", description):
            stated[name] = literal_eval(default[1])
    assert "screen" in stated
    assert stated == {name: getattr(Definition(), name) for name in stated}


@pytest.mark.parametrize("key", KEYS)
def test_each_parameter_reaches_the_definition(key):
    with pytest.raises(InputError, match=f"^The definition: {key}[: ]"):
        evenhand.audit(None, DECISIONS, **{key: object()})


def test_a_key_without_a_parameter_reaches_the_definition(monkeypatch):
    class Extended(Definition):
        window: int = 1

    monkeypatch.setattr(auditing, "definition_from", Extended.model_validate)
    monkeypatch.setattr("evenhand.result.definition_from", lambda keys, _: Extended(**keys))
    result = evenhand.audit(None, DECISIONS, **USUAL, window=3)
    assert result.definition["window"] == 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"favorable": "yes"}, "Unknown key 'favorable'. Did you mean 'favourable'"),
        ({"favorable": None}, "Unknown key 'favorable'"),
        ({"data": "a.csv"}, "Pass the data as the second argument"),
        ({"data": None}, "Pass the data as the second argument"),
        ({"jobs": 0}, "jobs must be 1 or more"),
    ],
)
def test_a_wrong_keyword_is_an_input_error(keys, message):
    with pytest.raises(InputError, match=message):
        evenhand.audit(None, DECISIONS, **keys)


def test_the_definition_holds_only_what_differs_from_the_defaults():
    result = evenhand.audit(None, DECISIONS, **USUAL, seed=0, screen=None)
    assert result.definition.keys() == USUAL.keys()


def test_an_audits_definition_runs_it_again():
    first = evenhand.audit(None, DECISIONS, **USUAL, screen="9/10")
    second = evenhand.audit(None, DECISIONS, **first.definition)
    assert second.settings == first.settings
    assert second.groups == first.groups


@pytest.mark.parametrize(
    "name", ["audit", "Audit", "EqualOpportunityTest", "StatisticalParityTest"]
)
def test_the_examples_in_docstrings_run(name):
    docstring = getattr(evenhand, name).__doc__
    examples = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(examples)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_the_public_names_are_offered_for_completion():
    assert dir(evenhand) == evenhand.__all__


USERS_SCRIPT = """\
from pathlib import Path

import pandas as pd

import evenhand

frame = pd.DataFrame()
groups = ["sex", "race"]
result = evenhand.audit(None, frame, favourable=1, groups=groups, inputs=frame.columns)
result = evenhand.audit("m.joblib", Path("d.csv"), groups=["sex", {"column": "age", "bands": [25]}])
table: pd.DataFrame = evenhand.Audit.from_json(result.to_json()).without_rows().tables["groups"]
evenhand.write_outputs(result, "report")
evenhand.audit(None, frame, seed="soon")  # wrong
evenhand.audit(None, frame, "outcome")  # wrong
evenhand.audti(None, frame)  # wrong
result.fndings  # wrong
"""


@pytest.mark.slow
def test_mypy_checks_a_users_script(tmp_path):
    (tmp_path / "script.py").write_text(USERS_SCRIPT)
    # On this path mypy takes the package as an installed one, which it reads only with py.typed.
    environment = os.environ | {"PYTHONPATH": str(Path(evenhand.__file__).parent.parent)}
    command = [sys.executable, "-m", "mypy", "--strict", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    refused = {int(line) for line in re.findall(r"script.py:(\d+): error", done.stdout)}
    lines = enumerate(USERS_SCRIPT.splitlines(), start=1)
    assert refused == {number for number, line in lines if line.endswith("# wrong")}, done.stdout
