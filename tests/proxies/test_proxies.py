"""The probes find what gives an attribute away, and the invariance check counts direct use."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from evenhand.analyses.proxies import analysis
from evenhand.stats.auroc import _delong_error, auroc, auroc_estimate, simultaneous_low
from tests.helpers import INPUTS, Rules, audit, finding, fitted


def probe(columns, attribute, **keys):
    """A proxy audit, with no model, of how well the columns tell the attribute."""
    frame = pd.DataFrame(columns).assign(group=attribute, decision="good")
    keys = {"decision": "decision", "inputs": list(columns), "groups": ["group"]} | keys
    return audit(None, frame, "proxy", **keys)


@pytest.mark.parametrize("count", [2, 4])
def test_auroc_agrees_with_scikit_learn_given_ties_and_weights(count):
    rng = np.random.default_rng(count)
    classes = rng.integers(count, size=300)
    weights = rng.uniform(1, 5, 300)
    scores = rng.integers(1, 4, (300, count)) + np.eye(count)[classes]
    scores /= scores.sum(axis=1, keepdims=True)
    theirs = scores[:, 1] if count == 2 else scores
    expected = roc_auc_score(classes, theirs, multi_class="ovr", sample_weight=weights)
    assert auroc(classes, scores, weights) == pytest.approx(expected)


@pytest.mark.parametrize("count", [2, 3])
def test_delong_agrees_with_the_bootstrap(count):
    rng = np.random.default_rng(0)
    classes = rng.integers(count, size=900)
    weights = rng.uniform(1, 3, 900)
    scores = rng.normal(size=(900, count)) + np.eye(count)[classes]
    resampled = auroc_estimate(classes, scores, weights, rng)
    width = 2 * 1.96 * _delong_error(classes, scores, weights)
    assert width == pytest.approx(resampled.high - resampled.low, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("sample_rows", [10_000, 600])
def test_a_planted_proxy_has_its_theoretical_auroc(monkeypatch, sample_rows):
    monkeypatch.setattr(analysis, "SAMPLE_ROWS", sample_rows)
    rng = np.random.default_rng(0)
    member = rng.random(1500) < 0.2
    result = probe({"noise": rng.normal(size=1500), "tell": rng.normal(member, 1)}, member)
    (proxy,) = result.proxy
    assert proxy.auroc.low < norm.cdf(2**-0.5) < proxy.auroc.high
    assert proxy.is_sampled == (sample_rows == 600)
    assert proxy.features[0].feature == "tell"
    assert proxy.features[1].auroc == pytest.approx(0.5, abs=0.06)
    assert finding(result, "proxy/group")


def test_noise_with_many_levels_does_not_leak():
    rng = np.random.default_rng(0)
    result = probe({"code": rng.integers(90, size=300).astype(str)}, rng.random(300) < 0.5)
    assert result.proxy[0].auroc.low < 0.5
    assert finding(result, "proxy/group") is None


def test_the_boosted_probe_sees_what_the_linear_one_misses():
    x, y = np.random.default_rng(0).normal(size=(2, 600))
    result = probe({"x": x, "y": y}, x * y > 0)
    assert result.proxy[0].auroc.value < 0.6
    assert result.proxy[0].boosted_auroc.value > 0.9
    assert finding(result, "proxy/group")


def test_a_one_row_group_leaves_the_others_unaffected():
    attribute = np.array(["a", "b"] * 100 + ["lone"])
    (proxy,) = probe({"tell": (attribute == "a") * 1}, attribute).proxy
    assert proxy.auroc.value == 1
    assert proxy.left_out == ("lone",)


def test_with_no_model_the_user_picks_the_columns():
    result = probe({"x": range(40)}, ["a", "b"] * 20, inputs=[])
    assert result.proxy[0].auroc is None
    assert any("no columns were named" in gap.text for gap in result.not_assessed)


def test_an_attribute_that_is_no_input_holds_by_construction(model, frame):
    result = audit(model, frame, "proxy", groups=["sex"], excluded=["age"])
    assert [check.is_input for check in result.invariance] == [False, False]
    assert [check.decisions_changed for check in result.invariance] == [0, 0]
    assert "no evidence of fairness" in finding(result, "not-inputs").detail


def test_direct_use_is_counted_and_kept_out_of_the_proxies(frame):
    model = fitted(frame, inputs=[*INPUTS, "sex"])
    flipped = frame.assign(sex=frame.sex.map({"female": "male", "male": "female"}))
    result = audit(model, frame, "proxy", groups=["sex"])
    (check,) = result.invariance
    assert check.decisions_changed == (model.predict(frame) != model.predict(flipped)).sum()
    assert check.scores_changed == len(frame)
    assert finding(result, "direct-use/sex").level == "flag"
    assert sorted(entry.feature for entry in result.proxy[0].features) == sorted(INPUTS)


def test_a_rule_on_one_age_is_caught(frame):
    model = Rules(lambda rows: (rows.income > 45) & (rows.age != 63))
    (check,) = audit(model, frame, "proxy", excluded=["age"]).invariance
    assert check.decisions_changed == (frame.income > 45).sum()


@pytest.mark.slow
@pytest.mark.parametrize("dummies", [["sex_female", "sex_male"], ["sex_male"]])
def test_an_attribute_that_enters_as_one_hot_columns_is_an_input(frame, dummies):
    frame = frame.join(pd.get_dummies(frame[["sex"]], dtype=int))
    model = fitted(frame, inputs=["income", *dummies])
    assert audit(model, frame, "proxy", groups=["sex"]).invariance[0].scores_changed == len(frame)


def test_unrelated_flags_are_not_taken_for_a_one_hot_set(frame):
    frame = frame.assign(
        is_female=frame.sex == "female", is_veteran=frame.sex.eq("male") & (frame.age > 50)
    )
    result = audit(fitted(frame, inputs=["is_female", "is_veteran"]), frame, "groups")
    assert result.scope.features == ("is_female", "is_veteran")


@pytest.mark.slow
def test_tiny_classes_do_not_hide_a_large_exposed_one():
    rng = np.random.default_rng(0)
    attribute = rng.choice(list("abcdef"), 800, p=[0.6, 0.32, 0.02, 0.02, 0.02, 0.02])
    result = probe({"tell": rng.normal(1.2 * (attribute == "b"))}, attribute)
    assert "whose group is b against the rest" in finding(result, "proxy/group").detail


@pytest.mark.slow
def test_one_group_that_only_trees_give_away_is_named():
    rng = np.random.default_rng(0)
    attribute = rng.choice(list("abcdefg"), 500, p=[0.16] * 6 + [0.04])
    tell = np.where(attribute == "c", 0, rng.choice([-1, 1], 500)) + rng.normal(0, 0.05, 500)
    result = probe({"tell": tell}, attribute)
    (proxy,) = result.proxy
    assert proxy.boosted_auroc.value < 0.7
    assert proxy.boosted_most_exposed == "c"
    assert proxy.exposures[0].low > 0.9
    assert proxy.not_singled_out == ("g",)
    detail = finding(result, "proxy/group").detail
    assert "whose group is c against the rest, the figure is 1.00" in detail


@pytest.mark.slow
def test_the_bound_for_the_easiest_of_many_groups_holds_for_them_all():
    rng = np.random.default_rng(0)
    inside = np.repeat([1, 0], [30, 300])
    truth = norm.cdf(0.5 * 2**-0.5)
    misses = 0
    for _ in range(40):
        best = max(roc_auc_score(inside, rng.normal(0.5 * inside)) for _ in range(10))
        if simultaneous_low(best, np.ones(30), np.ones(300), 10) > truth:
            misses += 1
    assert misses <= 3


def test_missing_values_do_not_make_an_attribute_inferable():
    rng = np.random.default_rng(0)
    attribute = rng.choice(["a", "b", None], 300)
    result = probe({"online": pd.isna(attribute) + rng.normal(0, 0.1, 300)}, attribute)
    assert result.proxy[0].missing_rows == pd.isna(attribute).sum()
    assert "people whose group is not known" in finding(result, "weak-proxies").detail


@pytest.mark.slow
def test_a_small_group_is_named_only_where_it_is_surely_given_away():
    rng = np.random.default_rng(0)
    attribute = np.repeat(list("abcd"), [130, 130, 25, 15])
    (proxy,) = probe({"tell": rng.normal(10 * (attribute == "c"))}, attribute).proxy
    assert proxy.exposures[0].group == "c"
    assert proxy.not_singled_out == ("d",)


def test_a_few_rows_that_are_alike_by_chance_are_no_proxy():
    rng = np.random.default_rng(0)
    attribute = np.repeat(["few", "many"], [6, 200])
    lucky = np.r_[np.linspace(0.6, 1.2, 6), rng.normal(size=200)]
    result = probe({"x": lucky}, attribute)
    assert result.proxy[0].auroc.low > 0.6
    assert "group is few were too few" in finding(result, "weak-proxies").detail
