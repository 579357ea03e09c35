import pytest
from scipy.stats import fisher_exact

from evenhand.analyses.groups.results import flags
from evenhand.analyses.groups.verdict_words import approval_verdict
from evenhand.result import words_of
from evenhand.stats.significance import holm
from tests.helpers import audit_counts, by_name, counted, finding


def with_labels(rows, bad):
    frame = counted(edge=(rows // 2, rows), large=(50, 100))
    frame["label"] = ["no"] * bad + ["yes"] * (rows - bad) + ["no", "yes"] * 50
    return frame


@pytest.mark.parametrize(
    ("rows", "bad", "is_sufficient"),
    [
        (30, 10, True),
        (30, 20, True),
        (29, 10, False),
        (30, 9, False),
        (30, 21, False),
        (1, 0, False),
    ],
)
def test_the_small_n_rule_at_its_edges(rows, bad, is_sufficient):
    groups = by_name(audit_counts(with_labels(rows, bad), label="label"))
    edge = groups["edge"]
    assert (edge.verdict != "insufficient_n") == is_sufficient
    assert edge.n == rows
    assert edge.approved == rows // 2
    assert edge.bad == bad
    assert any(edge.metrics.model_dump().values()) == is_sufficient
    assert groups["large"].metrics.approval_rate.value == 0.5


def test_without_labels_only_the_size_counts():
    groups = by_name(audit_counts(counted(a=(29, 30), b=(29, 29), c=(50, 100))))
    assert [group.verdict for group in groups.values()] == [
        "reference",
        "insufficient_n",
        "flagged",
    ]


def test_the_four_fifths_examples():
    half = by_name(audit_counts(counted(a=(12, 40), b=(48, 80))))["a"]
    assert half.metrics.impact_ratio.value == 0.5
    assert half.below_screen is True
    assert half.verdict == "flagged"
    assert half.shortfall == 12
    edge = by_name(audit_counts(counted(a=(20, 30), b=(25, 30))))["a"]
    assert edge.metrics.impact_ratio.value == 0.8
    assert edge.below_screen is False
    assert edge.verdict == "inconclusive"
    assert edge.rows_to_settle is None


def test_the_screen_can_move():
    frame = counted(a=(850, 1000), b=(990, 1000))
    assert by_name(audit_counts(frame))["a"].verdict == "clear"
    assert by_name(audit_counts(frame, screen="9/10"))["a"].verdict == "flagged"


@pytest.mark.parametrize("approved", [22, 27])
def test_the_rows_that_would_settle_it_do(approved):
    first = by_name(audit_counts(counted(a=(approved, 50), b=(30, 50))))["a"]
    assert first.verdict == "inconclusive"

    def verdict_at(share):
        growth = round(share * first.rows_to_settle / 50)
        frame = counted(a=(approved * growth, 50 * growth), b=(30 * growth, 50 * growth))
        return by_name(audit_counts(frame))["a"].verdict

    assert verdict_at(1.4) == ("flagged" if first.below_screen else "clear")
    assert verdict_at(0.6) == "inconclusive"


def test_holm_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005], 4) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_reference_chosen_for_being_highest_counts_every_pair():
    frame = counted(a=(40, 100), b=(50, 100), c=(52, 100), d=(58, 100))
    raw = fisher_exact([[40, 60], [58, 42]]).pvalue
    chosen = by_name(audit_counts(frame))["a"]
    named = by_name(audit_counts(frame, "d"))["a"]
    assert (chosen.adjusted_p_value, named.adjusted_p_value) == pytest.approx((6 * raw, 3 * raw))
    assert chosen.verdict == "inconclusive"
    assert named.verdict == "flagged"


@pytest.mark.parametrize(
    ("counts", "reference", "reason"),
    [
        ({"a": (40, 40), "b": (50, 50)}, None, "everyone is approved"),
        ({"a": (0, 40), "b": (0, 50)}, None, "no one is approved"),
        ({"a": (20, 40), "b": (5, 10)}, None, "fewer than two groups"),
        ({"a": (20, 40), "b": (5, 10), "c": (9, 40)}, "b", "reference group is too small"),
        ({"a": (20, 40), "b": (0, 50)}, "b", "no one in the reference group"),
    ],
)
def test_an_undefined_ratio_gives_its_reason(counts, reference, reason):
    frame = counted(**counts).assign(label=lambda rows: ["yes", "no"] * (len(rows) // 2))
    result = audit_counts(frame, reference, label="label")
    assert by_name(result)["a"].verdict == "not_evaluable"
    assert all(group.metrics.impact_ratio is None for group in result.groups)
    assert any(reason in gap.text for gap in result.not_assessed)


def test_rows_with_no_group_are_counted_but_never_the_reference():
    frame = counted(a=(20, 50), b=(25, 50), gap=(50, 50)).replace("gap", None)
    groups = by_name(audit_counts(frame))
    assert groups["(missing)"].n == 50
    assert groups["b"].verdict == "reference"
    assert groups["(missing)"].metrics.impact_ratio.value == 2


def test_a_stark_difference_in_a_small_group_is_a_finding():
    stark = audit_counts(counted(few=(0, 25), many=(300, 500)))
    assert "0 of 25" in finding(stark, "small-but-different/group/few").detail
    mild = audit_counts(counted(few=(13, 25), many=(300, 500)))
    assert finding(mild, "small-but-different/group/few") is None


def test_a_low_named_reference_is_a_finding():
    frame = counted(low=(30, 100), high=(60, 100))
    low = finding(audit_counts(frame, "low"), "low-reference/group/low")
    assert "less often than people whose group is high" in low.headline
    assert finding(audit_counts(frame, "high"), "low-reference/group/high") is None


def test_the_worst_flag_comes_first_with_its_counts():
    first = audit_counts(counted(bad=(30, 100), worse=(10, 100), top=(80, 100))).findings[0]
    assert first.id == "impact/group/worse"
    assert first.level == "flag"
    assert "10 of 100" in first.detail
    assert "70 more approvals" in first.detail


def test_a_gap_behind_an_insufficient_group_is_still_flagged():
    frame = counted(top=(81, 90), a=(250, 500), b=(245, 500))
    frame["label"] = ["no"] * 9 + ["yes"] * 81 + ["yes", "no"] * 500
    result = audit_counts(frame, label="label")
    assert by_name(result)["top"].verdict == "insufficient_n"
    assert finding(result, "low-reference/group/a").level == "flag"
    assert finding(result, "impact/group/b").level == "flag"
    assert finding(result, "clear/group") is None


@pytest.mark.parametrize(
    ("counts", "reference", "identity"),
    [
        ({"few": (0, 25), "many": (300, 500)}, None, "small-but-different/group/few"),
        ({"few": (0, 25), "other": (20, 20)}, None, "small-but-different/group/few"),
        ({"low": (300, 1000), "high": (900, 1000)}, "low", "low-reference/group/low"),
        ({"none": (0, 100), "some": (50, 100)}, "none", "low-reference/group/none"),
        ({"few": (1, 20), "many": (900, 1000)}, "few", "low-reference/group/few"),
        ({"few": (25, 25), "many": (300, 1000)}, "few", "impact/group/many"),
    ],
)
def test_a_group_with_no_ratio_is_flagged_on_its_counts(counts, reference, identity):
    result = audit_counts(counted(**counts), reference)
    assert finding(result, identity).level == "flag"
    assert [group.group for group in flags(result.groups)] == [identity.split("/")[-1]]


def test_a_few_favoured_rows_do_not_flag_the_default_reference():
    result = audit_counts(counted(few=(25, 25), a=(500, 1000), b=(490, 1000)))
    assert flags(result.groups) == []
    assert finding(result, "small-but-different/group/few").level == "caution"


def test_a_high_denial_ratio_is_a_caution_and_never_called_clear():
    result = audit_counts(counted(a=(3040, 4000), b=(3520, 4000), c=(3500, 4000)))
    assert by_name(result)["a"].metrics.denial_ratio.value == 2
    assert finding(result, "denial/group/a").level == "caution"
    assert "'a'" not in finding(result, "clear/group").headline
    assert approval_verdict(by_name(result)["a"], words_of(result))[0] == "Declined more often"
    assert finding(result, "denial/group/c") is None


@pytest.mark.parametrize(("others_approved", "reference"), [(1000, None), (950, "a")])
def test_declines_are_noticed_where_there_is_no_denial_ratio(others_approved, reference):
    result = audit_counts(counted(a=(850, 1000), b=(others_approved, 1000)), reference)
    assert "150 of 1,000" in finding(result, "denial/group/a").detail
