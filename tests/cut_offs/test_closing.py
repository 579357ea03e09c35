"""The cut-off that closes a gap, against a search in pandas."""

import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.cut_offs.closing import closing_cut_off, was_searched
from evenhand.analyses.cut_offs.closing_section import closing_table, unclosed_in_words
from evenhand.analyses.cut_offs.section import cut_offs_section
from tests.helpers import INPUTS, audit, by_name, fitted

GROUPS = [{"column": "group", "reference": "ahead"}]


def scored(gap, seed=0):
    rng = np.random.default_rng(seed)
    group = np.repeat(["ahead", "behind"], 600)
    score = rng.normal(600, 50, 1200) - gap * (group == "behind")
    outcome = np.where(score + rng.normal(0, 50, 1200) > 560, "good", "bad")
    return pd.DataFrame({"group": group, "score": score, "outcome": outcome})


def audited(frame, **keys):
    return audit(None, frame, "groups", "cut_offs", score="score", groups=GROUPS, **keys)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("key", "sign"), [("approve_from", 1), ("decline_above", -1)])
def test_it_is_the_nearest_cut_off_that_reaches_the_screen(key, sign, seed):
    frame = scored(25, seed)
    result = audited(frame.assign(score=sign * frame.score), **{key: sign * 610})

    def ratio_at(cut_off):
        rates = (frame.score >= sign * cut_off).groupby(frame.group).mean()
        return rates["behind"] / rates["ahead"]

    closing = closing_cut_off(result, "group", "behind")
    expected = closing.cut_off
    assert ratio_at(expected) >= 0.8
    # Any nearer cut-off that reaches the screen does so only within a step of the search.
    nearer = frame.score[(frame.score > sign * expected) & (frame.score < 610)]
    assert sum(ratio_at(sign * score) >= 0.8 for score in nearer) <= len(frame) / 100
    assert closing.ratio.value == pytest.approx(ratio_at(expected))

    is_bad = frame.outcome == "bad"
    there = frame.score >= sign * expected
    now = frame.score >= 610
    assert closing.approval_rate == pytest.approx(there.mean())
    assert closing.approval_rate_now == pytest.approx(now.mean())
    assert closing.bad_rate == pytest.approx(is_bad[there].mean())
    assert closing.bad_rate_now == pytest.approx(is_bad[now].mean())
    assert closing.cost == pytest.approx((there == is_bad).mean())
    assert closing.cost_now == pytest.approx((now == is_bad).mean())


def test_approving_nearly_everyone_closes_no_gap():
    frame = scored(160).iloc[:800]
    result = audited(frame, approve_from=550)
    assert result.cut_offs.groups[0].ratios[0].value >= 0.8
    assert was_searched(result, "group", "behind")
    assert closing_cut_off(result, "group", "behind") is None
    assert closing_table(result, result.cut_offs) is None
    assert "None of the cut-offs tried closes the gap" in cut_offs_section(result).blocks[0].text


def test_the_price_is_unknown_where_only_the_approved_have_outcomes():
    frame = scored(25)
    frame["outcome"] = frame.outcome.where(frame.score >= 610)
    closing = closing_cut_off(audited(frame, approve_from=610), "group", "behind")
    assert closing.approval_rate > closing.approval_rate_now
    assert closing.bad_rate is None
    assert closing.cost is None


def test_nothing_is_said_of_a_gap_that_only_the_recorded_decisions_have(model, frame):
    frame["team"] = np.resize(["first", "second"], len(frame))
    frame["final"] = model.predict(frame[INPUTS])
    frame.loc[(frame.team == "second") & (frame.index < 200), "final"] = "bad"
    result = audit(model, frame, "groups", "cut_offs", decision="final", groups=["team"])
    assert by_name(result)["second"].verdict == "flagged"
    assert not was_searched(result, "team", "second")
    assert closing_cut_off(result, "team", "second") is None
    assert "is unknown" in unclosed_in_words(result)[0]


def test_the_table_gives_the_closing_cut_off_and_its_price():
    frame = scored(25)
    result = audited(frame, approve_from=610)
    cut_off = closing_cut_off(result, "group", "behind").cut_off
    table = closing_table(result, result.cut_offs)
    cells = dict(zip(table.columns, table.rows[0], strict=True))
    assert table in cut_offs_section(result).blocks
    assert (cells["Cut-off"].text, cells["Cut-off"].detail) == (f"{cut_off:g}", "now 610")
    assert cells["All approved"].text == f"{(frame.score >= cut_off).mean():.1%}"
    assert unclosed_in_words(result) == []


def test_it_is_found_where_the_scores_crowd_between_the_curves_thresholds():
    frame = scored(25)
    expected = closing_cut_off(audited(frame, approve_from=610), "group", "behind")
    # The same order, but with all the declined between two of the curves' thresholds.
    frame["score"] = np.where(frame.score >= 610, 10 * frame.score, 6099 + frame.score / 1000)
    closing = closing_cut_off(audited(frame, approve_from=6100), "group", "behind")
    assert closing.approval_rate == pytest.approx(expected.approval_rate, abs=0.02)


def test_with_no_cut_off_in_use_it_is_held_against_the_models_own_decisions(frame):
    frame["grade"] = pd.qcut(frame.income + frame.age / 4, 3, labels=["c", "b", "a"]).astype(str)
    model = fitted(frame, label="grade")
    result = audit(model, frame, "cut_offs", label="grade", favourable=["a", "b"], groups=["sex"])
    closing = closing_cut_off(result, "sex", "female")
    approved = model.predict(frame[INPUTS]) != "c"
    assert result.cut_offs.own is None
    assert closing.approval_rate_now == pytest.approx(approved.mean())
    assert closing.bad_rate_now == pytest.approx((frame.grade[approved] == "c").mean())
