import sys

import joblib
import pytest

from evenhand import cli
from evenhand.data.samples import write_sample
from tests.helpers import applicants, audit, fitted


@pytest.fixture
def frame():
    return applicants()


@pytest.fixture
def model(frame):
    return fitted(frame)


@pytest.fixture
def files(tmp_path, frame, model):
    """A folder with a model, its data and a definition."""
    frame.to_csv(tmp_path / "applicants.csv", index=False)
    joblib.dump(model, tmp_path / "model.joblib")
    (tmp_path / "audit.yaml").write_text(
        "data: applicants.csv\nmodel: model.joblib\nlabel: outcome\nfavourable: good\n"
        "groups:\n  - column: sex\n"
    )
    return tmp_path


@pytest.fixture(scope="session")
def full_audit():
    frame = applicants()
    groups = ["sex", {"column": "age", "bands": [22, 50]}, {"cross": ["sex", "age"]}]
    return audit(fitted(frame), frame, groups=groups, title="Loans", notes="A note on scope.")


@pytest.fixture(scope="session")
def german(tmp_path_factory):
    return write_sample("german_credit", tmp_path_factory.mktemp("german"))


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evenhand", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.run()
        captured = capsys.readouterr()
        return stop.value.code, captured.out + captured.err

    return run
