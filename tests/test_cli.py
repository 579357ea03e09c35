import json

import joblib
import pytest

from tests.helpers import fitted, pdf_pages


@pytest.mark.slow
def test_audit_writes_its_files_and_exits_0_in_spite_of_a_flag(run, files):
    status, text = run("audit", files / "audit.yaml", "--out", files / "out", "--jobs", 1)
    assert status == 0
    assert "Flagged" in text
    result = json.loads((files / "out" / "audit.json").read_text(), parse_constant=pytest.fail)
    assert result["format"] == 2
    assert {"groups", "proxy", "counterfactuals", "search"} <= result["seconds"].keys()
    assert result["groups"][0]["metrics"]["burden"].keys() == {"value", "low", "high", "method"}
    assert len(result["counterfactuals"]) == 300
    pages = pdf_pages((files / "out" / "report.pdf").read_bytes())
    printed = "".join(pages).replace(" ", "")
    for file in result["scope"]["files"]:
        assert file["sha256"] in printed
    assert (files / "out" / "groups.csv").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.joblib", b"not a pickle", "not a saved model"),
        ("model.joblib", b"cno_such_module\nThing\n.", "needs the Python module 'no_such_module'"),
        ("applicants.csv", b"a,b\n1,2\n", "no column 'outcome'"),
        ("applicants.csv", None, "There is no file"),
        ("audit.yaml", b"", "Expected keys"),
        ("out", b"a file, not a folder", "Cannot write"),
    ],
)
def test_bad_input_exits_2_with_a_message(run, files, name, content, message):
    if content is None:
        (files / name).unlink()
    else:
        (files / name).write_bytes(content)
    status, text = run("audit", files / "audit.yaml", "--out", files / "out")
    assert status == 2
    assert message in text


@pytest.mark.slow
def test_validate_and_verify_give_the_audits_cautions_about_inputs(run, files, frame, monkeypatch):
    monkeypatch.chdir(files)
    joblib.dump(fitted(frame, unknown="ignore"), "model.joblib")
    frame.replace({"housing": {"free": "boat"}}).to_csv("applicants.csv", index=False)
    (files / "suite.yaml").write_text("[{type: no_null}]")
    rule = {"name": "income helps", "feature": "income", "never": "lowers_score", "outcome": "good"}
    (files / "rules.json").write_text(json.dumps([rule]))
    commands = [
        "validate --settings audit.yaml --suite suite.yaml",
        "validate --model model.joblib --data applicants.csv --target outcome --suite suite.yaml",
        "verify model.joblib rules.json --data applicants.csv",
    ]
    for command in commands:
        _, text = run(*command.split())
        assert "The model did not meet some values of housing in training" in text
