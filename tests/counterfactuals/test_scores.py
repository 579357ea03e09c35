from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.counterfactuals.scores import fairness
from evenhand.stats.sampling import stratified_sample
from tests.helpers import Rules, audit, by_name, finding


def threshold_audit(x, group, **settings):
    """The model approves from x = 60, so every counterfactual is known."""
    frame = pd.DataFrame({"x": x, "group": group})
    settings = {"scale": "range"} | settings
    model = Rules(lambda rows: rows.x >= 60)
    return audit(model, frame, inputs=["x"], groups=["group"], counterfactuals=settings)


def test_the_three_scores_follow_their_definitions():
    x = np.random.default_rng(0).integers(0, 101, 120)
    group = np.where(np.arange(120) % 3 == 0, "a", "b")
    result = threshold_audit(x, group)
    span = np.ptp(x)
    distance = np.where(x >= 60, x - 59, 60 - x) / span + 0.1
    assert [entry.distance for entry in result.counterfactuals] == pytest.approx(distance)

    alike = [(a, b) for a, b in combinations(x, 2) if (a >= 60) == (b >= 60)]
    relative = distance.mean() / np.mean([abs(a - b) / span + 0.1 * (a != b) for a, b in alike])
    assert result.scores.robustness.value == pytest.approx(100 * relative / (relative + 0.05))
    assert result.scores.explainability.value == 100

    burdens = [(distance * (x < 60))[group == name].mean() for name in "ab"]
    assert [entry.metrics.burden.value for entry in result.groups] == pytest.approx(burdens)
    score = result.scores.fairness["group"]
    assert score.value == pytest.approx(100 * (1 - abs(burdens[0] - burdens[1]) / sum(burdens)))
    assert score.low is None
    assert score.high is None
    assert by_name(result)["a"].metrics.burden.method == "bootstrap, rough"
    assert finding(result, "burden/group").level == "note"


@pytest.mark.parametrize(
    ("burdens", "score"), [([2, 2, 2], 100), ([0, 0, 5], 0), ([1, 2, 3], 200 / 3)]
)
def test_fairness_runs_from_one_bearing_all_to_equal(burdens, score):
    assert fairness(np.array(burdens, dtype=float)) == pytest.approx(score)


def test_a_planted_difference_in_burden_beats_the_permutation_baseline():
    x = np.r_[np.arange(0, 20), np.arange(60, 80), np.arange(40, 80)]
    result = threshold_audit(x, ["far"] * 40 + ["near"] * 40)
    assert by_name(result)["far"].metrics.impact_ratio.value == 1
    assert result.search.baselines[0].p_value < 0.01
    assert "group is far need larger changes" in finding(result, "burden/group").headline


@pytest.mark.slow
def test_a_group_declined_more_often_at_the_same_distances_has_no_further_to_go():
    declined = np.arange(0, 60)
    x = np.r_[declined, declined, np.full(80, 80), declined, np.full(140, 80)]
    result = threshold_audit(x, ["often"] * 200 + ["seldom"] * 200)
    often, seldom = result.search.burdens
    assert often.distance.value == pytest.approx(seldom.distance.value)
    assert often.burden.value == pytest.approx(0.6 * often.distance.value)
    burden = finding(result, "burden/group")
    assert burden.level == "note"
    assert "group is often more often than people whose group is seldom" in burden.headline


def test_a_sampled_burden_states_the_rows_searched():
    x = np.tile(np.arange(100), 10)
    result = threshold_audit(x, ["a"] * 500 + ["b"] * 500, rows=16)
    burden = finding(result, "burden/group")
    assert f"among {result.search.burdens[0].searched} searched" in burden.detail
    assert "Too few people were searched" in burden.headline
    assert "distance/group" in {gap.id for gap in result.not_assessed}


def test_explainability_scores_by_the_number_of_features_changed():
    frame = pd.DataFrame(np.tril(np.ones((8, 7), dtype=int), -1), columns=list("abcdefg"))
    result = audit(Rules(lambda rows: rows.sum(axis=1) == 7), frame, "counterfactuals")
    assert [len(entry.changes) for entry in result.counterfactuals] == [7, 6, 5, 4, 3, 2, 1, 1]
    assert result.scores.explainability.value == (0 + 0 + 20 + 50 + 75 + 90 + 100 + 100) / 8


def test_a_row_with_no_way_out_counts_at_the_largest_distance():
    frame = pd.DataFrame({"x": [0, 5, 10] * 20, "group": ["a"] * 30 + ["b"] * 30})
    model = Rules(lambda rows: (rows.x >= 10) & (rows.group == "a"))
    result = audit(model, frame, groups=["group"], counterfactuals={"scale": "range"})
    assert by_name(result)["b"].metrics.burden.value == pytest.approx(1.1)
    assert [entry.without_counterfactual for entry in result.search.burdens] == [0, 30]
    assert finding(result, "no-counterfactual")
    assert "no way was found" in finding(result, "burden/group").headline


def test_a_sample_keeps_a_small_group_whole_and_is_weighted_back():
    x = np.random.default_rng(0).integers(0, 101, 3000)
    group = np.where(np.arange(3000) < 40, "small", "large")
    result = threshold_audit(x, group, rows=150)
    truth = np.where(x < 60, (60 - x) / 100 + 0.1, 0)
    small = by_name(result)["small"].metrics.burden
    large = by_name(result)["large"].metrics.burden
    assert result.search.scope == "sample"
    assert len(result.counterfactuals) == 150
    assert small.value == pytest.approx(truth[:40].mean())
    assert large.low < truth[40:].mean() < large.high


def test_sample_weights_are_unbiased():
    rng = np.random.default_rng(0)
    strata = [rng.choice(3, 500, p=[0.9, 0.08, 0.02]), rng.choice(2, 500)]
    values = rng.normal(strata[0] * 5, 1)
    samples = (stratified_sample(strata, 60, rng) for _ in range(400))
    totals = [values[rows] @ weights for rows, weights in samples]
    assert np.mean(totals) == pytest.approx(values.sum(), abs=3 * np.std(totals) / 20)


def test_declined_rows_only_is_said():
    result = threshold_audit(np.arange(100), ["a", "b"] * 50, rows="declined")
    assert [entry.row for entry in result.counterfactuals] == list(range(60))
    assert "only the 60 people whom the model declines" in finding(result, "scores").detail
