"""Limits that cannot fail, and what CI is told."""

from xml.etree import ElementTree

import pytest

import evenhand
from evenhand import InputError
from evenhand.analyses.policy.junit import junit_xml
from evenhand.analyses.policy.results import Measure, PolicyResult, SuiteResult
from evenhand.analyses.policy.suite_files import TYPES, read_suite
from tests.helpers import counted, pdf_pages
from tests.policy.running import judged, suite_of

SEX = {"protected": "sex"}
CANNOT_FAIL = [
    ("statistical_parity", SEX | {"max_diff": 10}),
    ("statistical_parity", SEX | {"max_diff": 1, "min_ratio": 0}),
    ("equal_opportunity", SEX | {"max_diff": 1}),
    ("equalized_odds", SEX | {"max_diff": "100%"}),
    ("proxy_auroc", {"max_auroc": 70}),
    ("burden_fairness", {"min_score": 0}),
    ("robustness_score", {"min_score": 0.8}),
    ("explainability_score", {"min_score": "80%"}),
    ("minimum_accuracy", {"threshold": 0}),
    ("group_performance", {"threshold": -1}),
    ("confidence_threshold", {"threshold": 0}),
    ("confidence_threshold", {"threshold": 85, "bound": "upper"}),
    ("robustness", {"max_drop": 5}),
    ("robustness", {"noise_std": 0}),
    ("feature_dominance", {"max_top_share": 90}),
    ("data_invariant", {"max_null_ratio": 2, "expected_columns": ["sex"]}),
    ("data_invariant", {"max_null_ratio": 1}),
    ("data_invariant", {"max_null_ratio": -1}),
    ("data_drift", {"max_psi": 25}),
    ("ks", {"min_p_value": 0}),
]


@pytest.mark.parametrize(("kind", "params"), CANNOT_FAIL)
def test_a_limit_that_cannot_fail_is_refused(kind, params):
    with pytest.raises(InputError, match=rf"test 1 \({kind}\).*(cannot|can hardly) fail"):
        read_suite(suite_of((kind, params)), "suite.yaml")


def test_every_type_with_a_limit_has_such_a_case():
    with_limits = {
        kind
        for kind, test in TYPES.items()
        if any(field.annotation == int | float for field in test.model_fields.values())
    }
    assert with_limits == {kind for kind, _ in CANNOT_FAIL}


def test_the_classes_refuse_it_too_and_say_what_to_write():
    with pytest.raises(InputError, match=r"max_diff: .* For 10%, write 0\.1\."):
        evenhand.EqualOpportunityTest("sex", max_diff=10)


@pytest.mark.parametrize("off", [{"max_diff": 1}, {"min_ratio": 0}])
def test_one_of_two_limits_may_be_turned_off(off):
    frame = counted(a=(90, 100), b=(30, 100))
    assert judged("statistical_parity", frame, **off).status == "failed"


@pytest.mark.slow
def test_a_saved_audit_with_such_a_limit_still_opens(full_audit, tmp_path):
    measure = Measure(name="TPR gap", value=0.5, limit=10, bound="at most", is_met=True)
    result = PolicyResult(name="EqualOpportunityTest", status="passed", measures=(measure,))
    saved = full_audit.model_copy(update={"suite": SuiteResult(name="Old", results=(result,))})
    opened = evenhand.Audit.from_json(saved.to_json())
    evenhand.write_outputs(opened, tmp_path)
    assert "at most 10" in " ".join(pdf_pages((tmp_path / "report.pdf").read_bytes()))


def test_tests_that_would_not_run_are_refused():
    content = b"suite:\n  tests: [{type: no_null}]\ntests: [{type: minimum_accuracy}]"
    with pytest.raises(InputError, match="would not run"):
        read_suite(content, "suite.yaml")


def test_no_results_are_no_pass():
    assert not SuiteResult(name="Empty", results=()).passed


def test_junit_shows_a_character_that_would_reorder_its_line():
    result = judged("statistical_parity", counted(**{"a\u202e": (9, 10), "b": (1, 10)}))
    named = result.model_copy(update={"about": "\u202e"})
    text = junit_xml(SuiteResult(name="\u202e", results=(named, named))).decode()
    assert "\u202e" not in text
    assert "StatisticalParityTest[[U+202E]] 2" in text


def test_junit_names_are_distinct_and_a_lone_test_keeps_its_class_name():
    tests = [
        ("StatisticalParityTest", "sex"),
        ("StatisticalParityTest", "race"),
        ("StatisticalParityTest", "sex"),
        ("EqualOpportunityTest", "sex"),
        ("NoNullTest", ""),
        ("NoNullTest", ""),
    ]
    results = [PolicyResult(name=name, about=about, status="passed") for name, about in tests]
    suite = ElementTree.fromstring(junit_xml(SuiteResult(name="All", results=results)))[0]
    assert [case.get("name") for case in suite] == [
        "StatisticalParityTest[sex]",
        "StatisticalParityTest[race]",
        "StatisticalParityTest[sex] 2",
        "EqualOpportunityTest",
        "NoNullTest",
        "NoNullTest 2",
    ]
