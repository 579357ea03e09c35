"""`evenhand verify` and `specs:`, on scikit-learn and Silas models."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evenhand
from evenhand.definition import Definition
from evenhand.models.loading import load_model
from evenhand.storage.files import Sources
from tests.helpers import pdf_pages
from tests.rules.helpers import write_rules


@pytest.fixture
def silas(tmp_path):
    """A Silas forest whose two kinds of tree each say yes in a region. It needs both."""
    folder = tmp_path / "forest"
    (folder / "store").mkdir(parents=True)
    files = {
        "summary.json": {
            "type": "ForestClassifier",
            "output-labels": ["no", "yes"],
            "template": ["size", "code"],
            "size": 9,
            "trees": [
                {"weight": 1, "path": "store/a.json"},
                {"weight": 0.5, "path": "store/b.json"},
                {"weight": 0.5, "path": "store/b.json"},
            ],
        },
        "metadata.json": {
            "attributes": [
                {"type": "nominal", "name": "code", "values": ["1", "1.0", "2"]},
                {
                    "type": "numerical",
                    "name": "size",
                    "data-type": "f32",
                    "bounds": {"min": 0, "max": 10},
                },
            ]
        },
        "store/a.json": {
            "featureIndex": 0,
            "threshold": 4.5,
            "left": {"aggregate": [6, 0]},
            "right": {"aggregate": [1, 3]},
        },
        "store/b.json": {
            "featureIndex": 1,
            "partition": [False, True, False],
            "left": {"aggregate": [2, 0]},
            "right": {"aggregate": [0, 4]},
        },
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def run_verify(run, folder, *arguments):
    """Run `evenhand verify`, check its exit status, and return the entries of its JSON."""
    status, text = run("verify", *arguments, "--json", folder / "out.json")
    assert status in (0, 1), text
    entries = json.loads((folder / "out.json").read_text())
    assert status == any(entry["verdict"] != "proved" for entry in entries)
    return entries


def test_a_silas_forest_adds_raw_counts_and_gives_a_tie_to_the_first_label(silas):
    forest = load_model(Definition(model=silas), Sources(Path())).estimator
    rows = pd.DataFrame({"size": [4.5, 4.6, 4.6], "code": ["1.0", "1", "1.0"]})
    assert forest.predict_proba(rows)[:, 1].tolist() == [0.4, 0.5, 0.875]
    assert forest.predict(rows).tolist() == ["no", "no", "yes"]


def test_a_forest_can_keep_a_rule_that_its_trees_break(run, silas, tmp_path):
    rules = write_rules(
        tmp_path / "rules.json", "yes", 'size > 4.5 and code = "1.0"', "size <= 10", "size > 5"
    )
    both, bounded, false = run_verify(run, tmp_path, "-f", silas, rules)
    assert both["verdict"] == "proved"
    assert both["trees_keeping"] == 0
    assert both["trees"] == 3
    assert bounded["verdict"] == "proved"
    assert false["verdict"] == "violated"
    assert 4.5 < false["counterexample"]["size"] <= 5
    assert false["counterexample"]["code"] == "1.0"

    in_one_tree, *_ = run_verify(run, tmp_path, "-t", "tree", silas / "store" / "a.json", rules)
    assert in_one_tree["verdict"] == "violated"

    cut_off = ("--favourable", "yes", "--approve-from", "0.5")
    at_cut_off, *_ = run_verify(run, tmp_path, silas, rules, *cut_off)
    assert at_cut_off["verdict"] == "violated"


def test_a_zipped_silas_forest_is_audited_like_any_model(silas, tmp_path):
    archive = shutil.make_archive(tmp_path / "model", "zip", tmp_path, "forest")
    frame = pd.DataFrame({"size": [1, 9, 9], "code": ["1.0", "1", "1.0"]})
    result = evenhand.audit(archive, frame, favourable="yes", jobs=1)
    first, second = result.counterfactuals[:2]
    assert first.status == "optimal"
    assert first.changes == {"size": 5}
    assert second.status == "optimal"
    assert second.changes == {"code": "1.0"}


@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_a_model_directory_cannot_point_outside_itself(run, silas, tmp_path, way):
    outside = (silas / "store" / "a.json").rename(tmp_path / "a.json")
    (silas / "link.json").symlink_to(outside)
    path = {"parent": "../a.json", "absolute": outside.as_posix(), "link": "link.json"}[way]
    summary = silas / "summary.json"
    summary.write_text(summary.read_text().replace("store/a.json", path))
    rules = write_rules(tmp_path / "rules.json", "yes", "true")
    status, text = run("verify", silas, rules)
    assert status == 2, text
    assert "outside the model's directory" in text


def test_the_data_bounds_the_domain_and_without_it_any_number_counts(run, files, model):
    rules = write_rules(files / "rules.json", "good", "income > 0", "income > 0 or debt < 0")
    arguments = (files / "model.joblib", rules)
    with_data = run_verify(run, files, *arguments, "--data", files / "applicants.csv")
    assert [entry["verdict"] for entry in with_data] == ["proved", "proved"]

    broken, kept = run_verify(run, files, *arguments)
    assert broken["verdict"] == "violated"
    assert kept["verdict"] == "proved"
    assert model.predict(pd.DataFrame([broken["counterexample"]])) == ["good"]
    assert -1e4 < broken["counterexample"]["debt"] < 0


def test_a_rule_that_runs_out_of_time_is_unknown_and_the_rest_still_run(run, files):
    rules = write_rules(files / "rules.json", "good", "income > 30 or debt < 4.5", "income > 60")
    options = ("--data", files / "applicants.csv", "--timeout", 0)
    entries = run_verify(run, files, files / "model.joblib", rules, *options)
    assert [entry["verdict"] for entry in entries] == ["unknown", "violated"]


def test_an_audit_with_a_broken_rule_exits_1_and_prints_it_in_the_pdf(run, files):
    write_rules(files / "rules.json", "good", "income > 0", "income > 60")
    settings = files / "audit.yaml"
    settings.write_text(settings.read_text() + "sections: groups\nspecs: rules.json\n")
    status, text = run("audit", settings, "--out", files)
    assert status == 1, text
    first, *rest = pdf_pages((files / "report.pdf").read_bytes())
    assert "The model breaks the rule “income > 60”" in first
    assert "Missing values are not covered" in " ".join(rest)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "verdict"), [("specs.json", "proved"), ("failing_specs.json", "violated")]
)
def test_the_german_samples_rules(run, german, tmp_path, name, verdict):
    folder = german.parent
    data = ("--data", folder / "german_credit.csv")
    cut_off = ("--favourable", "good", "--decline-above", "1/6")
    entries = run_verify(run, tmp_path, folder / "logistic.joblib", folder / name, *data, *cut_off)
    assert {entry["verdict"] for entry in entries} == {verdict}
