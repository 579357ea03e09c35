"""The curves of cut-offs, against whole audits at those cut-offs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from evenhand.analyses.cut_offs.section import ratio_plot, ratio_table
from tests.helpers import audit, by_name, fitted


@pytest.mark.slow
@pytest.mark.parametrize("key", ["decline_above", "approve_from"])
def test_each_point_of_the_curves_is_an_audit_at_that_cut_off(frame, key):
    model = fitted(frame, RandomForestClassifier(10, random_state=0))
    keys = {"groups": [{"column": "sex", "reference": "male"}], "costs": {"false_negative": 5}}
    curves = audit(model, frame, "cut_offs", **keys, **{key: "1/6"}).cut_offs
    for threshold in (curves.own, 0.3, 0.8):
        other = audit(model, frame, "groups", **keys, **{key: threshold})
        index = curves.thresholds.index(threshold)
        assert curves.groups[0].ratios[index].value == other.groups[0].metrics.impact_ratio.value
        assert curves.approval_rates[index] == other.scope.approved / 300
        total_cost = sum(group.metrics.expected_cost.value * group.n for group in other.groups)
        assert curves.costs[index] == pytest.approx(total_cost / 300)


def test_each_point_of_a_curve_is_the_audit_at_that_cut_off_where_the_reference_moves():
    rng = np.random.default_rng(0)
    group = np.repeat(["steady", "spread", "low"], 200)
    score = rng.normal(np.repeat([0.6, 0.55, 0.45], 200), np.repeat([0.1, 0.25, 0.15], 200))
    frame = pd.DataFrame({"group": group, "score": score})
    keys = {"score": "score", "favourable": "higher", "groups": ["group"]}
    curves = audit(None, frame, "cut_offs", approve_from=0.5, **keys).cut_offs
    assert curves.groups[-1].group == "steady"
    assert curves.groups[-1].reference == "steady"
    for threshold, reference in ((0.5, "steady"), (0.8, "spread")):
        run = audit(None, frame, "groups", approve_from=threshold, **keys)
        index = curves.thresholds.index(threshold)
        assert run.groupings[0].reference == reference
        for curve in curves.groups:
            assert curve.reference_at(index) == reference
            assert curve.ratios[index] == by_name(run)[curve.group].metrics.impact_ratio


def test_the_table_of_ratios_has_each_group_in_a_row_and_each_cut_off_in_a_column():
    approved = {"most": 80, "half": 40, "quarter": 20}
    rows = [
        {"group": name, "score": 0.9 - row / 1000 if row < number else row / 1000}
        for name, number in approved.items()
        for row in range(100)
    ]
    keys = {"score": "score", "favourable": "higher", "approve_from": 0.5}
    groups = [{"column": "group", "reference": "most"}]
    result = audit(None, pd.DataFrame(rows), "cut_offs", groups=groups, **keys)
    table = ratio_table(result, result.cut_offs, "group")
    in_use = table.columns.index("0.5 (in use)")
    ratios = {row[0].text: row[in_use].text for row in table.rows}
    assert ratios == {"Half": "0.50", "Quarter": "0.25"}


def test_large_cut_offs_are_written_in_full():
    frame = pd.DataFrame({"group": ["a", "b"] * 50, "salary": np.linspace(30_000, 70_000, 100)})
    keys = {"score": "salary", "favourable": "higher", "approve_from": 40_555, "groups": ["group"]}
    result = audit(None, frame, "cut_offs", **keys)
    assert "40,555 (in use)" in ratio_table(result, result.cut_offs, "group").columns
    assert ratio_plot(result, result.cut_offs, "group").upright[1] == "in use: 40,555"
