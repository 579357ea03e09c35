"""A protected attribute is every input that its column determines, and no other."""

import numpy as np
import pandas as pd
import pytest

from evenhand.data.inference import infer_schema
from evenhand.subject.protected import ProtectedAttributes
from tests.helpers import Rules, audit, finding

ROWS = 400


def people(seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": np.arange(ROWS),
            "race": rng.choice(["White", "Black", "Asian"], ROWS, p=[0.6, 0.3, 0.1]),
            "sex": rng.choice(["female", "male"], ROWS),
            "age": rng.uniform(18, 80, ROWS),
            "income": rng.normal(50, 10, ROWS),
            "owns": rng.integers(2, size=ROWS),
            "region": np.sort(rng.choice(list("NESW"), ROWS)),
            "constant": 1,
        }
    )


def stand_ins(frame, attribute, **added):
    """The inputs that stand for the attribute, among some unrelated ones and those added."""
    frame = frame.assign(**added)
    inputs = ["income", "owns", "region", "constant", *added]
    schema = infer_schema(frame, inputs, {}, {})
    return ProtectedAttributes(frame, schema).columns(attribute)


def invariance(frame, inputs, decide, **keys):
    """The audit of a model that decides so, and its invariance checks by attribute."""
    result = audit(Rules(decide), frame, "proxy", inputs=inputs, **keys)
    return result, {check.attribute: check for check in result.invariance}


COPIES = {
    "a dummy": ("race", lambda f: (f.race == "Black") * 1),
    "a recoding": ("race", lambda f: f.race.map({"White": "w", "Black": "b", "Asian": "a"})),
    "a mean encoding": ("race", lambda f: f.groupby("race").income.transform("mean")),
    "a copy with gaps": ("sex", lambda f: f.sex.where(f.id % 7 > 0)),
    "a copy with a slip": ("sex", lambda f: (f.sex == "male") ^ (f.id == 5)),
    "a threshold": ("age", lambda f: f.age >= 62),
    "a range": ("age", lambda f: f.age.between(30, 33)),
    "bands": ("age", lambda f: pd.cut(f.age, [0, 25, 40, 62, 99]).astype(str)),
    "a logarithm": ("age", lambda f: np.log(f.age)),
    "a centred square": ("age", lambda f: (f.age - 45) ** 2),
    "a year of birth": ("age", lambda f: 2020 - f.age.astype(int)),
}


@pytest.mark.parametrize("form", COPIES)
def test_a_copy_is_found_under_any_name_and_in_any_order_of_rows(form):
    attribute, make = COPIES[form]
    frame = people().assign(x=make)
    assert stand_ins(frame, attribute, x=frame.x) == ["x"]
    shuffled = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    assert stand_ins(shuffled, attribute, x=shuffled.x) == ["x"]


def test_missing_values_are_a_level_and_filling_them_hides_nothing():
    frame = people()
    is_male = frame.sex == "male"
    frame["sex"] = frame.sex.where(frame.id % 5 > 0)
    assert stand_ins(frame, "sex", x=frame.sex.isna(), y=is_male) == ["x", "y"]


@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_determined_by_accident_or_by_mere_likeness(seed):
    frame = people(seed)
    rng = np.random.default_rng(seed)
    others = {
        "age_of_car": rng.uniform(0, 20, ROWS),
        "retired": frame.age + rng.normal(0, 3, ROWS) > 65,
        "experience": (frame.age - 18 + rng.normal(0, 1, ROWS)).round(),
        "tall": (frame.sex == "male") ^ (rng.random(ROWS) < 0.05),
        "rare": frame.id == 3,
    }
    for attribute in ("id", "age", "race", "sex"):
        assert stand_ins(frame, attribute, **others) == []


def test_repeated_people_do_not_make_their_age_determine_everything():
    frame = pd.concat([people().head(100)] * 4, ignore_index=True).assign(id=range(400))
    assert stand_ins(frame, "age", senior=frame.age > 62) == ["senior"]


@pytest.mark.slow
@pytest.mark.parametrize("looks_one_hot", [False, True])
def test_all_dummies_are_varied_and_an_unrelated_namesake_is_not(looks_one_hot):
    frame = people()
    imputed = frame.owns == 1
    if looks_one_hot:
        imputed &= frame.race == "White"
    frame = frame.assign(
        race_asian=frame.race == "Asian", race_black=frame.race == "Black", race_imputed=imputed
    )
    inputs = ["income", "race_asian", "race_black", "race_imputed"]
    result, checks = invariance(frame, inputs, lambda f: ~f.race_black, excluded=["race"])
    assert checks["race"].decisions_changed == ROWS
    assert checks["race"].varied == ("race_asian", "race_black")
    assert "race asian and race black" in finding(result, "direct-use/race").detail
    _, checks = invariance(frame, inputs, lambda f: ~f.race_imputed, excluded=["race"])
    assert checks["race"].decisions_changed == 0


def test_a_column_and_its_copy_move_together():
    frame = people().assign(senior=lambda f: f.age >= 62)
    inputs = ["age", "senior", "owns"]
    _, checks = invariance(frame, inputs, lambda f: f.senior & (f.owns == 1), excluded=["age"])
    assert checks["age"].decisions_changed == frame.owns.sum()
    assert checks["age"].values_untried == ROWS - checks["age"].values_tried


def test_a_crossed_input_follows_both_attributes():
    frame = people().assign(x=lambda f: (f.sex == "female") & (f.age >= 62))
    groups = ["sex", {"column": "age", "bands": [62]}, {"cross": ["sex", "age"]}]
    _, checks = invariance(frame, ["x"], lambda f: ~f.x, groups=groups)
    assert checks["sex"].decisions_changed == (frame.age >= 62).sum()
    assert checks["age"].decisions_changed == (frame.sex == "female").sum()


@pytest.mark.parametrize("column", ["sex", "male"])
def test_one_value_in_the_data_shows_nothing(column):
    frame = people().assign(sex="male", male=1)
    result, checks = invariance(
        frame, ["income", column], lambda f: f.income > 50, excluded=["sex"]
    )
    assert checks["sex"].not_evaluable
    assert finding(result, "not-inputs") is None
    assert "invariance/sex" in [gap.id for gap in result.not_assessed]


def test_a_copy_under_another_name_is_still_a_proxy():
    frame = people().assign(x=lambda f: f.sex == "male")
    result, _ = invariance(frame, ["income", "x"], lambda f: f.income > 50, excluded=["sex"])
    assert result.proxy[0].auroc.value == 1
