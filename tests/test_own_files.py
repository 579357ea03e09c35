"""Only files that Evenhand wrote, and that are unchanged, are replaced or removed."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pypdf
import pytest

import evenhand
from evenhand import InputError, runner
from evenhand.analyses.policy.junit import junit_xml
from evenhand.cli.result_files import JUNIT_FILE, VERDICTS_FILE
from evenhand.data import samples
from evenhand.definition import definition_from
from evenhand.records import Record
from evenhand.report.exports import expected_outputs
from evenhand.report.other_formats import OTHER_FORMATS
from evenhand.report.output_folder import MANIFEST, reserved
from evenhand.runtime.execution import Executor
from tests.helpers import audit_counts, counted
from tests.report.reading import html_text, word_text

# What version 0.1 wrote for tests/report/format_1.json.
RELEASED = Path(__file__).parent / "report" / "format_1_outputs.zip"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def file_names(folder):
    return {path.name for path in folder.iterdir()} - {MANIFEST}


@pytest.fixture(scope="module")
def small_audit():
    return audit_counts(counted(a=(20, 40), b=(30, 40)))


@pytest.fixture
def released(tmp_path):
    with zipfile.ZipFile(RELEASED) as archive:
        archive.extractall(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def audit_here(run, files):
    """A function that runs a quick audit whose outputs go beside its inputs."""

    def audit_here(data="applicants.csv", model="model.joblib"):
        (files / "audit.yaml").write_text(
            f"data: {data}\nmodel: {model}\nfavourable: good\ngroups: [sex]\nsections: [groups]\n"
        )
        return run("audit", files / "audit.yaml", "--out", files, "--jobs", 1)

    return audit_here


@pytest.mark.parametrize(
    "name", ["groups.csv", "findings.csv", "report.pdf", "audit.json", MANIFEST]
)
def test_a_clash_is_refused_before_the_run(audit_here, files, monkeypatch, name):
    monkeypatch.setattr(runner, "run_audit", lambda *_: pytest.fail("The audit began."))
    (files / name).write_text("mine")
    status, text = audit_here()
    assert status == 2
    assert name in text
    assert (files / name).read_text() == "mine"


def test_a_users_own_html_or_word_report_is_kept_and_stops_nothing(audit_here, run, files):
    (files / "report.html").write_text("mine")
    (files / "report.docx").symlink_to("nowhere")
    for status, text in (audit_here(), run("report", files / "audit.json", "--out", files)):
        words = " ".join(text.split())
        assert status == 0
        assert "is not known to be Evenhand's own, so it was left" in words
        assert "is a link, so it was left" in words
    assert (files / "report.pdf").exists()
    assert (files / "report.html").read_text() == "mine"
    assert not (files / "nowhere").exists()


def test_an_edited_word_report_is_kept_with_a_warning(small_audit, tmp_path, caplog):
    evenhand.write_outputs(small_audit, tmp_path)
    assert caplog.messages == []
    (tmp_path / "report.docx").write_text("my comments")
    evenhand.write_outputs(small_audit.model_copy(update={"title": "Again"}), tmp_path)
    assert (tmp_path / "report.docx").read_text() == "my comments"
    assert "Again" in html_text((tmp_path / "report.html").read_bytes())
    assert "report.docx has changed since Evenhand wrote it" in caplog.text


def test_names_that_this_audit_does_not_write_are_left_alone(audit_here, files):
    (files / "applicants.csv").rename(files / "drivers.csv")
    (files / ".writing-notes").mkdir()
    for name in ("rules.csv", "overrides.csv", "alternative.joblib", ".writing-notes/draft"):
        (files / name).write_text("mine")
    (files / "audit.yaml").unlink()
    before = snapshot(files)
    for _ in range(2):
        assert audit_here(data="drivers.csv")[0] == 0
        assert snapshot(files).items() >= before.items()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_kept_even_if_evenhand_wrote_it(audit_here, files, link):
    contents = {
        "groups.csv": (files / "applicants.csv").read_bytes(),
        "alternative.joblib": (files / "model.joblib").read_bytes(),
    }
    with reserved(files) as outputs:
        outputs.write(contents)
    link(files / "groups.csv", files / "linked.csv")
    status, text = audit_here(data="linked.csv")
    assert status == 2
    assert "groups.csv is an input" in text

    assert audit_here(model="alternative.joblib")[0] == 0
    assert (files / "alternative.joblib").read_bytes() == contents["alternative.joblib"]
    assert audit_here()[0] == 0
    assert not (files / "alternative.joblib").exists()


def test_write_outputs_keeps_a_table_that_the_audit_read(tmp_path):
    table = counted(a=(20, 40), b=(30, 40)).to_csv(index=False).encode()
    with reserved(tmp_path) as outputs:
        outputs.write({"reasons.csv": table})
    evenhand.write_outputs(audit_counts(tmp_path / "reasons.csv"), tmp_path)
    assert (tmp_path / "reasons.csv").read_bytes() == table


def test_an_edited_output_is_kept(full_audit, small_audit, tmp_path):
    evenhand.write_outputs(full_audit, tmp_path)
    for name in ("findings.csv", "drivers.csv"):
        (tmp_path / name).write_text("my notes")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=r"findings\.csv has changed"):
        evenhand.write_outputs(small_audit, tmp_path)
    assert snapshot(tmp_path) == before

    (tmp_path / "findings.csv").unlink()
    evenhand.write_outputs(small_audit, tmp_path)
    assert (tmp_path / "drivers.csv").read_text() == "my notes"
    assert not (tmp_path / "reasons.csv").exists()


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("nowhere")])
def test_a_folder_or_link_in_an_outputs_place_is_refused(small_audit, tmp_path, make):
    make(tmp_path / "report.pdf")
    with pytest.raises(InputError, match=r"report\.pdf"):
        evenhand.write_outputs(small_audit, tmp_path)
    assert file_names(tmp_path) == {"report.pdf"}


def test_a_folder_without_a_manifest_is_written_again(released, small_audit, tmp_path):
    evenhand.write_outputs(small_audit, tmp_path / "fresh")
    evenhand.write_outputs(small_audit, released)
    assert file_names(released) == file_names(tmp_path / "fresh")

    (released / MANIFEST).unlink()
    evenhand.write_outputs(small_audit.model_copy(update={"title": "Again"}), released)
    assert json.loads((released / "audit.json").read_text())["title"] == "Again"
    assert "Again" in html_text((released / "report.html").read_bytes())
    assert "Again" in word_text((released / "report.docx").read_bytes())


def annotate(path):
    writer = pypdf.PdfWriter(path, incremental=True)
    writer.add_metadata({"/Subject": "Signed off"})
    writer.write(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("report.pdf", annotate),
        ("report.pdf", lambda path: pypdf.PdfWriter(clone_from=path).write(path)),
        ("groups.csv", lambda path: path.write_bytes(path.read_bytes() + b"my,row\r\n")),
        ("audit.json", lambda path: path.write_text(path.read_text().replace("Generated", "My"))),
    ],
)
def test_an_edit_is_seen_without_a_manifest(released, small_audit, name, edit):
    edit(released / name)
    before = snapshot(released)
    with pytest.raises(InputError, match=name):
        evenhand.write_outputs(small_audit, released)
    assert snapshot(released) == before


def test_a_saved_audit_alone_is_the_users_own(released, small_audit, tmp_path):
    shutil.copy(released / "audit.json", tmp_path)
    with pytest.raises(InputError, match=r"audit\.json"):
        evenhand.write_outputs(small_audit, tmp_path)


def test_report_into_its_own_folder_keeps_the_saved_audit(run, released):
    saved = (released / "audit.json").read_bytes()
    command = ("report", released / "audit.json", "--out", released)
    status, text = run(*command, "--no-rows")
    assert status == 2
    assert "audit.json is an input" in text

    (released / "report.pdf").unlink()
    assert run(*command)[0] == 0
    assert (released / "report.pdf").exists()
    assert (released / "audit.json").read_bytes() == saved


def test_every_output_is_foreseen(released, full_audit, tmp_path):
    evenhand.write_outputs(full_audit, tmp_path / "full")
    for folder in (released, tmp_path / "full"):
        keys = json.loads((folder / "audit.json").read_text())["definition"]
        definition = definition_from({"model": "model.joblib"} | keys)
        assert file_names(folder) <= {*expected_outputs(definition), *OTHER_FORMATS}


@pytest.mark.parametrize("is_link", [False, True])
def test_a_users_folder_called_unfinished_is_kept(audit_here, files, is_link):
    users_folder = files / ("drafts" if is_link else ".unfinished")
    users_folder.mkdir()
    (users_folder / "room").write_text("mine")
    mode = users_folder.stat().st_mode
    if is_link:
        (files / ".unfinished").symlink_to(users_folder)
    status, text = audit_here()
    assert status == 2
    assert ".unfinished" in text
    assert (users_folder / "room").read_text() == "mine"
    assert users_folder.stat().st_mode == mode


def test_a_second_run_into_one_folder_is_refused(audit_here, files):
    with reserved(files):
        status, text = audit_here()
    assert status == 2
    assert "Another run" in text
    assert audit_here()[0] == 0


def test_a_cache_that_is_made_again_is_private(tmp_path):
    Executor(cache=tmp_path / "cache").cached("key", Record, Record)
    assert [path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")] == [0, 0]


def test_a_file_that_cannot_be_replaced_leaves_no_mixture(released, small_audit, monkeypatch):
    replace = Path.replace

    def refuse_the_report(source, target):
        if target.name == "report.pdf":
            raise PermissionError
        return replace(source, target)

    before = snapshot(released)
    monkeypatch.setattr(Path, "replace", refuse_the_report)
    with pytest.raises(InputError, match=r"report\.pdf.*open in another program"):
        evenhand.write_outputs(small_audit, released)
    assert snapshot(released) == before


def test_samples_keep_an_edited_definition(run, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "sample_files", lambda name: {"audit.yaml": name.encode()})
    samples.write_sample("adult", tmp_path / "adult")
    assert run("samples", tmp_path)[0] == 0
    (tmp_path / "salary_offers" / "audit.yaml").write_text("mine")
    shutil.rmtree(tmp_path / "german_credit")
    before = snapshot(tmp_path)
    status, text = run("samples", tmp_path)
    assert status == 2
    assert "audit.yaml has changed" in text
    assert snapshot(tmp_path) == before


def test_a_result_file_replaces_only_its_own_kind(released, tmp_path):
    audit = evenhand.Audit.from_json((released / "audit.json").read_bytes())
    results = {
        JUNIT_FILE: junit_xml(audit.suite),
        VERDICTS_FILE: audit.verification.as_list().encode(),
    }
    path = tmp_path / "result"
    for kind, content in results.items():
        for earlier in (b"", content):
            path.write_bytes(earlier)
            kind.write(path, content)
            assert path.read_bytes() == content
        for earlier in (
            b"a,b\n1,2\n",
            b'[{"name": "x"}]',
            b"<testsuites />",
            content + b"<!-- -->",
        ):
            path.write_bytes(earlier)
            with pytest.raises(InputError, match="not replaced"):
                kind.write(path, content)
            assert path.read_bytes() == earlier


def test_verify_does_not_write_over_another_file(run, files):
    rules = files / "rules.json"
    rules.write_text("[]")
    for name in ("model.joblib", "applicants.csv"):
        before = snapshot(files)
        status, text = run("verify", files / "model.joblib", rules, "--json", files / name)
        assert status == 2
        assert f"{name} is not a list of verdicts" in text
        assert snapshot(files) == before
