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
from evenhand.report.csv_tables import csv_tables
from evenhand.report.document import open_saved
from evenhand.report.pdf import render_pdf
from tests.helpers import audit, audit_counts, counted, pdf_pages

FORMAT_1 = Path(__file__).with_name("format_1.json")
VERAPDF = shutil.which("verapdf")


def attached(pdf):
    return Audit.from_json(pypdf.PdfReader(io.BytesIO(pdf)).attachments["audit.json"][0])


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_format_1_opens_whole_and_gives_its_report(run, tmp_path):
    assert run("report", FORMAT_1, "--out", tmp_path)[0] == 0
    assert holds(
        json.loads((tmp_path / "audit.json").read_text()), json.loads(FORMAT_1.read_text())
    )
    first, second, *_ = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert "Owner Credit risk" in first
    assert "Response: Under review" in first
    assert all(
        title in second
        for title in ("Contents", "Drivers", "Alternatives", "Comparison", "Rules", "Policy tests")
    )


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
    bare, full = attached(render_pdf(saved)), attached(render_pdf(asked))
    assert (bare.counterfactuals, bare.explained, bare.reasons, bare.groups) == (
        (),
        (),
        (),
        saved.groups,
    )
    assert not any(result.counterexample for result in bare.verification.results)
    assert full.counterfactuals == saved.counterfactuals != ()


def spoilt(change):
    content = json.loads(FORMAT_1.read_text())
    change(content)
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FORMAT_1.read_bytes()[:5000], "damaged: it is not valid JSON"),
        (lambda: b"\x80\x04pickle", "damaged"),
        (lambda: b"[]", "not a saved audit"),
        (
            lambda: spoilt(lambda audit: audit.update(format=3, more=1)),
            "format 3, from a newer Evenhand",
        ),
        (
            lambda: spoilt(lambda audit: audit["groups"][0].pop("n")),
            "damaged: groups > entry 1 > n is required",
        ),
        (
            lambda: spoilt(lambda audit: audit["definition"].update(screen="wide")),
            "damaged: screen",
        ),
        (
            lambda: spoilt(lambda audit: audit["cut_offs"]["approval_rates"].clear()),
            "do not fit together",
        ),
        (lambda: spoilt(lambda audit: audit["groups"][0].update(n=-5)), "groups > 1 > n is -5"),
        (lambda: spoilt(lambda audit: audit["proxy"][0].update(rows=-1)), "rows is -1"),
        (lambda: spoilt(lambda audit: audit["groups"][0].update(approved=99)), "more approvals"),
        (lambda: spoilt(lambda audit: audit["groups"][0].update(approved=60)), "not that of its"),
        (lambda: spoilt(lambda audit: audit["groups"][0].update(p_value=2)), "p_value is 2"),
        (lambda: spoilt(lambda audit: audit["groups"].pop()), "have 72 rows, and the data 160"),
        (
            lambda: spoilt(lambda audit: audit["scores"]["robustness"].update(low=99)),
            "runs from 99.0 down",
        ),
    ],
)
def test_a_damaged_or_newer_audit_says_so(make, message):
    with pytest.raises(InputError, match=message):
        open_saved(make())


def test_two_runs_give_the_same_bytes(model, frame):
    first, second = (audit(model, frame, "groups", "drivers", groups=["sex"]) for _ in range(2))
    second = second.model_copy(
        update={"scope": second.scope.model_copy(update={"date": first.scope.date})}
    )
    assert render_pdf(first) == render_pdf(second)


@pytest.mark.skipif(VERAPDF is None, reason="veraPDF is not installed.")
def test_the_pdf_is_tagged_and_archival_whatever_the_script(tmp_path):
    names = ["中文", "ไทย", "שלום", "हिन्दी", "\N{GRINNING FACE}\u200d\ue000\ufeff\uffff", "Ж"]
    for name, result in {
        "usual": Audit.from_json(FORMAT_1.read_bytes()),
        "scripts": audit_counts(counted(**dict.fromkeys(names, (20, 40))), title="审计"),
    }.items():
        (tmp_path / f"{name}.pdf").write_bytes(render_pdf(result))
    for flavour in ("3a", "ua1"):
        done = subprocess.run(
            [VERAPDF, "--format", "text", "-f", flavour, *tmp_path.iterdir()],
            capture_output=True,
            text=True,
        )
        assert done.stdout.count("PASS") == 2, done.stdout
