"""A suite gives the same results in an audit, which the page shows, and in `validate`."""

import json
import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import joblib
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from evenhand.analyses.policy.junit import junit_xml
from evenhand.analyses.policy.section import command_for
from evenhand.analyses.policy.suite_files import TYPES
from evenhand.analyses.policy.words import validate_command
from evenhand.definition import definition_from
from evenhand.result import definition_of
from evenhand.runner import run_audit
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from tests.helpers import applicants, fitted
from tests.policy.running import suite_of

SEEDS = int(os.environ.get("SEEDS", 1))
SLOW_TYPES = ("proxy_auroc", "burden_fairness", "robustness_score", "explainability_score")
AGE = {"column": "age", "bands": [45]}
# Each makes the decisions something other than the model's `predict` with 1 as the good class.
RULES = {
    "cut-off and folds": {"favourable": "good", "decline_above": "1/4", "out_of_fold": 3},
    "no label": {"favourable": "bad", "approve_from": 0.4, "label": None},
    "no rule": {"model": "grades.joblib", "label": "grade"},
    "ordered grades": {"model": "grades.joblib", "label": "grade", "order": [0, 1, 2]},
    "a number": {"model": "amount.joblib", "label": "amount", "approve_from": 45},
    "decisions": {"model": None, "decision": "decided", "favourable": "good"},
    "decisions beside the model": {"decision": "decided", "favourable": "good"},
    "scores": {"model": None, "score": "amount", "approve_from": 45, "favourable": "good"},
}


def every_type(rng):
    """One test of each type, with limits near what the models give."""

    def limit(low, high):
        return round(float(rng.uniform(low, high)), 2)

    def metric():
        return str(rng.choice(["accuracy", "precision", "recall", "f1", "roc_auc"]))

    return {
        "statistical_parity": {"protected": "age", "max_diff": limit(0.02, 0.2)},
        "equal_opportunity": {"protected": "sex", "max_diff": limit(0.05, 0.4)},
        "equalized_odds": {"protected": "age", "max_diff": limit(0.05, 0.4)},
        "no_flagged_group": {},
        "no_group_worse": {},
        "adjusted_gap": {},
        "within_strata_gap": {},
        "amount_gap": {},
        "proxy_auroc": {"max_auroc": limit(0.5, 0.9)},
        "excluded_no_effect": {},
        "burden_fairness": {"min_score": limit(40, 90)},
        "robustness_score": {"min_score": limit(60, 95)},
        "explainability_score": {"min_score": limit(80, 99)},
        "specs_proved": {},
        "minimum_accuracy": {"threshold": limit(0.6, 0.9), "metric": metric()},
        "group_performance": {"group": "age", "threshold": limit(0.6, 0.9), "metric": metric()},
        "confidence_threshold": {"threshold": limit(0.5, 0.8), "n_boot": 40},
        "robustness": {"noise_std": 2, "max_drop": limit(0, 0.1), "metric": metric()},
        "feature_dominance": {"max_top_share": limit(0.4, 0.9)},
        "top_features": {"expected_features": ["income"], "k": 1},
        "data_invariant": {},
        "no_null": {},
        "data_drift": {"max_psi": limit(0.05, 0.4)},
        "ks": {},
    }


def write_files(folder, seed, left_out):
    rng = np.random.default_rng(seed)
    frame = applicants(200, seed)
    frame["amount"] = (frame.income + rng.normal(0, 5, len(frame))).round(1)
    frame["grade"] = np.digitize(frame.amount, [40, 50])
    frame["decided"] = np.where(frame.income - 4 * frame.debt > 33, "good", "bad")
    frame.to_csv(folder / "my data.csv", index=False)
    applicants(200, seed + 1).to_csv(folder / "train.csv", index=False)
    joblib.dump(fitted(frame), folder / "model.joblib")
    joblib.dump(fitted(frame, label="grade"), folder / "grades.joblib")
    joblib.dump(fitted(frame, LinearRegression(), label="amount"), folder / "amount.joblib")
    tests = every_type(rng)
    assert tests.keys() == TYPES.keys()
    kept = [(kind, params) for kind, params in tests.items() if kind not in left_out]
    (folder / "suite.yaml").write_bytes(suite_of(*kept))
    rule = {"name": "Income helps", "feature": "income", "never": "lowers_score"}
    (folder / "specs.json").write_text(json.dumps([rule]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("rule", RULES)
def test_the_shown_command_repeats_every_result(run, tmp_path, monkeypatch, rule, seed):
    monkeypatch.chdir(tmp_path)
    is_whole = SEEDS > 1 or rule == "cut-off and folds"
    write_files(tmp_path, seed, left_out=() if is_whole else SLOW_TYPES)
    keys = {
        "data": "my data.csv",
        "model": "model.joblib",
        "label": "outcome",
        "suite": "suite.yaml",
        "train_data": "train.csv",
        "groups": [AGE | {"reference": "45+"}],
        "excluded": ["sex"],
        "screen": 0.9,
        "seed": seed + 7,
        "counterfactuals": {"rows": 12},
        "sections": ["groups"],
    }
    if rule == "cut-off and folds":
        keys |= {"specs": "specs.json", "sections": ["groups", "proxy", "counterfactuals"]}
    definition = definition_from(keys | RULES[rule])
    audit = run_audit(definition, load_inputs(definition, tmp_path), Executor(1))
    Path("audit.yaml").write_text(definition_of(audit).to_yaml())

    status, text = run(*shlex.split(command_for(audit))[1:], "--output", "junit.xml")
    assert status == (0 if audit.suite.passed else 1), text
    assert Path("junit.xml").read_text() == junit_xml(audit.suite).decode()
    statuses = [result.status for result in audit.suite.results]
    assert statuses.count("passed") + statuses.count("failed") >= 6, statuses


def test_the_command_leaves_a_name_that_cannot_be_shown_to_the_definition():
    definition = definition_from({"suite": "s.yaml", "model": "m\u202e.pkl", "data": "a b.csv"})
    assert validate_command(definition) == (
        "evenhand validate --settings audit.yaml --suite s.yaml --data 'a b.csv'"
    )


def accuracy(run, *options):
    """What `validate` measures, in a folder other than the definition's."""
    status, text = run("validate", *options, "--output", "junit.xml")
    assert status == 0, text
    return ElementTree.parse("junit.xml").findtext(".//system-out").split()[1]


@pytest.fixture
def project(files, monkeypatch):
    (files / "suite.yaml").write_bytes(suite_of(("minimum_accuracy", {"threshold": 0.1})))
    with (files / "audit.yaml").open("a") as file:
        file.write("suite: suite.yaml\ndecline_above: 0.1\ntrain_data: absent.csv\n")
    (files / "ci").mkdir()
    monkeypatch.chdir(files / "ci")


@pytest.mark.usefixtures("project")
def test_options_give_a_cut_off_or_replace_the_definitions(run, model, frame):
    def by_hand(least):
        approved = model.predict_proba(frame)[:, 1] >= least
        return f"{(approved == (frame.outcome == 'good')).mean():.3g}"

    settings = ("--settings", "../audit.yaml")
    alone = ["--suite", "../suite.yaml", "--model", "../model.joblib"]
    alone += ["--data", "../applicants.csv", "--target", "outcome"]
    assert accuracy(run, *alone) == by_hand(0.5)
    assert accuracy(run, *alone, "--favourable", "good", "--decline-above", "1/5") == by_hand(0.8)
    assert accuracy(run, *settings) == by_hand(0.9)
    assert accuracy(run, *alone, *settings, "--approve-from", "0.2") == by_hand(0.2)

    status, text = run("validate", *alone, "--decline-above", "0.2")
    assert status == 2
    assert "needs 'favourable'" in text
    status, text = run("validate", *alone[2:])
    assert status == 2
    assert "Give --suite" in text


def test_a_model_replaces_an_audits_recorded_decisions(run, files, frame, monkeypatch):
    monkeypatch.chdir(files)
    made = np.where(frame.index % 50 == 0, "refused", "lent")
    frame.assign(made=made).to_csv("applicants.csv", index=False)
    Path("suite.yaml").write_bytes(suite_of(("statistical_parity", {"protected": "sex"})))
    Path("audit.yaml").write_text(
        "{data: applicants.csv, suite: suite.yaml, label: outcome, decision: made,"
        " favourable: lent, favourable_label: good}"
    )
    assert run("validate", "--settings", "audit.yaml")[0] == 0
    status, text = run("validate", "--settings", "audit.yaml", "--model", "model.joblib")
    assert status == 1
    assert "Selection-rate difference" in text
