"""The manual's examples, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
import typer
import yaml

from evenhand.analyses.policy.suite_files import TYPES, read_suite
from evenhand.cli.commands import commands
from evenhand.definition import Definition, definition_from
from evenhand.storage.yaml_files import parse_yaml
from tests.helpers import audit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [
        pytest.param(code, id=page.stem)
        for page in pages
        for code in pattern.findall(page.read_text())
    ]


@pytest.mark.slow
@pytest.mark.parametrize("code", examples("python"))
def test_python(code, model, frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"model": model, "frame": frame}
    exec(code, names)
    assert names["result"]


@pytest.mark.parametrize("code", examples("yaml"))
def test_yaml(code):
    content = parse_yaml(code.encode(), "example")
    if "jobs" in content:
        assert "evenhand validate" in yaml.safe_dump(content)
    elif "suite" in content:
        assert read_suite(code.encode(), "example").tests
    else:
        assert definition_from(content).as_keys()


@pytest.mark.parametrize("code", examples("json"))
def test_json(code, model, frame, tmp_path):
    (tmp_path / "specs.json").write_text(code)
    result = audit(model, frame, "groups", specs=tmp_path / "specs.json")
    assert result.verification.results[0].verdict == "proved"


@pytest.mark.slow
def test_the_walk_throughs_commands(run, tmp_path, monkeypatch):
    """A comment states the exit status where it is not 0."""
    monkeypatch.chdir(tmp_path)
    blocks = [example.values[0] for example in examples("sh", [ROOT / "docs" / "walk-through.md"])]
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    assert sum(line.startswith("evenhand") for line in lines) >= 5
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "evenhand":
            status, text = run(*arguments)
            expected = 1 if line.endswith("exits 1") else 0
            assert status == expected, text


def test_every_flag_and_key_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    flags = [
        flag
        for command in typer.main.get_command(commands).commands.values()
        for option in command.params
        for flag in option.opts + option.secondary_opts
        if flag.startswith("-")
    ]
    keys = [f"`{name}`" for name in [*Definition.model_fields, *TYPES]]
    assert [name for name in flags + keys if name not in text and name != "--rows"] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [heading.lower().replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                assert anchor in anchors_of(path), (page.name, anchor)
