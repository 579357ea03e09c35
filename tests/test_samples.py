import math
import shutil

import joblib
import pandas as pd
import pytest

import evenhand
from evenhand.data.samples import write_sample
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


def recorded_sample(name, folder, **changes):
    keys = read_definition(write_sample(name, folder)).as_keys() | changes
    return evenhand.audit(None, folder / keys.pop("data"), jobs=1, **keys)


def gaps_of(result):
    return {(gap.group, gap.outcome, gap.basis): gap for gap in result.disparities}


def test_the_mortgage_sample_shows_what_was_planted(tmp_path):
    result = recorded_sample("mortgage", tmp_path)
    gaps = gaps_of(result)
    odds = gaps["Black", "approval", "controls"].odds_ratio
    assert odds.low < math.exp(-0.8) < odds.high
    surcharge = gaps["Black", "interest_rate", "controls"].difference
    assert surcharge.low < 0.25 < surcharge.high
    assert by_name(result)["Hispanic"].verdict == "flagged"
    assert gaps["Hispanic", "approval", "controls"].verdict == "clear"
    approvals, rates = result.summary
    assert "no gap was shown for Hispanic applicants" in approvals.detail
    assert "though within the tolerance" in rates.detail


def test_the_mortgage_samples_probabilities_find_the_gap_of_its_known_groups(tmp_path):
    races = ["White", "Black", "Hispanic", "Asian"]
    columns = {race: f"p_{race.lower()}" for race in races}
    grouping = {"name": "probable race", "probabilities": columns, "reference": "White"}
    result = recorded_sample("mortgage", tmp_path, groups=[grouping])
    ratio = by_name(result)["Black"].metrics.impact_ratio
    assert ratio.low < 0.71 < ratio.high < 0.85


def test_the_hiring_sample_shows_what_was_planted(tmp_path):
    result = recorded_sample("hiring", tmp_path)
    gaps = gaps_of(result)
    assert by_name(result)["Female"].verdict == "flagged"
    assert gaps["Female", "approval", "within"].verdict == "clear"
    assert gaps["Black", "approval", "within"].verdict == "flagged"


def test_the_second_quarter_shows_what_was_planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = read_definition(write_sample("second_quarter", tmp_path)).as_keys()
    result = evenhand.audit(keys.pop("model"), keys.pop("data"), jobs=1, **keys)
    worse = {change.group: change for change in result.since.groups if change.is_shown}
    assert worse.keys() == {"Black", "Hispanic"}
    assert worse["Black"].split.model.value / worse["Black"].change.value > 0.8
    assert worse["Hispanic"].split.applicants / worse["Hispanic"].change.value > 0.8
    assert result.since.split_caveats == ()
    moved = {(one.feature, one.group) for one in result.since.drift if one.is_shown and one.feature}
    assert moved == {("debt_ratio", "Hispanic")}
