"""The cut-off that closes a gap, against a search in pandas."""

import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.cut_offs.closing import closing_cut_off, was_searched
from evenhand.analyses.cut_offs.closing_section import closing_table, unclosed_in_words
from evenhand.analyses.cut_offs.section import cut_off_table, cut_offs_section
from tests.helpers import INPUTS, audit, by_name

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

    reaching = [cut_off for cut_off in result.cut_offs.thresholds if ratio_at(cut_off) >= 0.8]
    expected = min(reaching, key=lambda cut_off: abs(cut_off - sign * 610))
    closing = closing_cut_off(result, "group", "behind")
    assert closing.cut_off == expected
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


def test_the_tables_reach_the_closing_cut_off_and_give_its_price():
    frame = scored(25)
    result = audited(frame, approve_from=610)
    cut_off = closing_cut_off(result, "group", "behind").cut_off
    table = closing_table(result, result.cut_offs)
    cells = dict(zip(table.columns, table.rows[0], strict=True))
    assert table in cut_offs_section(result).blocks
    assert (cells["Cut-off"].text, cells["Cut-off"].detail) == (f"{cut_off:g}", "now 610")
    assert cells["All approved"].text == f"{(frame.score >= cut_off).mean():.1%}"
    listed = [row[0].text for row in cut_off_table(result, result.cut_offs, "group").rows]
    assert f"{cut_off:g}" in listed
    assert unclosed_in_words(result) == []
