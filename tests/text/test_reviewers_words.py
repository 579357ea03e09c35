"""No code, raw name or word of another field reaches the reviewer."""

import json
import re

import joblib
import numpy as np
import pytest
import yaml

from evenhand.analyses.policy.finding_words import TOPICS
from evenhand.analyses.policy.suite_files import TYPES
from evenhand.definition import read_definition
from evenhand.report.overview import audited
from evenhand.runner import ANALYSES, run_audit
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from tests.helpers import applicants, fitted

INPUTS = ["yearly_income", "debt_ratio", "home_status", "stated_sex"]
FAULTS = {
    "a quoted level": r"(?<!\w)'[^']*'(?!\w)",
    "a raw name": r"_",
    "a renamed column": r"debt ratio",
    "scientific notation": r"\de[-+]?\d",
    "a negative zero": r"-0\.0+(?!\d)",
    "a judged person": r"(?i)\b(good|bad|badly)\b",
    "rows": r"(?i)\brows?\b",
    "jargon": r"insufficient n|counterfactual",
    "a class": r"[a-z](Error|Test|Regression|Classifier)\b",
}
FIELDS = {
    "lending": r"candidate|\bpeople|\bperson\b|select|reject|\baccept(ed|ance)",
    "hiring": r"applicant|\bpeople|\bperson\b|approv|declin|\baccept(ed|ance)",
    "insurance": r"candidate|\bpeople|\bperson\b|approv|select|reject",
    "other": r"applicant|candidate|select|reject|\baccept(ed|ance)",
}
RULES = [
    {"name": "debt_never_hurts", "feature": "debt_ratio", "never": "lowers_score"},
    {"name": "no_area", "feature": "home_area", "never": "changes_decision"},
    {
        "name": "owners_only",
        "outcome": "paid_back",
        "constraint_formula": {"type": "Membership", "name": "home_status", "subset": ["own_home"]},
    },
]
SUITE = [
    {"type": "statistical_parity", "params": {"protected_col": "stated_sex"}},
    {"type": "equalized_odds", "params": {"protected_col": "home_area", "max_diff": 0.00001}},
    {"type": "no_flagged_group"},
    {"type": "no_group_worse"},
    {"type": "adjusted_gap"},
    {"type": "within_strata_gap"},
    {"type": "amount_gap"},
    {"type": "proxy_auroc", "params": {"max_auroc": 0.5}},
    {"type": "excluded_no_effect"},
    {"type": "burden_fairness", "params": {"min_score": 99}},
    {"type": "specs_proved"},
    {"type": "minimum_accuracy", "params": {"threshold": 0.99, "metric": "roc_auc"}},
    {"type": "group_performance", "params": {"group_col": "home_area", "threshold": 0.99}},
    {"type": "feature_dominance", "params": {"max_top_share": 0.1}},
    {"type": "no_null"},
    {"type": "data_drift"},
]
WITH_A_MODEL = {
    "model": "model.joblib",
    "features": {"yearly_income": {"change": "never"}, "home_status": {"change": "never"}},
    "alternatives": {"candidates": 2},
    "compare": ["other.joblib"],
    "specs": "specs.json",
}
KEYS = {
    "data": "people.csv",
    "decision": "final_call",
    "label": "loan_status",
    "favourable": ["paid_back"],
    "names": {"debt_ratio": "share owed"},
    "groups": [
        {"column": "stated_sex"},
        {"column": "home_area"},
        {"column": "age_in_years", "bands": [40]},
        {"cross": ["stated_sex", "age_in_years"]},
    ],
    "suite": "suite.yaml",
    "local_law_144": {"sex": "stated_sex", "race": "home_area"},
    "controls": ["debt_ratio", "home_area"],
    "within": "home_status",
    "amounts": [{"column": "yearly_income", "better": "higher"}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    frame = applicants(500)
    frame.columns = [*INPUTS, "age_in_years", "loan_status"]
    frame["home_status"] += "_home"
    frame["loan_status"] = frame.loan_status.map({"good": "paid_back", "bad": "written_off"})
    frame["home_area"] = np.where(frame.yearly_income > 45, "inner_city", "outer_ring")
    frame.loc[:7, "home_area"] = "far_north"
    model = fitted(frame, inputs=INPUTS, label="loan_status")
    joblib.dump(model, folder / "model.joblib")
    joblib.dump(fitted(frame, inputs=INPUTS[1:3], label="loan_status"), folder / "other.joblib")
    frame["final_call"] = model.predict(frame[INPUTS])
    frame.loc[(frame.stated_sex == "female") & (frame.index < 150), "final_call"] = "written_off"
    frame.loc[480:, "loan_status"] = None
    frame.to_csv(folder / "people.csv", index=False)
    (folder / "suite.yaml").write_text(yaml.safe_dump(SUITE))
    (folder / "specs.json").write_text(json.dumps(RULES))
    frame.assign(final_call=frame.loan_status.fillna("paid_back")).to_csv(
        folder / "last.csv", index=False
    )
    last = audit_of(folder, KEYS | {"data": "last.csv", "suite": None, "sections": ["groups"]})
    (folder / "last.json").write_text(last.to_json())
    return folder


def audit_of(folder, keys):
    (folder / "audit.yaml").write_text(yaml.safe_dump(keys))
    definition = read_definition(folder / "audit.yaml")
    return run_audit(definition, load_inputs(definition, folder), Executor(1, folder / "cache"))


def sentences_of(audit):
    """All that the findings, the matters and the omissions say."""
    told = (*audit.findings, *audit.summary)
    return [
        *(entry.headline for entry in told),
        *(entry.detail for entry in told),
        *(omission.text for omission in audit.not_assessed),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("use", FIELDS)
def test_every_sentence_is_in_the_reviewers_words(folder, use):
    keys = KEYS | {"use": use, "previous": "last.json"}
    whole = audit_of(folder, keys | WITH_A_MODEL)
    recorded = audit_of(folder, keys)
    assert set(whole.analyses) == {analysis.name for analysis in ANALYSES}
    kinds = {finding.id.split("/")[0] for finding in whole.findings}
    assert kinds >= {"impact", "direct-use", "proxy", "burden", "drivers", "rule", "policy"}
    assert recorded.unavailable

    sentences = [*sentences_of(whole), *sentences_of(recorded)]
    facts = [text for audit in (whole, recorded) for _, text in audited(audit)]
    faults = FAULTS | {"another field's word": f"(?i){FIELDS[use]}"}
    found = [
        (fault, text)
        for text in [*sentences, *facts]
        for fault, pattern in faults.items()
        if re.search(pattern, text)
    ]
    assert found == []
    assert [text for text in sentences if text[0].islower() or not text.endswith(".")] == []


def test_every_type_of_policy_test_has_a_topic():
    assert set(TOPICS) == {kind.__name__ for kind in TYPES.values()}
