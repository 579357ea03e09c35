import io

import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.controls.nearest import nearest_below
from evenhand.report.csv_tables import csv_tables
from tests.controls.lending import applications, audit


@pytest.mark.parametrize(("size", "axes"), [(0, 2), (1, 1), (25, 1), (700, 3), (2000, 8)])
def test_the_tree_finds_what_brute_force_does(size, axes):
    rng = np.random.default_rng(size)
    points = rng.normal(size=(size, axes)).round(1)
    queries = rng.normal(size=(200, axes)).round(1)
    for query, found in zip(queries, nearest_below(points, queries), strict=True):
        below = points[(points <= query).all(axis=1)]
        assert (found >= 0) == (len(below) > 0)
        if found >= 0:
            assert (points[found] <= query).all()
            nearest = np.linalg.norm(below - query, axis=1).min()
            assert np.linalg.norm(points[found] - query) == pytest.approx(nearest)


def test_each_declined_member_gets_the_nearest_approved_one_who_is_no_better():
    frame = applications(900)
    keys = {"id": "number", "where": {"housing": ["own", "rent"]}, "within": "product"}
    result = audit(frame, controls=["score", "debt"], **keys)
    kept = frame[frame.housing != "free"]
    scaled = kept[["score", "debt"]] / kept[["score", "debt"]].std(ddof=0)
    approved = kept[(kept.race == "White") & (kept.approved == 1)]
    expected = {}
    for row, own in kept[(kept.race == "Black") & (kept.approved == 0)].iterrows():
        is_no_better = (approved.score <= own.score) & (approved.debt >= own.debt)
        others = approved.index[is_no_better & (approved["product"] == own["product"])]
        if len(others):
            expected[row] = np.linalg.norm(scaled.loc[others] - scaled.loc[row], axis=1).argmin()
            expected[row] = others[expected[row]]
    pairs = [pair for pair in result.matched_pairs if pair.group == "Black"]
    assert expected
    assert {pair.row: pair.match for pair in pairs} == expected
    weakness = [pair.weaker_by for pair in pairs]
    assert weakness == sorted(weakness, reverse=True)

    table = pd.read_csv(io.BytesIO(csv_tables(result)["matched_pairs.csv"]))
    by_id = frame.set_index("number")
    assert list(table["approved: score"]) == list(by_id.score[table.match_id])
    assert list(table["declined: debt"]) == list(by_id.debt[table.id])
    bare = result.without_rows()
    assert "matched_pairs.csv" not in csv_tables(bare)
    assert "A-" not in bare.to_json()
