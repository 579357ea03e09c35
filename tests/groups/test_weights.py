import joblib
import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

import evenhand
from evenhand import InputError
from evenhand.report.views import VIEWS
from evenhand.runner import ANALYSES
from tests.helpers import INPUTS, applicants, audit, audit_counts, by_name, counted, fitted
from tests.policy.running import Echo, results

# The scale of distances and the background of attributions are unweighted, as their pages say.
# Repeating rows changes neither a range, nor the parts of a linear model's gap.
EVERY_ROW = {"counterfactuals": {"rows": "all", "scale": "range"}, "drivers": {"rows": "all"}}


def repeated(frame):
    return frame.loc[frame.index.repeat(frame.w)].reset_index(drop=True)


@pytest.fixture(scope="module")
def sample():
    frame = applicants()
    return frame.assign(w=np.random.default_rng(0).integers(0, 3, len(frame)) + (frame.income > 50))


@pytest.fixture(scope="module")
def audits(sample, tmp_path_factory):
    """The weighted audit, and that of the rows repeated."""
    other = tmp_path_factory.mktemp("weights") / "other.joblib"
    joblib.dump(fitted(sample, inputs=["debt", "housing"]), other)
    sections = ["groups", "counterfactuals", "drivers", "reasons", "cut_offs", "performance"]
    keys = {"groups": "sex", "compare": [str(other)], "score_bands": [0.3], **EVERY_ROW}
    model = fitted(sample)
    weighted = audit(model, sample, *sections, weight="w", **keys)
    return weighted, audit(model, repeated(sample), *sections, **keys)


def values_in(content):
    """The value of every estimate inside the content, in order."""
    if isinstance(content, dict) and "method" in content and "low" in content:
        return [content["value"]]
    if isinstance(content, dict | list | tuple):
        parts = content.values() if isinstance(content, dict) else content
        return [value for part in parts for value in values_in(part)]
    return []


FIGURES = {
    "groups": lambda result: values_in(result.model_dump(include={"groups"})),
    "contrasts": lambda result: [contrast.difference for contrast in result.contrasts],
    "burden": lambda result: values_in(result.search.model_dump()),
    "fairness": lambda result: values_in(result.scores.model_dump(exclude={"robustness"})),
    "drivers": lambda result: values_in(result.model_dump(include={"score_gaps", "drivers"})),
    "bands": lambda result: [group.bands["0.3+"] for group in result.reason_summary.groups],
    "costs": lambda result: result.cut_offs.costs,
    "ratios": lambda result: values_in(
        [curve.model_dump(exclude={"closing"}) for curve in result.cut_offs.groups]
    ),
    "performance": lambda result: values_in(result.performance.model_dump(exclude={"calibration"})),
    "comparison": lambda result: [
        change.difference.value
        for change in result.comparisons[0].changes
        if change.measure != "robustness"
    ],
}


@pytest.mark.parametrize("name", FIGURES)
def test_whole_weights_give_the_estimates_of_the_rows_repeated(audits, name):
    weighted, plain = map(FIGURES[name], audits)
    assert len(plain) > 1
    assert weighted == pytest.approx(plain, abs=1e-6)


def test_the_shares_of_reasons_are_weighted_means_of_the_rows_own(audits, sample):
    weighted, _ = audits
    weights = sample.w[[entry.row for entry in weighted.reasons]]
    for feature, share in weighted.reason_summary.shares.items():
        is_given = [feature in [one.feature for one in entry.reasons] for entry in weighted.reasons]
        assert share.value == pytest.approx(np.average(is_given, weights=weights))


def test_a_predicted_number_is_weighted_too(sample):
    model = fitted(sample, LinearRegression(), ["debt", "age"], "income")
    keys = {"groups": "sex", "label": "income", "favourable": "higher"}
    weighted = audit(model, sample, "groups", "performance", weight="w", **keys)
    plain = audit(model, repeated(sample), "groups", "performance", **keys)
    for name in ("groups", "performance"):
        assert FIGURES[name](weighted) == pytest.approx(FIGURES[name](plain))


def test_alternatives_are_judged_by_weight(sample):
    model = fitted(sample)
    # Weights on the rows that are decided wrongly must pull every variant's accuracy down.
    frame = sample.assign(w=1 + 4 * (model.predict(sample[INPUTS]) != sample.outcome))
    keys = {"groups": "sex", "alternatives": {"candidates": 1}}
    weighted = audit(model, frame, "groups", weight="w", **keys).alternatives.trials[0]
    plain = audit(model, frame, "groups", **keys).alternatives.trials[0]
    assert weighted.variant == plain.variant
    assert weighted.auroc < plain.auroc - 0.15


def test_every_analysis_says_what_it_does_with_the_weights(audits):
    weighted, plain = audits
    assert {view.name for view in VIEWS if view.weighting} == {one.name for one in ANALYSES}
    for view in VIEWS:
        if section := view.labelled_section(weighted):
            assert section.blocks[0].text == view.basis_in_words(weighted)
        assert view.labelled_section(plain) == view.section(plain)
    assert evenhand.Audit.from_json(weighted.to_json()) == weighted


def test_a_finding_that_ignores_the_weights_says_so(sample):
    result = audit(fitted(sample), sample, "proxy", groups="sex", weight="w")
    assert result.findings
    assert all("Nothing here is weighted by w" in one.detail for one in result.findings)


def test_intervals_match_the_sandwich_where_declines_were_oversampled():
    frame = counted(a=(900, 2000), b=(1200, 2000))
    spread = np.random.default_rng(0).lognormal(0, 0.5, len(frame))
    frame["w"] = np.where(frame.decision == "yes", 4, 1) * spread
    group = by_name(audit_counts(frame, "b", weight="w"))["a"]

    approved = (frame.decision == "yes").astype(float)
    is_a = (frame.group == "a").astype(float)
    rates = sm.WLS(approved, np.c_[is_a, 1 - is_a], frame.w).fit(cov_type="HC0")
    rate = group.metrics.approval_rate
    assert [rate.low, rate.high] == pytest.approx(list(rates.conf_int().iloc[0]), abs=0.001)
    error = np.hypot(*(rates.bse / rates.params))
    ends = rates.params.iloc[0] / rates.params.iloc[1] * np.exp(norm.ppf([0.025, 0.975]) * error)
    ratio = group.metrics.impact_ratio
    assert [ratio.low, ratio.high] == pytest.approx(list(ends), abs=0.001)


def test_large_weights_add_no_certainty():
    frame = counted(a=(15, 40), b=(22, 40))
    frame["w"] = np.tile([1, 2], 40)
    few, many = (audit_counts(frame.assign(w=frame.w * scale), weight="w") for scale in (1, 1e6))
    assert by_name(many)["a"].verdict == "inconclusive"
    assert by_name(many)["a"].p_value == pytest.approx(by_name(few)["a"].p_value)


def test_sufficiency_counts_the_effective_rows():
    frame = counted(a=(50, 100), b=(50, 100)).assign(w=1)
    frame.loc[0, "w"] = 30
    result = audit_counts(frame, weight="w")
    group = by_name(result)["a"]
    assert (group.n, group.verdict) == (100, "insufficient_n")
    assert group.effective_n == pytest.approx(129**2 / 999)
    assert group.metrics.approval_rate is None
    assert "100, worth 16 of equal weight" in " ".join(gap.text for gap in result.not_assessed)


def test_rows_that_weigh_nothing_are_left_out_and_counted(tmp_path):
    frame = counted(a=(20, 40), b=(30, 50), c=(1, 5))
    frame.assign(w=(frame.group != "a") * 2).to_csv(tmp_path / "data.csv", index=False)
    result = audit_counts(tmp_path / "data.csv", weight="w")
    assert list(by_name(result)) == ["b", "c"]
    assert [(loss.cause, loss.rows) for loss in result.scope.left_out] == [("no_weight", 40)]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([0, 1, -2, 1], r"'w' is negative in 1 row, first in data row 3 \('-2'\)"),
        ([1, None, 1, None], "'w' is empty in 2 rows, first in data row 2"),
        ([1, 2, 1, "heavy"], r"'w' is not a number in 1 row, first in data row 4 \('heavy'\)"),
        ([1, np.inf, 1, 1], "'w' .*infinite"),
        ([0, 0, 0, 0], "'w' is 0 in every row"),
    ],
)
def test_bad_weights_are_named(weights, message, tmp_path):
    frame = counted(a=(1, 2), b=(1, 2)).assign(w=weights)
    frame.to_csv(tmp_path / "data.csv", index=False)
    for data in (frame, tmp_path / "data.csv"):
        with pytest.raises(InputError, match=message):
            audit_counts(data, weight="w")


def test_policy_tests_measure_what_the_repeated_rows_give(sample):
    tests = [
        ("statistical_parity", {"protected": "sex"}),
        ("equalized_odds", {"protected": "sex"}),
        ("group_performance", {"group": "sex"}),
        *(("minimum_accuracy", {"metric": name}) for name in ("accuracy", "f1", "roc_auc")),
    ]
    model = fitted(sample)
    keys = {"label": "outcome", "favourable": "good"}
    weighted = results(model, sample, *tests, weight="w", **keys)
    for own, plain in zip(weighted, results(model, repeated(sample), *tests, **keys), strict=True):
        assert own.measures
        assert [one.value for one in own.measures] == pytest.approx(
            [one.value for one in plain.measures]
        )
        assert "The figures are weighted, and the counts are of rows." in own.notes


def test_a_gap_that_only_the_weights_show_fails_the_tests():
    frame = counted(a=(200, 400), b=(200, 400)).assign(target="yes")
    frame["w"] = np.where((frame.group == "a") & (frame.decision == "no"), 3, 1)
    tests = [("no_flagged_group", {}), ("statistical_parity", {"protected": "group"})]
    keys = {"groups": "group", "favourable": "yes"}
    assert [one.status for one in results(Echo(), frame, *tests, **keys)] == ["passed"] * 2
    *weighted, nulls = results(Echo(), frame, *tests, ("no_null", {}), weight="w", **keys)
    assert [one.status for one in weighted] == ["failed"] * 2
    assert "does not use the weights" in nulls.notes[-1]
