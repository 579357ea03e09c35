"""Copies of a row are no evidence, and people who are merely alike are."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import audit, fitted
from tests.planted import FEATURES, planted
from tests.weak_spots.simulated import scored, searched, with_outcomes


def coarse(rows):
    """People with three coarse columns, whose risk is understated in the west."""
    frame = scored(rows)[["region", "sex"]].assign(grade=np.arange(rows) % 4)
    frame["risk"] = 0.1 + 0.12 * frame.grade
    return with_outcomes(frame, frame.risk + 0.25 * (frame.region == "west"))


@pytest.mark.parametrize("is_numbered", [False, True])
def test_copies_confirm_nothing(is_numbered):
    frame = scored(700)
    frame = pd.concat([with_outcomes(frame, frame.risk)] * 6, ignore_index=True)
    result = searched(frame.assign(number=frame.index) if is_numbered else frame)
    errors = result.weak_spot_search.searches[0]
    assert result.weak_spots == ()
    assert result.weak_spot_search.copies == 3500
    assert errors.searching_rows + errors.confirming_rows == 700


@pytest.mark.parametrize("has_id", [False, True])
def test_people_who_are_alike_keep_their_power_and_the_doubt_is_told(has_id):
    frame = coarse(4000)
    result = searched(frame.assign(key=frame.index), id="key") if has_id else searched(frame)
    (spot,) = result.weak_spots
    (finding,) = [one for one in result.findings if one.section == "weak_spots"]
    assert spot.features == ("region",)
    assert result.weak_spot_search.copies == 0
    assert ("chance does not explain" in finding.detail) == has_id
    assert ("If they are copies" in finding.detail) != has_id


def test_the_search_for_alternatives_splits_no_copies():
    frame = pd.concat([planted(300)] * 4, ignore_index=True)
    model = fitted(frame, inputs=FEATURES)
    search = audit(model, frame, "groups", groups=["age"], alternatives={"candidates": 1})
    assert search.alternatives.choosing_rows + search.alternatives.confirming_rows == 300
