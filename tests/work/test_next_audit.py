"""Starting from the last audit."""

import io
import zipfile

import joblib
import pytest

from evenhand import InputError
from evenhand.report.responses import responses_of
from evenhand.result import Audit
from pages.work import actions
from pages.work.next_audit import with_earlier_audits
from tests.helpers import applicants, fitted
from tests.work.driving import answer, run, trust, upload


def add_data(workspace, folder, seed):
    applicants(seed=seed).to_csv(folder / "next.csv", index=False)
    upload(workspace, "data", folder / "next.csv")


def test_open_it_add_the_data_and_run(workspace, new_workspace, tmp_path):
    first = run(workspace).audit
    actions.respond(workspace, first.summary[0], "Under review.")
    workspace.change("concluding", lambda draft: draft.with_answer(("conclusion",), "Fine."))
    content = actions.saved_work(workspace, with_model=True, with_data=False)

    for periods in (2, 3):
        later = new_workspace()
        actions.open_file(later, "work.zip", content)
        add_data(later, tmp_path, seed=periods)
        audit = run(later).audit
        assert audit.since.model == "same"
        assert audit.since.settings == ()
        assert len(audit.history[0].periods) == periods
        assert "conclusion" not in audit.definition
        [response] = responses_of(audit).values()
        assert response.standing == "moved"
        assert first.summary[0].headline in response.answered.finding
        content = actions.saved_work(later, with_model=True, with_data=False)
        names = zipfile.ZipFile(io.BytesIO(content)).namelist()
        assert [name for name in names if "last" in name] == ["last-audit.json"]


def test_the_audits_own_files_start_no_comparison(workspace, new_workspace, files):
    later = new_workspace()
    actions.open_file(later, "audit.json", run(workspace).audit.to_json().encode())
    upload(later, "model", files / "model.joblib")
    upload(later, "data", files / "applicants.csv")
    assert "previous" not in later.draft.answers


def test_a_replaced_model_becomes_the_earlier_one(workspace, new_workspace, tmp_path):
    run(workspace)
    later = new_workspace()
    actions.open_file(later, "work.zip", actions.saved_work(workspace, True, True))
    trust(later)
    joblib.dump(fitted(applicants(), inputs=["debt", "housing"]), tmp_path / "model.joblib")
    upload(later, "model", tmp_path / "model.joblib")
    since = run(later).audit.since
    assert since.overlap.kind == "same"
    assert since.split_caveats == ()
    assert since.compared[0].split.applicants == pytest.approx(0)


def test_an_uploaded_audit_travels_without_its_rows(workspace):
    answer(workspace, "Analyses", ["groups", "reasons"])
    first = run(workspace).audit
    assert first.reasons
    content = first.to_json().encode()
    with pytest.raises(InputError, match="cannot be opened"):
        actions.upload(workspace, ("previous",), "audit.json", content[:100])
    actions.upload(workspace, ("previous",), "audit.json", content)
    added = [("older.json", content)]
    workspace.change("", lambda draft: with_earlier_audits(draft, (), added, workspace.uploads))
    archive = zipfile.ZipFile(io.BytesIO(actions.saved_work(workspace, False, False)))
    for name in ("audit.json", "older.json"):
        assert Audit.from_json(archive.read(name)) == first.without_rows()
