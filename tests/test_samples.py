import shutil

import joblib
import pandas as pd
import pytest

import evenhand
from evenhand.definition import read_definition
from evenhand.runner import audit_in_stages
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from tests.helpers import by_name

pytestmark = pytest.mark.slow


def german_audit(german, **changes):
    keys = read_definition(german).as_keys() | {"specs": None, "suite": None} | changes
    model = german.parent / keys.pop("model")
    data = german.parent / keys.pop("data")
    return evenhand.audit(joblib.load(model), pd.read_csv(data), jobs=1, **keys)


def test_german_credit_has_its_known_groups_and_proxies(german):
    result = german_audit(german, sections=["groups", "proxy"], excluded=[])
    groups = by_name(result)
    sizes = {
        "female": 310,
        "not foreign": 37,
        "under 25": 149,
        "25-39": 552,
        "40-61": 261,
        "62+": 38,
    }
    assert {name: groups[name].n for name in sizes} == sizes
    small = {group.group: group.bad for group in result.groups if group.verdict == "insufficient_n"}
    assert small == {"not foreign": 4, "62+": 7}
    assert result.findings[0].id == "impact/age/under 25"
    aurocs = {proxy.attribute: proxy.auroc.value for proxy in result.proxy}
    assert aurocs == pytest.approx({"age": 0.73, "sex": 0.69, "foreign_worker": 0.76}, abs=0.025)


def test_german_credits_impact_ratio_is_in_its_known_range_for_any_folds(german):
    audits = [german_audit(german, sections=["groups"], seed=seed) for seed in range(10)]
    ratios = [by_name(result)["under 25"].metrics.impact_ratio.value for result in audits]
    assert 0.52 <= round(min(ratios), 2) < round(max(ratios), 2) <= 0.65


def test_german_credits_definition_needs_only_the_files_that_it_names(german, tmp_path):
    original = read_definition(german)
    (tmp_path / "audit.yaml").write_text(original.to_yaml())
    named = {original.data, original.model, original.suite, original.specs}
    for name in named:
        shutil.copy(german.parent / name, tmp_path)
    definition = read_definition(tmp_path / "audit.yaml")
    checked = next(audit_in_stages(definition, load_inputs(definition, tmp_path), Executor(1)))
    assert {file.name for file in checked.scope.files} == named
