"""Saved audits, the analyst's words, and the PDF as an archive."""

import io
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pypdf
import pytest

from evenhand import Audit, InputError
from evenhand.definition import REPORT_KEYS, Definition, definition_from
from evenhand.report.csv_tables import csv_tables
from evenhand.report.document import document_of, open_saved
from evenhand.report.number import numbered
from evenhand.report.pdf import render_pdf
from evenhand.settings.people import SmallN
from tests.helpers import audit, audit_counts, counted, pdf_pages

FORMAT_1 = Path(__file__).with_name("format_1.json")
FORMAT_2 = Path(__file__).with_name("format_2.json")
VERAPDF = shutil.which("verapdf")


def attached(pdf):
    return Audit.from_json(pypdf.PdfReader(io.BytesIO(pdf)).attachments["audit.json"][0])


def holds(whole, part):
    """Whether the JSON value `whole` has all that `part` has. It may have more keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_format_1_opens_whole_and_gives_its_report(run, tmp_path):
    status, _ = run("report", FORMAT_1, "--out", tmp_path)
    assert status == 0
    rewritten = json.loads((tmp_path / "audit.json").read_text())
    assert holds(rewritten, json.loads(FORMAT_1.read_text()))
    first, second, *_ = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert "Owner Credit risk" in first
    assert "Response: Under review" in first
    for title in ("Contents", "Drivers", "Alternatives", "Comparison", "Rules", "Policy tests"):
        assert title in second


def test_format_2_opens_whole_and_has_every_section():
    opened = open_saved(FORMAT_2.read_bytes())
    assert holds(json.loads(opened.to_json()), json.loads(FORMAT_2.read_text()))
    sections = {section.key for section in document_of(opened).sections}
    assert len(opened.analyses) == 11
    assert sections >= set(opened.analyses)


def test_the_csv_columns_of_format_1_keep_their_positions():
    tables = csv_tables(Audit.from_json(FORMAT_1.read_bytes()))
    with zipfile.ZipFile(FORMAT_1.with_name("format_1_outputs.zip")) as released:
        names = [name for name in released.namelist() if name.endswith(".csv")]
        assert len(names) > 10
        for name in names:
            header = released.read(name).splitlines()[0]
            assert tables[name].startswith(header), name


def test_values_of_single_rows_are_attached_only_when_asked():
    saved = Audit.from_json(FORMAT_1.read_bytes())
    asked = saved.model_copy(update={"definition": saved.definition | {"attach_rows": True}})
    bare = attached(render_pdf(saved))
    full = attached(render_pdf(asked))
    assert bare.counterfactuals == ()
    assert bare.explained == ()
    assert bare.reasons == ()
    assert bare.groups == saved.groups
    assert not any(result.counterexample for result in bare.verification.results)
    assert full.counterfactuals == saved.counterfactuals
    assert full.counterfactuals != ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(FORMAT_1.read_bytes()[:5000], "damaged: it is not valid JSON", id="cut short"),
        pytest.param(b"\x80\x04pickle", "damaged", id="a pickle"),
        pytest.param(b"[]", "not a saved audit", id="a list"),
    ],
)
def test_a_file_that_is_no_audit_says_so(content, message):
    with pytest.raises(InputError, match=message):
        open_saved(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda audit: audit.update(format=3, more=1), "format 3, from a newer Evenhand"),
        (lambda audit: audit["groups"][0].pop("n"), "damaged: groups > entry 1 > n is required"),
        (lambda audit: audit["definition"].update(screen="wide"), "damaged: screen"),
        (lambda audit: audit["cut_offs"]["approval_rates"].clear(), "do not fit together"),
        (lambda audit: audit["groups"][0].update(n=-5), "groups > 1 > n is -5"),
        (lambda audit: audit["proxy"][0].update(rows=-1), "rows is -1"),
        (lambda audit: audit["groups"][0].update(approved=99), "more approvals"),
        (lambda audit: audit["groups"][0].update(approved=60), "not that of its"),
        (lambda audit: audit["groups"][0].update(p_value=2), "p_value is 2"),
        (lambda audit: audit["groups"].pop(), "have 72 rows, and the data 160"),
        (lambda audit: audit["scores"]["robustness"].update(low=99), "runs from 99.0 down"),
    ],
)
def test_a_damaged_or_newer_audit_says_so(spoil, message):
    content = json.loads(FORMAT_1.read_text())
    spoil(content)
    with pytest.raises(InputError, match=message):
        open_saved(json.dumps(content).encode())


def test_two_runs_give_the_same_bytes(model, frame):
    first = audit(model, frame, "groups", "drivers", groups=["sex"])
    second = audit(model, frame, "groups", "drivers", groups=["sex"])
    # Midnight may fall between the two.
    same_date = second.scope.model_copy(update={"date": first.scope.date})
    second = numbered(second.model_copy(update={"scope": same_date}))
    assert render_pdf(first) == render_pdf(second)


@pytest.mark.slow
@pytest.mark.skipif(VERAPDF is None, reason="veraPDF is not installed.")
def test_the_pdf_is_tagged_and_archival_whatever_the_script(tmp_path):
    names = ["中文", "ไทย", "שלום", "हिन्दी", "\N{GRINNING FACE}\u200d\ue000\ufeff\uffff", "Ж"]
    usual = Audit.from_json(FORMAT_1.read_bytes())
    scripts = audit_counts(counted(**dict.fromkeys(names, (20, 40))), title="审计")
    (tmp_path / "usual.pdf").write_bytes(render_pdf(usual))
    (tmp_path / "scripts.pdf").write_bytes(render_pdf(scripts))
    for flavour in ("3a", "ua1"):
        done = subprocess.run(
            [VERAPDF, "--format", "text", "-f", flavour, *tmp_path.iterdir()],
            capture_output=True,
            text=True,
        )
        assert done.stdout.count("PASS") == 2, done.stdout


def test_a_changed_default_redescribes_no_saved_audit(full_audit, monkeypatch):
    saved = [full_audit.to_json(), FORMAT_1.read_bytes()]
    before = [document_of(Audit.from_json(text)) for text in saved]

    class LaterDefinition(Definition):
        screen: float = 0.9
        small_n: SmallN = SmallN(rows=50)

    monkeypatch.setattr("evenhand.definition.Definition", LaterDefinition)
    assert definition_from({}).screen == 0.9
    assert [document_of(Audit.from_json(text)) for text in saved] == before


def test_the_settings_hold_every_key_that_bears_on_the_results(full_audit):
    assert full_audit.settings.keys() == Definition.model_fields.keys() - set(REPORT_KEYS)
    assert full_audit.settings["counterfactuals"]["sparsity"] == 0.1
    assert "counterfactuals" not in full_audit.definition
