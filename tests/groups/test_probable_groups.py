import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import evenhand
from evenhand import InputError
from evenhand.report.views import VIEWS
from evenhand.stats.probable import Mixture
from tests.helpers import (
    INPUTS,
    applicants,
    audit,
    audit_counts,
    by_name,
    counted,
    finding,
    fitted,
    pdf_pages,
)
from tests.policy.running import Echo, results

RACES = {"White": "p_white", "Black": "p_black", "Hispanic": "p_hispanic"}
COLUMNS = list(RACES.values())
PROBABLE = {"name": "probable race", "probabilities": RACES, "reference": "White"}


def with_races(frame, sharpness=1.0, seed=0):
    """The frame with probabilities, and each row's true group, which is drawn from them."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.array([0.5, 0.25, 0.25]) / sharpness, len(frame))
    groups = (rng.random(len(frame))[:, None] > shares.cumsum(axis=1)).sum(axis=1)
    return frame.assign(**dict(zip(COLUMNS, shares.T, strict=True))), groups


def decided(rates, rows=4000, sharpness=1.0, seed=0):
    frame, groups = with_races(pd.DataFrame(index=range(rows)), sharpness, seed)
    is_approved = np.random.default_rng([seed, 1]).random(rows) < np.array(rates)[groups]
    return frame.assign(decision=np.where(is_approved, "yes", "no"))


def audited(frame, **keys):
    return audit_counts(frame, **{"groups": [PROBABLE]} | keys)


def by_plain_em(is_event, shares, weights):
    rates = np.full(shares.shape[1], 0.5)
    for _ in range(3000):
        posterior = shares * np.where(is_event[:, None], rates, 1 - rates)
        posterior *= (weights / posterior.sum(axis=1))[:, None]
        rates = is_event @ posterior / posterior.sum(axis=0)
    return rates


@pytest.mark.parametrize("seed", range(8))
def test_the_fit_is_where_em_settles(seed):
    rng = np.random.default_rng(seed)
    rates = rng.choice([0, 0.03, 0.3, 0.6, 0.97, 1], 3)
    frame = decided(rates, rows=300, sharpness=rng.choice([0.5, 1, 20]), seed=seed)
    rows = ((frame.decision == "yes").to_numpy(), frame[COLUMNS].to_numpy(), rng.uniform(1, 5, 300))
    assert Mixture(*rows).fitted_rates == pytest.approx(by_plain_em(*rows), abs=1e-4)


@pytest.mark.parametrize("weight", [None, "w"])
def test_certain_probabilities_give_what_the_plain_column_does(weight):
    frame = counted(White=(250, 300), Black=(20, 30), Hispanic=(0, 60), nobody=(9, 40))
    frame["group"] = frame.group.where(frame.group != "nobody")
    frame["w"] = 1 + (frame.index > 100) * (frame.index < 200)
    for label, column in RACES.items():
        frame[column] = (frame.group == label).astype(float).where(frame.group.notna())
    plain = by_name(audit_counts(frame, "White", weight=weight))
    for label, group in by_name(audited(frame, weight=weight)).items():
        known = plain[label]
        assert (group.n, group.approved) == (known.n, known.approved)
        assert (group.verdict, group.below_screen) == (known.verdict, known.below_screen)
        for name in ("approval_rate", "impact_ratio"):
            value = getattr(known.metrics, name).value
            assert getattr(group.metrics, name).value == pytest.approx(value, abs=1e-12)
            assert getattr(group.probability_weighted, name).value == pytest.approx(value)


def test_a_planted_gap_is_found_whole_beside_the_shrunken_mean():
    frame = decided([0.7, 0.42, 0.7])
    result = audited(frame)
    black, hispanic = (by_name(result)[label] for label in ("Black", "Hispanic"))
    assert black.metrics.impact_ratio.low < 0.6 < black.metrics.impact_ratio.high
    assert (black.verdict, hispanic.verdict) == ("flagged", "clear")
    mean = np.average(frame.decision == "yes", weights=frame.p_black)
    assert black.probability_weighted.approval_rate.value == pytest.approx(mean)
    assert black.probability_weighted.impact_ratio.low > 0.7
    assert "probability-weighted mean" in finding(result, "impact/probable race/Black").detail
    assert result.summary[0].headline.startswith("Black people are approved")
    assert evenhand.Audit.from_json(result.to_json()) == result


def test_intervals_match_a_bootstrap_that_fits_again():
    frame = decided([0.7, 0.4, 0.6], rows=1500)
    rows = ((frame.decision == "yes").to_numpy(), frame[COLUMNS].to_numpy())
    counts = np.random.default_rng(0).multinomial(1500, np.full(1500, 1 / 1500), 500)
    draws = np.array([Mixture(*rows, weights.astype(float)).fitted_rates for weights in counts])
    ratio = by_name(audited(frame))["Black"].metrics.impact_ratio
    ends = np.quantile(draws[:, 1] / draws[:, 0], [0.025, 0.975])
    assert [ratio.low, ratio.high] == pytest.approx(ends, abs=0.02)


def test_whole_weights_give_the_rates_of_the_rows_repeated():
    frame = decided([0.7, 0.4, 0.6], rows=900)
    frame["w"] = 1 + (frame.decision == "no") + frame.index % 2
    weighted, plain = audited(frame, weight="w"), audited(frame.loc[frame.index.repeat(frame.w)])
    assert [one.rate for one in weighted.groups] == pytest.approx(
        [one.rate for one in plain.groups]
    )


def test_a_group_is_clear_only_by_both_methods():
    # Hispanic rows are confused with Black ones, who are seldom approved, and so their mean is low.
    mixed = counted(rows=(1500, 3000)).assign(p_white=0, p_black=0.5, p_hispanic=0.5)
    black = counted(rows=(200, 1000)).assign(p_white=0, p_black=1, p_hispanic=0)
    white = counted(rows=(800, 1000)).assign(p_white=1, p_black=0, p_hispanic=0)
    hispanic = by_name(audited(pd.concat([mixed, black, white])))["Hispanic"]
    assert hispanic.metrics.impact_ratio.value == pytest.approx(1)
    assert hispanic.metrics.impact_ratio.low > 0.8
    assert hispanic.probability_weighted.impact_ratio.value == pytest.approx(0.625)
    assert hispanic.verdict == "inconclusive"


def test_probabilities_that_tell_nothing_give_no_estimate_and_no_pass():
    frame = counted(rows=(2000, 5000)).assign(p_white=0.6, p_black=0.3, p_hispanic=0.1)
    for group in audited(frame).groups:
        assert (group.verdict, group.metrics.approval_rate) == ("insufficient_n", None)
    assert set(statuses(frame, FLAGS, PARITY)) == {"not_evaluable"}


FLAGS = ("no_flagged_group", {})
PARITY = ("statistical_parity", {"protected": "probable race"})


def statuses(frame, *tests, groups=(PROBABLE,)):
    keys = {"groups": list(groups), "favourable": "yes", "label": None}
    return [result.status for result in results(Echo(), frame, *tests, **keys)]


def test_policy_tests_judge_the_estimated_rates():
    assert statuses(decided([0.7, 0.7, 0.7]), FLAGS, PARITY) == ["passed", "passed"]
    assert statuses(decided([0.7, 0.45, 0.7]), FLAGS, PARITY) == ["failed", "failed"]


def test_a_test_that_needs_known_groups_does_not_pass_by_leaving_probable_ones_out():
    frame, _ = with_races(applicants())
    tests = [("proxy_auroc", {"max_auroc": 0.99}), ("burden_fairness", {"min_score": 1})]
    keys = {"label": "outcome", "favourable": "good", "counterfactuals": {"rows": "declined"}}
    model = fitted(frame)
    known = results(model, frame, *tests, groups=["sex"], **keys)
    assert [result.status for result in known] == ["passed", "passed"]
    tests.append(("equal_opportunity", {"protected": "probable race"}))
    for result in results(model, frame, *tests, groups=["sex", PROBABLE], **keys):
        assert result.status == "not_evaluable"
        assert "needs known groups" in result.detail


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda shares: shares * 0.9, "do not sum to 1 in 50 rows, first in data row 1, .* 0.9"),
        (lambda shares: shares * 100, "look like per cent"),
        (lambda shares: shares * 0, "do not sum to 1"),
        (lambda shares: shares.assign(p_black=-shares.p_black), "'p_black' is negative"),
        (lambda shares: shares.assign(p_black="likely"), "'p_black' is not a number"),
        (lambda shares: shares.assign(p_black=np.nan), "do not sum to 1"),
        (lambda shares: shares * np.nan, "empty in every row"),
        (lambda shares: shares.drop(columns="p_black"), "no column 'p_black'"),
    ],
)
def test_bad_probabilities_are_named(change, message):
    frame = decided([0.5] * 3, rows=50)
    with pytest.raises(InputError, match=message):
        audited(change(frame[COLUMNS]).assign(decision=frame.decision))


def test_rounded_probabilities_give_nearly_the_same_rates():
    frame = decided([0.7, 0.4, 0.6])
    exact, rounded = (
        [one.rate for one in audited(data).groups] for data in (frame, frame.round(2))
    )
    assert rounded == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": [PROBABLE | {"reference": "Green"}]}, "Green"),
        ({"groups": [PROBABLE | {"bands": [1]}]}, "only 'name' and 'reference'"),
        ({"groups": [{"probabilities": {"White": "p_white"}}]}, "two or more groups"),
        ({"groups": [{"probabilities": {"a": "p_white", "b": "p_white"}}]}, "column of its own"),
        ({"groups": [PROBABLE, "sex", {"cross": ["sex", "probable race"]}]}, "known groups"),
        (
            {"groups": [PROBABLE, "sex"], "local_law_144": {"sex": "sex", "race": "probable race"}},
            "known groups",
        ),
    ],
)
def test_settings_that_cannot_apply_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        audited(decided([0.5] * 3, rows=50).assign(sex=["f", "m"] * 25), **keys)


@pytest.fixture(scope="module")
def lending():
    frame, groups = with_races(applicants(600), sharpness=3)
    frame["income"] -= 12 * (groups == 1)
    return frame.assign(zipCode=np.arange(600) % 3)


@pytest.fixture(scope="module")
def whole(lending):
    model = fitted(lending, inputs=[*INPUTS, "zipCode"])
    frame = lending.assign(final=model.predict(lending))
    frame.loc[:9, "final"] = "bad"
    sizes = {"counterfactuals": {"rows": 60}, "drivers": {"rows": 60}}
    like_for_like = {"controls": ["debt"], "within": "housing"}
    return audit(model, frame, groups=[PROBABLE], decision="final", **sizes, **like_for_like)


def test_every_other_section_says_that_it_left_the_groups_out(whole):
    assert finding(whole, "impact/probable race/Black").level == "flag"
    for view in VIEWS:
        section = view.labelled_section(whole)
        if section and view.name != "groups":
            assert "Nothing here is assessed by probable race" in section.blocks[0].text
    assert "probable/probable race" in [gap.id for gap in whole.not_assessed]


def test_no_output_gives_a_rows_group_or_probability(whole, tmp_path):
    evenhand.write_outputs(whole, tmp_path)
    for name in ("counterfactuals.csv", "reasons.csv"):
        text = (tmp_path / name).read_text()
        assert not any(word in text for word in [*RACES, *COLUMNS])
    by_row = whole.model_dump_json(include={"counterfactuals", "reasons", "matched_pairs"})
    assert not any(word in by_row for word in [*RACES, *COLUMNS])
    first, *others = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert "Figures by probable race rest on probabilities" in first
    assert "Beside the probability-weighted mean" in " ".join(others)


def test_a_model_that_reads_a_place_gets_a_warning(whole, lending):
    warning = finding(whole, "probable-place/probable race")
    assert warning.level == "caution"
    assert "overstates" in whole.summary[0].detail
    without_place = audit(fitted(lending), lending, "groups", groups=[PROBABLE])
    assert finding(without_place, warning.id) is None


def test_a_model_that_reads_a_probability_is_flagged(lending):
    model = fitted(lending, inputs=["debt", "p_black"])
    result = audit(model, lending, "groups", "proxy", groups=[PROBABLE])
    assert finding(result, "direct-use/p_black").level == "flag"


def test_predicted_numbers_are_said_not_to_be_compared(lending, tmp_path):
    model = fitted(lending, LinearRegression(), ["debt"], "income")
    keys = {"label": "income", "favourable": "higher"}
    result = audit(model, lending, "groups", groups=[PROBABLE, "sex"], **keys)
    evenhand.write_outputs(result, tmp_path)
    assert result.not_assessed[0].text.startswith("Nothing could be assessed by probable race")
    assert evenhand.Audit.from_json(result.to_json()) == result


def test_a_group_with_no_estimate_gets_no_allowance_for_chance_of_its_own():
    frame = counted(White=(250, 500), Black=(200, 500), Hispanic=(2, 20))
    for label, column in RACES.items():
        frame[column] = (frame.group == label).astype(float)
    small = by_name(audited(frame))["Hispanic"]
    assert small.flag is not None
    assert small.adjusted_p_value == pytest.approx(2 * small.p_value)


def test_policy_tests_of_adjusted_gaps_do_not_pass_by_leaving_probable_groups_out():
    frame = decided([0.7, 0.7, 0.7], rows=2000)
    rng = np.random.default_rng(0)
    frame = frame.assign(sex=["f", "m"] * 1000, debt=rng.random(2000), job=rng.choice(2, 2000))
    keys = {"favourable": "yes", "label": None, "controls": ["debt"], "within": "job"}
    tests = [("adjusted_gap", {}), ("within_strata_gap", {})]
    for groups, status in ((["sex"], "passed"), (["sex", PROBABLE], "not_evaluable")):
        found = results(Echo(), frame, *tests, groups=groups, **keys)
        assert [result.status for result in found] == [status] * 2
