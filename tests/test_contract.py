"""What every analysis must do. A new one is held to it as soon as its package exists."""

import json
from pathlib import Path

import joblib
import pytest
import yaml

from evenhand.analyses.stored import SECTIONS, AnalysisResults, AnalysisSettings
from evenhand.definition import Definition, read_definition
from evenhand.report.csv_tables import csv_tables
from evenhand.report.exports import expected_outputs
from evenhand.report.number import report_number
from evenhand.report.views import VIEWS
from evenhand.result import Audit, definition_of
from evenhand.runner import ANALYSES, run_audit
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.worker.preview import preview
from pages.work.answers import closed_answers_from, keys_from
from pages.work.draft import Draft
from pages.work.form.whole import form_for
from tests.helpers import INPUTS, applicants, fitted
from tests.helpers import audit as quick_audit

ROOT = Path(__file__).parent.parent
# One row's debt. It lies inside the column's range, so only that row's own results can show it.
TELLTALE = 4.31707
# A definition that asks for every analysis.
EVERYTHING = {
    "data": "applicants.csv",
    "model": "model.joblib",
    "decision": "final",
    "label": "outcome",
    "favourable": ["good"],
    "groups": [{"column": "sex"}, {"column": "age", "bands": [45]}],
    "local_law_144": {"sex": "sex", "race": "age"},
    "controls": ["debt"],
    "within": "housing",
    "amounts": [{"column": "income", "better": "higher"}],
    "counterfactuals": {"count": 2},
    "drivers": {"rows": 250},
    "reason_texts": {"Too little income": ["income"]},
    "alternatives": {"candidates": 2},
    "compare": ["other.joblib"],
    "compare_classes": {"other.joblib": ["bad", "good"]},
    "suite": "suite.yaml",
    "specs": "specs.json",
    "previous": "last.json",
    "previous_model": "other.joblib",
    "earlier_audits": ["last.json"],
    "date_column": "applied",
    "period": "month",
}
EARNS_ENOUGH = {
    "type": ">=",
    "left": {"type": "ArithmeticVariable", "name": "income"},
    "right": {"type": "ArithmeticConstant", "value": 40},
}
RULES = [{"name": "earns enough", "outcome": "good", "constraint_formula": EARNS_ENOUGH}]
# Settings that an analysis's results must follow, in spite of a cache.
CHANGES = {
    "reconciliation": [{"decline_above": 0.3}],
    "groups": [{"screen": 0.3}, {"costs": {"false_negative": 4}}],
    "proxy": [{"excluded": ["housing"]}, {"seed": 1}],
    "counterfactuals": [
        {"counterfactuals": {"count": 2, "sparsity": 2}},
        {"counterfactuals": {"count": 2, "scale": "range"}},
        {"features": {"income": {"change": "never"}}},
    ],
    "drivers": [{"drivers": {"rows": 100}}],
    "reasons": [{"score_bands": [0.2]}, {"decline_above": 0.3}],
    "local_law_144": [{"favourable": ["bad"]}],
    "cut_offs": [{"costs": {"false_negative": 4}}],
    "alternatives": [{"alternatives": {"candidates": 3}}, {"decline_above": 0.3}],
    "comparison": [{"compare": ["model.joblib"]}],
    "verification": [{"decline_above": 0.01}],
    "suite": [{"decline_above": 0.3}],
}
# Any other analysis is tried with fewer groups.
USUAL_CHANGE = {"groups": [{"column": "age", "bands": [40]}]}
ONLY_WHEN_ASKED = {"alternatives": "alternatives", "compare": "comparison"}
ONLY_WHEN_ASKED |= {"suite": "suite", "specs": "verification", "local_law_144": "local_law_144"}
ONLY_WHEN_ASKED |= {"controls": "controls", "within": "controls", "amounts": "amounts"}
ONLY_WHEN_ASKED |= {"previous": "since", "previous_model": "since"}
ONLY_WHEN_ASKED |= {"earlier_audits": "history", "date_column": "history"}

every_analysis = pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    frame = applicants()
    model = fitted(frame)
    joblib.dump(model, folder / "model.joblib")
    joblib.dump(fitted(frame, inputs=["debt", "housing"]), folder / "other.joblib")
    frame.loc[frame.income.idxmin(), "debt"] = TELLTALE
    frame["final"] = model.predict(frame[INPUTS])
    frame.loc[:9, "final"] = "bad"
    frame["applied"] = ["2026-01-15", "2026-02-15"] * (len(frame) // 2)
    last = quick_audit(model, applicants(seed=1), "groups", groups=EVERYTHING["groups"])
    (folder / "last.json").write_text(last.to_json())
    frame.to_csv(folder / "applicants.csv", index=False)
    suite = [{"type": "minimum_accuracy", "params": {"threshold": 0.5}}]
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite))
    (folder / "specs.json").write_text(json.dumps(RULES))
    return folder


def audited(folder, keys, cache=None):
    (folder / "audit.yaml").write_text(yaml.safe_dump(keys))
    definition = read_definition(folder / "audit.yaml")
    return run_audit(definition, load_inputs(definition, folder), Executor(1, cache))


@pytest.fixture(scope="module")
def whole(folder):
    return audited(folder, EVERYTHING, folder / "cache")


def alone(analysis):
    """The keys that ask for one analysis, and for no other that can be turned off."""
    unasked = {key for key, name in ONLY_WHEN_ASKED.items() if name != analysis.name}
    keys = {key: value for key, value in EVERYTHING.items() if key not in unasked}
    return keys | {"sections": [name for name in SECTIONS if name == analysis.name]}


def view_of(analysis):
    return next(view for view in VIEWS if view.name == analysis.name)


def results_in(audit):
    results = audit.model_dump(include=set(AnalysisResults.model_fields) - {"seconds"})
    for rule in (results["verification"] or {}).get("results", ()):
        rule.pop("seconds", None)
    return results


def parts_of(content):
    """Yield the content and everything inside it."""
    yield content
    if isinstance(content, dict | tuple):
        for part in content.values() if isinstance(content, dict) else content:
            yield from parts_of(part)


def test_every_package_is_listed_for_the_runner_and_for_the_views():
    packages = (ROOT / "engine" / "evenhand" / "analyses").glob("*/__init__.py")
    names = sorted(path.parent.name for path in packages)
    assert sorted(analysis.run.__module__.split(".")[2] for analysis in ANALYSES) == names
    assert sorted(view.name for view in VIEWS) == sorted(analysis.name for analysis in ANALYSES)
    assert set(SECTIONS) <= {analysis.name for analysis in ANALYSES}


@every_analysis
def test_it_runs_after_those_that_it_uses_and_is_shown(analysis, whole):
    assert analysis.name in whole.analyses, "EVERYTHING must ask for it"
    assert analysis.name not in whole.unavailable
    assert set(analysis.after) <= set(whole.analyses[: whole.analyses.index(analysis.name)])
    view = view_of(analysis)
    section = view.section(whole)
    assert section.key == analysis.name
    assert section.blocks
    assert view.methods(whole)
    assert any(table.file_name in csv_tables(whole) for table in view.tables)
    assert (ROOT / "pages" / f"{view.page}.py").is_file()
    findings = analysis.findings(whole, definition_of(whole))
    assert {finding.section for finding in findings} <= {analysis.name}


@every_analysis
def test_it_runs_alone_and_round_trips(analysis, folder):
    audit = audited(folder, alone(analysis), folder / "cache")
    assert analysis.name in audit.analyses
    reopened = Audit.from_json(audit.to_json())
    assert reopened == audit
    assert report_number(reopened) == audit.report_number
    assert report_number(reopened.without_rows()) == audit.report_number
    assert view_of(analysis).section(reopened).blocks
    assert set(csv_tables(reopened)) <= set(expected_outputs(definition_of(reopened)))


@every_analysis
def test_it_can_be_left_out(analysis, folder):
    keys = {key: EVERYTHING[key] for key in ("data", "model", "favourable", "groups")}
    audit = audited(folder, keys | {"sections": []})
    assert analysis.name not in audit.analyses, "list it in SectionName, or give it `applies`"
    assert view_of(analysis).section(audit) is None


def test_without_rows_no_analysis_keeps_a_rows_values(whole):
    assert str(TELLTALE) in whole.to_json()
    assert str(TELLTALE) not in whole.without_rows().to_json()
    # A broken rule still says which row its counterexample came from.
    assert '"row":' not in whole.without_rows().model_dump_json(exclude={"verification"})
    for part in parts_of(results_in(whole.without_rows())):
        if isinstance(part, tuple):
            assert not any(type(entry) is int for entry in part), "these look like rows' positions"
    for view in VIEWS:
        assert view.section(whole.without_rows()).blocks


def test_no_analysis_gives_an_estimate_for_a_small_group(folder):
    groups = ["sex", {"column": "age", "bands": [20]}]
    audit = audited(folder, EVERYTHING | {"groups": groups}, folder / "cache")
    records = [part for part in parts_of(results_in(audit)) if isinstance(part, dict)]
    about_it = [record for record in records if record.get("group") == "under 20"]
    assert about_it
    for record in about_it:
        assert not any(isinstance(part, dict) and "low" in part for part in parts_of(record)), (
            record
        )


@pytest.mark.slow
@every_analysis
def test_it_leaves_its_cache_when_a_setting_changes(analysis, folder):
    cache = folder / "cache"
    before = audited(folder, alone(analysis), cache)
    for change in CHANGES.get(analysis.name, [USUAL_CHANGE]):
        cached = audited(folder, alone(analysis) | change, cache)
        fresh = audited(folder, alone(analysis) | change)
        assert results_in(cached) == results_in(fresh), change
        assert view_of(analysis).section(cached) != view_of(analysis).section(before), change


def test_the_form_keeps_every_analysis_settings(folder):
    unset = AnalysisSettings.model_fields.keys() - EVERYTHING.keys()
    assert unset == {"sections", "train_data"}, "EVERYTHING must set each analysis's settings"
    definition = Definition(**EVERYTHING)
    files = dict.fromkeys(definition.file_names(), "hash")
    draft = Draft(answers=closed_answers_from(definition), files=files)
    form = form_for(draft, preview(load_inputs(definition, folder)), list)
    assert not form.problems
    kept = Definition(**keys_from(form.used))
    for key in AnalysisSettings.model_fields:
        assert getattr(kept, key) == getattr(definition, key), key
