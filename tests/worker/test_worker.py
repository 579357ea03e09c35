import os
from pathlib import Path

import joblib
import pytest

from evenhand import InputError
from evenhand.worker.guesses import guess_favourable
from pages.parts import permissions
from pages.work import actions
from pages.work.draft import Draft
from pages.work.visitors import Visitors
from pages.work.workspace import Workspace
from tests.work.driving import answer, finish, run, trust, upload, wait_until
from tests.worker.unruly import Unruly


def load(workspace, model, files):
    """Upload a model, trust it, and give the settings that cannot be guessed."""
    joblib.dump(model, files / "upload.joblib")
    upload(workspace, "model", files / "upload.joblib")
    answers = {"good_outcome": ["good"], "counterfactuals": {"rows": 30}}
    workspace.change("setting up", lambda draft: draft.with_answers(answers))


@pytest.fixture
def workspace(files, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    workspace = Workspace()
    content = (files / "applicants.csv").read_bytes()
    actions.upload(workspace, ("data",), "../applicants.csv", content)
    yield workspace
    workspace.close()
    assert not workspace.folder.exists()


@pytest.mark.slow
def test_a_change_of_reference_computes_nothing_long_again(workspace, model, files):
    load(workspace, model, files)
    assert workspace.keys["label"] == "outcome"
    assert [group["column"] for group in workspace.keys["groups"]] == ["sex", "age"]

    def cached_after_run():
        run(workspace)
        return {path: path.stat().st_mtime_ns for path in (workspace.folder / "cache").iterdir()}

    first = cached_after_run()
    assert workspace.is_current(workspace.shown)
    answer(workspace, "Reference for sex", "female")
    assert not workspace.is_current(workspace.shown)
    assert cached_after_run() == first
    assert workspace.shown.audit.groupings[0].reference == "female"

    data = files / "applicants.csv"
    data.write_text(data.read_text().replace(",own,", ",rent,", 1))
    upload(workspace, "data", data)
    assert len(cached_after_run()) > len(first)


@pytest.mark.slow
def test_a_model_that_crashes_hangs_or_prints_costs_only_its_own_process(workspace, files):
    load(workspace, Unruly("crashes"), files)
    assert "ended without warning" in str(workspace.reading.error)

    joblib.dump(Unruly("hangs", files / "hanging"), files / "hangs.joblib")
    actions.upload(workspace, ("model",), "hangs.joblib", (files / "hangs.joblib").read_bytes())
    trust(workspace)
    job = workspace.reading
    wait_until((files / "hanging").exists)
    workspace.cancel()
    assert job.ended.is_set()
    assert job.error is None

    load(workspace, Unruly("prints"), files)
    kept = run(workspace)
    assert kept.is_complete
    assert kept.audit.search.rows == 30


def test_a_model_is_not_loaded_before_it_is_trusted(workspace, files):
    actions.upload(workspace, ("model",), "model.joblib", (files / "model.joblib").read_bytes())
    assert workspace.preview is None
    assert not workspace.jobs.unfinished
    with pytest.raises(InputError, match="have not been read"):
        workspace.run_audit()


def test_idle_workers_end_and_idle_work_is_deleted_with_a_reason(monkeypatch):
    visitors = Visitors(lambda _: None)
    token = visitors.new_token()
    workspace = visitors.visit(token)
    process = workspace.jobs._worker.wake()
    visitors.sweep()
    assert process.poll() is None
    monkeypatch.setenv("EVENHAND_IDLE_WORKER_SECONDS", "0")
    visitors.sweep()
    assert process.poll() is not None
    assert visitors.loss_of(token) is None

    workspace.last_seen -= 13 * 3600
    visitors.sweep()
    assert not workspace.folder.exists()
    assert "12 hours" in visitors.loss_of(token)
    assert "restarted" in Visitors(lambda _: None).loss_of(token)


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
def test_a_hung_model_ends_its_job_by_itself(workspace, files, monkeypatch):
    monkeypatch.setenv("EVENHAND_MODEL_SECONDS", "1")
    load(workspace, Unruly("hangs"), files)
    assert "no answer within 1 seconds" in str(workspace.reading.error)
    assert workspace.draft.file_at("data")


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
    actions.take_settings(workspace, "audit.yaml", settings.encode())
    answers = workspace.draft.answers
    assert answers["title"] == "Mine"
    assert str(files) not in str(answers)
    assert "model" not in answers
    assert "python" not in answers
    job = workspace.jobs.start("preview", workspace.draft.files, keys={"data": str(outside)})
    finish(workspace)
    assert "not one of the files that you uploaded" in str(job.error)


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

    def refusal_for(answers):
        return permissions.refusal_for(Draft(answers=answers, files={answers["model"]: "hash"}))

    assert refusal_for({"model": "m.skops"}) is None
    monkeypatch.setenv("EVENHAND_ALLOW", ",".join({"pickle", "hosted", "python"} - {ability}))
    assert f"add '{ability}'" in refusal_for(keys)
    monkeypatch.setenv("EVENHAND_ALLOW", ability)
    assert refusal_for(keys) is None
    assert "only from a variable" in refusal_for(keys | {"hosted": {"headers": {"X": "HOME"}}})
