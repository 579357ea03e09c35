import io
import zipfile

import pytest

from evenhand import InputError
from evenhand.analyses.policy.suite_files import read_suite
from evenhand.analyses.rules.formulas import PairRule
from evenhand.report.responses import responses_of
from evenhand.result import Audit
from pages.work import actions, checks
from pages.work.queue import AUDITS
from pages.work.trust import untrusted
from tests.work.driving import answer, finish, trust, upload, wait_until
from tests.work.driving import run as run_audit

SUITE = b"tests: [{type: specs_proved, params: {specs: specs.json}}]"


def add_rule(workspace, never):
    name = checks.unused_rule_name(checks.rules_in(workspace.draft, workspace.uploads))
    rule = PairRule(name, "income", never, None)
    workspace.change("adding", checks.adding_rules([rule], workspace.uploads))
    return checks.rules_in(workspace.draft, workspace.uploads)[-1]


def use_suite(workspace):
    suite = read_suite(SUITE, "suite.yaml")
    workspace.change("testing", lambda draft: checks.with_suite(draft, suite, workspace.uploads))


def test_a_new_rule_never_replaces_another_and_a_suite_sees_the_present_ones(workspace):
    first = add_rule(workspace, "lowers_score")
    add_rule(workspace, "changes_decision")
    workspace.change("removing", checks.removing_rules([first], workspace.uploads))
    add_rule(workspace, "lowers_score")
    use_suite(workspace)
    audit = run_audit(workspace).audit
    verdicts = {result.name: result.verdict for result in audit.verification.results}
    assert verdicts == {"rule 2": "violated", "rule 3": "proved"}
    assert "'rule 2'" in audit.suite.results[0].detail

    same_name = PairRule("rule 2", "debt", "raises_score", None)
    with pytest.raises(InputError, match="Another rule is called 'rule 2'"):
        workspace.change("adding", checks.adding_rules([same_name], workspace.uploads))


def test_saved_work_restores_all_and_runs_to_the_same_numbers(
    workspace, new_workspace, files, tmp_path, run
):
    long_name = files / f"{'applicants of the fourth quarter ' * 4}.csv"
    long_name.write_bytes((files / "applicants.csv").read_bytes())
    upload(workspace, "data", long_name)
    add_rule(workspace, "lowers_score")
    use_suite(workspace)
    finding = run_audit(workspace).audit.findings[0]
    actions.respond(workspace, finding, "Under review.")
    audit = workspace.shown.audit
    content = actions.saved_work(workspace, with_model=True, with_data=True)

    restored = new_workspace()
    actions.open_file(restored, "work.zip", content)
    assert [risk.ability for risk in untrusted(restored.draft)] == ["pickle"]
    assert restored.reading is None
    trust(restored)
    finish(restored)
    assert restored.inputs == workspace.inputs
    assert restored.shown.audit == audit
    assert restored.is_current(restored.shown)

    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "work")
    assert (tmp_path / "work" / long_name.name).exists()
    status, _ = run("audit", tmp_path / "work/audit.yaml", "--out", tmp_path / "out", "--jobs", 1)
    assert status == 0
    again = Audit.from_json((tmp_path / "out/audit.json").read_bytes())
    assert again.groups == audit.groups
    assert responses_of(again)[finding.id].standing == "current"


def test_work_saved_without_its_files_waits_for_them(workspace, new_workspace, files):
    answer(workspace, "Reference for sex", "female")
    run_audit(workspace)
    content = actions.saved_work(workspace, with_model=False, with_data=False)
    assert "applicants.csv" not in zipfile.ZipFile(io.BytesIO(content)).namelist()

    restored = new_workspace()
    actions.open_file(restored, "work.zip", content)
    upload(restored, "data", files / "applicants.csv")
    assert restored.preview is None
    upload(restored, "model", files / "model.joblib")
    assert restored.inputs == workspace.inputs
    assert restored.is_current(restored.shown)

    changed = (files / "applicants.csv").read_bytes().replace(b",own,", b",rent,", 1)
    actions.upload(restored, ("data",), "applicants.csv", changed)
    finish(restored)
    assert not restored.is_current(restored.shown)


def test_saved_work_calls_no_address_and_starts_no_program_unasked(new_workspace):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("people.csv", "a,b\n1,2\n")
        archive.writestr(
            "audit.yaml",
            "{data: people.csv, model: 'https://models.invalid/a', python: /opt/python, "
            "hosted: {headers: {Key: MY_KEY}}}",
        )
    workspace = new_workspace()
    actions.open_file(workspace, "work.zip", buffer.getvalue())
    warnings = " ".join(risk.warning for risk in untrusted(workspace.draft))
    for named in ("models.invalid", "MY_KEY", "/opt/python"):
        assert named in warnings
    assert workspace.reading is None


@pytest.mark.parametrize("name", ["work.zip", "audit.json"])
def test_a_file_that_is_refused_leaves_the_work_untouched(workspace, name):
    kept = run_audit(workspace)
    draft = workspace.draft
    with pytest.raises(InputError):
        actions.open_file(workspace, name, b"neither")
    assert workspace.draft is draft
    assert workspace.shown == kept


def test_opening_a_saved_audit_can_be_undone(workspace):
    saved = run_audit(workspace).audit.model_copy(update={"title": "Saved"}).to_json()
    actions.respond(workspace, workspace.shown.audit.findings[0], "Mine.")
    mine = workspace.shown
    actions.open_file(workspace, "audit.json", saved.encode())
    assert workspace.shown.audit.title == "Saved"
    assert workspace.is_current(workspace.shown)
    assert not responses_of(workspace.shown.audit)
    workspace.history.undo()
    assert workspace.shown == mine


def test_audits_wait_their_turn_and_a_waiting_one_can_be_cancelled(workspace, new_workspace, files):
    other = new_workspace()
    upload(other, "model", files / "model.joblib")
    upload(other, "data", files / "applicants.csv")
    answer(other, "Analyses", ["groups"])
    workspace.jobs._worker.may_audit.clear()
    workspace.run_audit()
    wait_until(lambda: workspace.last_run.job.result)

    other.run_audit()
    wait_until(lambda: other.last_run.job.pace.stage.startswith("Waiting for 1 other audit"))
    other.cancel()
    assert not other.is_auditing
    assert other.shown is None

    other.run_audit()
    workspace.jobs._worker.may_audit.set()
    finish(other)
    assert other.shown.is_complete
    assert not AUDITS._jobs
