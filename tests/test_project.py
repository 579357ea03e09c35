"""Promises about the project as a whole."""

import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_requirements_pin_every_declared_dependency():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    assert sorted(re.match(r"[\w-]+", line)[0] for line in declared) == sorted(pinned)


@pytest.mark.slow
def test_the_wheel_holds_one_package_that_writes_the_samples(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"evenhand"}
    needed = [
        "bundled/.streamlit/config.toml",
        "bundled/pages/router.py",
        "py.typed",
    ]
    package = ROOT / "engine" / "evenhand"
    templates = [path.relative_to(package) for path in package.glob("report/**/template*/*")]
    assert {".typ", ".html", ".css", ".js"} <= {path.suffix for path in templates}
    needed += [path.as_posix() for path in templates]
    assert all(f"evenhand/{name}" in names for name in needed)

    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    program = (
        "import evenhand.cli, evenhand.storage.bundle as b; print(b.ROOT); evenhand.cli.main()"
    )
    command = [sys.executable, "-c", program, "samples", "out"]
    done = subprocess.run(
        command, cwd=tmp_path, env=env, check=True, capture_output=True, text=True
    )
    assert str(tmp_path.resolve() / "site") in done.stdout
    written = {path.parent.name for path in tmp_path.glob("out/*/audit.yaml")}
    assert {"german_credit", "adult"} <= written
