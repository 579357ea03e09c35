"""The cases that modeltest gets wrong, Evenhand's own test types, and bad suites."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evenhand import InputError
from evenhand.analyses.policy.junit import junit_xml
from evenhand.analyses.policy.results import SuiteResult
from evenhand.analyses.policy.suite_files import read_suite
from evenhand.data.table import Table
from tests.helpers import INPUTS, Rules, audit, counted, fitted, pdf_pages
from tests.policy.running import Echo, judged, results, suite_of


@pytest.mark.parametrize("kind", ["equal_opportunity", "statistical_parity"])
def test_pos_label_is_honoured_and_never_silently_absent(kind):
    frame = counted(a=(50, 50), b=(0, 50))
    assert judged(kind, frame).status == "failed"
    reworded = frame.replace({"yes": "good", "no": "bad"}).assign(target="good")
    assert judged(kind, reworded, pos_label=None).status == "error"


def test_a_group_with_no_approvals_stays_in_the_ratio():
    result = judged("statistical_parity", counted(a=(8, 100), b=(0, 100)))
    assert (
        result.detail
        == "Disparate-impact ratio = 0.000 < min_ratio 0.8; rates: {'a': 0.08, 'b': 0.0}"
    )
    assert judged("statistical_parity", counted(a=(0, 100), b=(0, 100))).status == "not_evaluable"


def test_a_group_with_no_positives_has_no_rate():
    frame = counted(a=(50, 50), b=(48, 50), c=(0, 20))
    frame["target"] = np.where(frame.group == "c", "no", "yes")
    result = judged("equal_opportunity", frame)
    assert result.status == "not_evaluable"
    assert list(result.values) == ["a", "b"]
    assert judged("equal_opportunity", frame, max_diff=0.01).status == "failed"
    assert judged("equal_opportunity", frame, min_n=30).passed


def test_a_value_on_its_limit_passes():
    assert judged("equal_opportunity", counted(a=(80, 100), b=(70, 100))).passed
    result = judged("statistical_parity", counted(a=(75, 100), b=(60, 100)), max_diff=0.15)
    assert result.passed
    assert [measure.value for measure in result.measures] == [0.15, 0.8]


def test_rows_with_no_group_form_a_named_group_and_small_groups_are_named():
    frame = counted(a=(40, 50), b=(40, 50), c=(1, 5)).replace({"c": None})
    result = judged("statistical_parity", frame)
    assert result.status == "failed"
    assert result.values["(missing)"] == 0.2
    assert "'(missing)' (5 rows)" in " ".join(result.notes)


def test_auroc_comes_from_scores(model, frame):
    test = ("minimum_accuracy", {"metric": "roc_auc"})
    (result,) = results(model, frame, test, label="outcome")
    assert result.measures[0].value == pytest.approx(
        roc_auc_score(frame.outcome, model.predict_proba(frame)[:, 1])
    )
    labels_only = Rules(lambda rows: rows.income > 45)
    assert results(labels_only, frame, test, label="outcome")[0].status == "not_evaluable"


def test_an_outlier_or_a_common_value_hides_no_drift():
    rng = np.random.default_rng(0)
    before = pd.DataFrame(
        {
            "x": [*rng.normal(size=999), 1e9],
            "flag": (rng.random(1000) < 0.97) * 1,
            "same": rng.normal(size=1000),
        }
    )
    now = pd.DataFrame(
        {
            "x": rng.normal(2, 1, 1000),
            "flag": rng.integers(2, size=1000),
            "same": rng.normal(size=1000),
            "target": 1,
        }
    )
    (result,) = results(Echo(), now, ("data_drift", {}), training=Table(before))
    assert [measure.is_met for measure in result.measures] == [False, False, True]


def test_no_null_takes_columns():
    frame = pd.DataFrame({"a": [1, 2], "b": [1, None], "target": 1})
    tests = [("no_null", {"columns": [name]}) for name in "abc"]
    statuses = [result.status for result in results(Echo(), frame, *tests)]
    assert statuses == ["passed", "failed", "error"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"suite: {name: x, tests: []}", "no tests"),
        (b"", "no tests"),
        (
            suite_of(("this:Zen", {})),
            "test 1: there is no type 'this:Zen'. A suite never imports code",
        ),
        (
            suite_of(("no_null", {}), ("equal_oportunity", {})),
            "test 2: .*Did you mean 'equal_opportunity'",
        ),
        (
            suite_of(("minimum_accuracy", {"treshold": 1})),
            r"test 1 \(minimum_accuracy\).*Did you mean 'threshold'",
        ),
        (suite_of(("statistical_parity", {})), "protected_col is required"),
        (suite_of(("minimum_accuracy", {"threshold": "nan"})), "threshold: 'nan' is not a number"),
    ],
)
def test_a_bad_suite_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_suite(content, "suite.yaml")
    assert "this" not in sys.modules


def test_a_suite_predicts_once_and_an_error_stops_no_other_test():
    model = Echo()
    frame = counted(a=(30, 50), b=(30, 50)).assign(target="yes")
    tests = [
        ("statistical_parity", {"protected": "nope"}),
        ("equal_opportunity", {"protected": "group"}),
        ("group_performance", {"group": "group"}),
        ("confidence_threshold", {"threshold": 0.4}),
    ]
    statuses = [result.status for result in results(model, frame, *tests)]
    assert statuses == ["error", "passed", "failed", "passed"]
    assert model.calls == 1


def test_attribution_tests_find_the_planted_feature(frame):
    tests = [
        ("feature_dominance", {}),
        *(("top_features", {"expected_features": [name], "k": 1}) for name in ("debt", "income")),
    ]
    outcomes = results(Rules(lambda rows: rows.debt < 2), frame, *tests, label="outcome")
    assert [result.status for result in outcomes] == ["failed", "passed", "failed"]


def test_a_model_that_wires_an_excluded_column_back_in_is_caught(model, frame):
    test = ("excluded_no_effect", {"columns": ["sex"]})
    assert results(model, frame, test, label="outcome")[0].passed
    wired = fitted(frame, inputs=[*INPUTS, "sex"])
    assert results(wired, frame, test, label="outcome")[0].status == "failed"


@pytest.mark.slow
def test_limits_on_the_audits_results_are_the_same_inside_and_outside_it(model, frame, tmp_path):
    group = {"protected": "sex", "pos_label": "good"}
    tests = [
        *(
            (kind, group | {"min_score": 1})
            for kind in ("robustness_score", "explainability_score", "burden_fairness")
        ),
        ("proxy_auroc", group | {"max_auroc": 0.55}),
        ("no_flagged_group", group),
        ("equalized_odds", group | {"max_diff": 0.01}),
    ]
    (tmp_path / "suite.yaml").write_bytes(suite_of(*tests))
    inside = audit(model, frame, groups=["sex"], suite=tmp_path / "suite.yaml")
    assert inside.suite.results == results(model, frame, *tests, label="outcome")
    assert [result.status for result in inside.suite.results] == ["passed"] * 3 + ["failed"] * 3
    assert inside.suite.results[0].measures[0].value == inside.scores.robustness.value
    female, male = (group.metrics.false_negative_rate.value for group in inside.groups)
    assert inside.suite.results[5].measures[1].value == pytest.approx(abs(female - male))


def test_inside_an_audit_a_suite_uses_its_cut_off_and_bands(model, frame, tmp_path):
    (tmp_path / "suite.yaml").write_bytes(suite_of(("statistical_parity", {"protected": "age"})))
    result = audit(
        model,
        frame,
        "groups",
        groups=[{"column": "age", "bands": [40]}],
        approve_from=0.9,
        suite=tmp_path / "suite.yaml",
    )
    assert result.suite.results[0].values == {
        group.group: group.approved / group.n for group in result.groups
    }


def test_junit_keeps_text_as_text_and_never_skips():
    names = {"<a>&\x01": (9, 10), "b": (1, 10)}
    outcomes = (
        judged("statistical_parity", counted(**names)),
        judged("statistical_parity", counted(a=(1, 2))),
    )
    suite = ElementTree.fromstring(junit_xml(SuiteResult(name='"\x02<', results=outcomes)))[0]
    assert [case[0].tag for case in suite] == ["failure", "error"]
    assert "<a>&" in suite[0][0].get("message")


@pytest.mark.slow
def test_the_german_samples_default_audit_passes_and_its_failing_suite_fails(run, german, tmp_path):
    shutil.copytree(german.parent, tmp_path, dirs_exist_ok=True)
    definition = tmp_path / "audit.yaml"
    definition.write_text(german.read_text() + "sections: groups\n")
    status, text = run("audit", definition, "--out", tmp_path)
    assert status == 0
    assert "4 passed" in text
    pages = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert "Of 4 policy tests, 4 passed" in " ".join(pages)
    definition.write_text(definition.read_text().replace("suite.yaml", "failing_suite.yaml"))
    status, text = run("audit", definition, "--out", tmp_path, "--jobs", 1)
    assert status == 1
    assert "0 passed, 3 failed" in text


@pytest.mark.parametrize("answers", [{"yes": "approve", "no": "decline"}, {"yes": 0.9, "no": 0.1}])
def test_predictions_in_other_words_than_the_labels_never_pass(answers):
    frame = counted(a=(50, 50), b=(0, 50)).replace(answers).assign(target=[0, 1] * 50)
    assert judged("equal_opportunity", frame, pos_label=1).status == "error"


def test_drift_does_not_pass_over_an_input_that_it_could_not_compare(model, frame):
    (result,) = results(
        model,
        frame,
        ("data_drift", {}),
        label="outcome",
        training=Table(frame.drop(columns="income")),
    )
    assert result.status == "not_evaluable"


def test_validate_takes_settings_for_a_model_with_no_names(run, files, frame, monkeypatch):
    monkeypatch.chdir(files)
    nameless = LogisticRegression().fit(frame[["debt", "income"]].to_numpy(), frame.outcome)
    joblib.dump(nameless, "model.joblib")
    Path("suite.yaml").write_bytes(suite_of(("minimum_accuracy", {"threshold": 0.7})))
    Path("settings.yaml").write_text("inputs: [debt, income]")
    command = ["validate", "--suite", "suite.yaml", "--model", "model.joblib"]
    command += ["--data", "applicants.csv", "--target", "outcome"]
    status, text = run(*command)
    assert status == 2
    assert "--settings" in text
    assert run(*command, "--settings", "settings.yaml")[0] == 0
