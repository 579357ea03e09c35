"""Rows of unknown group are disclosed, bound the ratios, and are never more than a note."""

from itertools import product

import numpy as np
import pytest

import evenhand
from tests.helpers import applicants, audit, counted, fitted

KEYS = {"decision": "decision", "favourable": "yes", "sections": "groups", "jobs": 1}
GROUPING = {"column": "group", "unknown": "gap", "reference": "r"}


def audited(frame, **keys):
    return evenhand.audit(None, frame, groups=[GROUPING], **KEYS | keys)


@pytest.mark.parametrize("seed", range(12))
def test_bounds_are_the_extremes_of_every_way_to_share_out_the_unknown(seed):
    rng = np.random.default_rng(seed)
    own, other, unknown = int(rng.integers(18, 36)), 32, int(rng.integers(7))
    result = audited(counted(a=(own, 40), r=(other, 40), gap=(unknown, 6)))
    ratios = []
    for approved_a, approved_r in product(range(unknown + 1), repeat=2):
        for declined_a, declined_r in product(range(7 - unknown), repeat=2):
            if approved_a + approved_r <= unknown and declined_a + declined_r <= 6 - unknown:
                rate = (own + approved_a) / (40 + approved_a + declined_a)
                ratios.append(rate / ((other + approved_r) / (40 + approved_r + declined_r)))
    bounds = result.groups[0].bounds
    if min(ratios) < 0.8 <= max(ratios):
        assert (bounds.worst, bounds.best) == pytest.approx((min(ratios), max(ratios)))
    else:
        assert bounds is None


def test_bounds_stand_beside_the_ratio_and_follow_weights():
    frame = counted(a=(90, 100), r=(90, 100), gap=(10, 50))
    result = audited(frame)
    worst, best = (90 / 140) / (100 / 110), (100 / 110) / (90 / 140)
    details = {finding.id: finding.detail for finding in result.findings}
    assert f"anything from {worst:.2f} to {best:.2f}" in details["clear/group"]
    assert "on either side of the screen" in details["unknown/group"]
    assert result.tables["groups"]["impact_ratio_worst"][0] == pytest.approx(worst)

    weights = np.arange(len(frame)) % 3 + 1
    weighted = audited(frame.assign(w=weights), weight="w").groups[0].bounds
    repeated = audited(frame.loc[frame.index.repeat(weights)]).groups[0].bounds
    assert weighted.model_dump() == pytest.approx(repeated.model_dump())


def test_one_known_group_is_compared_with_nothing():
    result = audited(counted(r=(90, 100), gap=(10, 100)))
    assert "ratios/group" in [gap.id for gap in result.not_assessed]


@pytest.mark.parametrize("rows", [25, 200])
def test_the_unknown_are_never_more_than_a_note(rows, tmp_path):
    frame = applicants(800)
    model = fitted(frame)
    lowest = np.argsort(model.predict_proba(frame)[:, 1])[:rows]
    frame["group"] = np.resize(["a", "r"], len(frame))
    frame.loc[lowest, "group"] = "gap"
    suite = tmp_path / "suite.yaml"
    suite.write_text("suite: {name: s, tests: [{type: no_flagged_group}]}")
    result = audit(model, frame, groups=[GROUPING], suite=suite, alternatives=True)

    assert (result.groups[-1].n, result.groups[-1].approved) == (rows, 0)
    about_them = [one for one in result.findings if "is not known" in one.headline]
    assert [(one.id, one.level) for one in about_them] == [("unknown/group", "note")]
    subjects = [*result.score_gaps, *result.contrasts, result.alternatives]
    assert "(missing)" not in [subject.group for subject in subjects]
    assert result.suite.results[0].passed
    assert any(f"not known for {rows} people" in note for note in result.suite.results[0].notes)
