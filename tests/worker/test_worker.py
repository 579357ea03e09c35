import os
from pathlib import Path

import joblib
import pytest

from evenhand import InputError
from evenhand.worker.guesses import guess_favourable
from pages.parts import permissions
from pages.parts.workspace import Workspace
from tests.worker.unruly import Unruly


def finish(workspace):
    """Wait for the job in progress, and for any that follows from it."""
    while workspace.job is not None:
        assert workspace.job.ended.wait(240)
        workspace.poll_worker()


def load(workspace, model, files):
    """Upload a model, trust it, and give the settings that cannot be guessed."""
    joblib.dump(model, files / "upload")
    workspace.add_file("model", "model.joblib", (files / "upload").read_bytes())
    workspace.is_model_trusted = True
    workspace.read_files()
    finish(workspace)
    workspace.draft |= {"favourable": ["good"], "counterfactuals": {"rows": 30}}


@pytest.fixture
def workspace(files, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    workspace = Workspace()
    workspace.add_file("data", "../applicants.csv", (files / "applicants.csv").read_bytes())
    yield workspace
    workspace.close()
    assert not workspace.folder.exists()


@pytest.mark.slow
def test_a_change_of_reference_computes_nothing_long_again(workspace, model, files):
    load(workspace, model, files)
    assert workspace.draft["label"] == "outcome"
    assert [group["column"] for group in workspace.draft["groups"]] == ["sex", "age"]

    def cached_after_run():
        workspace.run_audit()
        finish(workspace)
        return {path: path.stat().st_mtime_ns for path in (workspace.folder / "cache").iterdir()}

    first = cached_after_run()
    assert workspace.is_audit_current
    workspace.draft["groups"][0]["reference"] = "female"
    assert not workspace.is_audit_current
    assert cached_after_run() == first
    assert workspace.audit.groupings[0].reference == "female"

    data = workspace.files / workspace.draft["data"]
    data.write_text(data.read_text().replace(",own,", ",rent,", 1))
    assert len(cached_after_run()) > len(first)


@pytest.mark.slow
def test_a_model_that_crashes_hangs_or_prints_costs_only_its_own_process(workspace, files):
    load(workspace, Unruly("crashes"), files)
    workspace.run_audit()
    finish(workspace)
    assert "ended without warning" in workspace.error

    joblib.dump(Unruly("hangs", files / "hanging"), files / "upload")
    workspace.add_file("model", "model.joblib", (files / "upload").read_bytes())
    workspace.is_model_trusted = True
    workspace.run_audit()
    while not (files / "hanging").exists():
        assert not workspace.job.ended.wait(0.05)
    workspace.cancel()
    assert workspace.job is None
    assert workspace.error is None
    assert workspace.draft["favourable"] == ["good"]

    load(workspace, Unruly("prints"), files)
    workspace.run_audit()
    finish(workspace)
    assert workspace.is_audit_complete
    assert workspace.audit.search.rows == 30


def test_a_model_is_not_loaded_before_it_is_trusted(workspace, files):
    workspace.add_file("model", "model.joblib", (files / "model.joblib").read_bytes())
    assert workspace.job is None
    assert workspace.preview is None


@pytest.mark.parametrize(
    ("values", "column", "guess"),
    [
        (["bad", "good"], "outcome", ["good"]),
        (["0", "1"], "default.payment.next.month", ["0"]),
        (["no", "yes"], "approved", ["yes"]),
        (["0", "1"], "charged_off", []),
        (["0", "1"], "no_default", []),
        (["<=50K", ">50K"], "income", [">50K"]),
        (["1", "2"], "class", []),
    ],
)
def test_the_favourable_outcome_is_guessed_only_from_a_hint(values, column, guess):
    assert guess_favourable(values, column) == guess


@pytest.mark.slow
def test_a_hung_model_ends_its_audit_by_itself(workspace, files, monkeypatch):
    workspace.worker.stop()
    monkeypatch.setenv("EVENHAND_MODEL_SECONDS", "1")
    load(workspace, Unruly("hangs"), files)
    workspace.run_audit()
    finish(workspace)
    assert "no answer within 1 seconds" in workspace.error
    assert (workspace.files / workspace.draft["data"]).exists()


@pytest.mark.slow
def test_no_setting_reaches_a_file_on_the_server(workspace, files):
    outside = files / "applicants.csv"
    settings = f"""
        title: Mine
        data: {outside}
        model: {files / "model.joblib"}
        python: python
        counterfactuals: {{explain: {outside}}}
    """
    workspace.take_settings(settings.encode(), "audit.yaml")
    finish(workspace)
    assert workspace.draft["title"] == "Mine"
    assert str(files) not in str(workspace.draft)
    assert "model" not in workspace.draft
    assert "python" not in workspace.draft
    with pytest.raises(InputError, match="not one of the files that you uploaded"):
        workspace.audit_with(decision="outcome", favourable=["good"], specs=str(outside))


@pytest.mark.parametrize(
    ("keys", "ability"),
    [
        ({"model": "m.pkl"}, "pickle"),
        ({"model": "m"}, "pickle"),
        ({"model": "HTTP://models.invalid/m.onnx"}, "hosted"),
        ({"model": "m.onnx", "python": "python"}, "python"),
    ],
)
def test_off_loopback_each_risk_needs_the_operators_consent(monkeypatch, keys, ability):
    monkeypatch.setattr(permissions, "is_local", lambda: False)
    assert permissions.refusal_for({"model": "m.skops"}) is None
    monkeypatch.setenv("EVENHAND_ALLOW", ",".join({"pickle", "hosted", "python"} - {ability}))
    assert f"add '{ability}'" in permissions.refusal_for(keys)
    monkeypatch.setenv("EVENHAND_ALLOW", ability)
    assert permissions.refusal_for(keys) is None
    with_header = keys | {"hosted": {"headers": {"X": "HOME"}}}
    assert "only from a variable" in permissions.refusal_for(with_header)
