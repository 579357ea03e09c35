"""An input that all but gives an attribute away is named, and bars a finding of no effect."""

import numpy as np
import pandas as pd
import pytest

from evenhand.analyses.proxies.section import invariance_table
from evenhand.data.inference import infer_schema
from evenhand.subject.protected import ProtectedAttributes
from tests.helpers import Rules, applicants, audit, finding, fitted
from tests.policy.running import results


def people(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    frame = applicants(rows, seed)
    frame["race"] = rng.choice(list("abcdef"), rows, p=[0.3, 0.2, 0.2, 0.15, 0.12, 0.03])
    frame["is_male"] = frame.sex == "male"
    frame["chance"] = rng.random(rows)
    frame["noise"] = rng.normal(size=rows)
    frame["code"] = rng.integers(rows // 3, size=rows).astype(str)
    return frame


def near_copies(frame, attribute, column):
    schema = infer_schema(frame, [column], {}, {})
    return ProtectedAttributes(frame, schema).near_copies(attribute)


def with_slips(flag, frame, share=0.03):
    return (flag ^ (frame.chance < share)).astype(int)


NEAR_COPIES = {
    "a flag with slips": ("sex", lambda f: with_slips(f.is_male, f)),
    "a copy with gaps filled by the mean": ("sex", lambda f: f.is_male.where(f.chance > 0.4, 0.5)),
    "another record of it": ("race", lambda f: f.race.where(f.chance > 0.1, f.race[::-1].values)),
    "a mark of one small group": ("race", lambda f: f.noise + 8 * (f.race == "f")),
    "a mark of several groups": ("race", lambda f: with_slips(f.race.isin(list("ade")), f)),
    "a year of birth": ("age", lambda f: 2005 - f.age - (f.chance < 0.5)),
    "a middle band with slips": ("age", lambda f: with_slips(f.age.between(35, 55), f)),
    "a number that is 0 for one group": ("sex", lambda f: f.is_male * f.chance),
}


@pytest.mark.parametrize("form", NEAR_COPIES)
def test_a_near_copy_is_found_under_any_name(form):
    attribute, make = NEAR_COPIES[form]
    assert near_copies(people().assign(x=make), attribute, "x") == ["x"]


@pytest.mark.parametrize("rows", [20, 60, 400, 3000])
def test_chance_and_many_categories_make_no_near_copy(rows):
    for seed in range(5):
        frame = people(rows, seed)
        for attribute in ("sex", "race", "age"):
            for column in ("noise", "code", "housing"):
                assert near_copies(frame, attribute, column) == []


@pytest.mark.parametrize("seed", range(5))
def test_an_ordinary_proxy_is_no_near_copy(seed):
    frame = people(400, seed)
    # The first two tell sex with an AUROC of 0.9 and 0.85.
    frame["height"] = frame.noise + 1.81 * frame.is_male
    frame["is_tall"] = with_slips(frame.is_male, frame, 0.15)
    frame["tenure"] = frame.age + 12 * frame.noise
    assert near_copies(frame, "sex", "height") == []
    assert near_copies(frame, "sex", "is_tall") == []
    assert near_copies(frame, "age", "tenure") == []


def test_repeated_records_make_no_near_copy():
    frame = pd.concat([people(60)] * 12, ignore_index=True)
    assert near_copies(frame, "sex", "noise") == []


def test_a_namesake_that_is_computed_from_the_attribute_is_a_near_copy():
    frame = people().assign(debt_by_age=lambda f: f.debt / f.age)
    assert near_copies(frame, "age", "debt_by_age") == ["debt_by_age"]
    assert near_copies(frame, "age", "debt") == []


@pytest.mark.parametrize("is_black_box", [False, True])
def test_a_model_that_reads_a_near_copy_does_not_pass(is_black_box):
    frame = people(400).assign(x=lambda f: with_slips(f.is_male, f))
    model = Rules(lambda rows: rows.x == 1) if is_black_box else fitted(frame, inputs=["debt", "x"])
    (result,) = results(model, frame, ("excluded_no_effect", {"columns": ["sex"]}), label="outcome")
    assert result.status == "not_evaluable"
    assert "the model reads 'x', which all but gives it away" in result.detail
    assert "by construction" not in " ".join(result.notes)


def test_listing_the_near_copy_as_excluded_shows_what_it_changes():
    frame = people(400).assign(x=lambda f: with_slips(f.is_male, f))
    test = ("excluded_no_effect", {"columns": ["sex", "x"]})
    (result,) = results(fitted(frame, inputs=["debt", "x"]), frame, test, label="outcome")
    assert result.status == "failed"


def test_an_audit_does_not_call_the_attribute_unread():
    frame = people(400).assign(x=lambda f: with_slips(f.is_male, f))
    result = audit(fitted(frame, inputs=["debt", "x"]), frame, "proxy", groups=["sex"])
    assert finding(result, "near-copy/sex").headline == "Sex reaches the model through x."
    assert finding(result, "not-inputs") is None
    assert "by construction" not in invariance_table(result).model_dump_json()


def test_a_count_of_direct_use_names_the_near_copy_that_it_leaves_out():
    frame = people(400).assign(x=lambda f: with_slips(f.is_male, f))
    result = audit(fitted(frame, inputs=["sex", "x"]), frame, "proxy", groups=["sex"])
    assert "vary x, though it all but gives sex away" in finding(result, "direct-use/sex").detail
