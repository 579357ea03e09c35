"""A model that does not list its categories is given the spelling that it was trained on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import evenhand
from evenhand import InputError

KEYS = {"label": "good", "favourable": 1, "groups": ["sex"], "jobs": 1, "sections": ["groups"]}
AS_TEXT = {"dtype": {"x": str}, "keep_default_na": False}


@pytest.fixture
def file_of(tmp_path):
    """Writes a CSV whose column `x` holds the given cells. The first goes with good outcomes."""

    def write(*cells):
        rng = np.random.default_rng(0)
        codes = rng.integers(0, len(cells), 300)
        frame = pd.DataFrame(
            {
                "sex": rng.choice(["f", "m"], 300),
                "x": np.array(cells)[codes],
                "debt": rng.integers(0, 10, 300),
                "good": (rng.random(300) < np.where(codes == 0, 0.9, 0.2)).astype(int),
            }
        )
        frame.to_csv(tmp_path / "data.csv", index=False)
        return tmp_path / "data.csv"

    return write


def own_step(frame, function):
    """A fitted pipeline that encodes `x` behind a function, which hides its categories."""
    encoder = make_pipeline(FunctionTransformer(function), OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer((encoder, ["x"]), ("passthrough", ["debt"]))
    return make_pipeline(columns, LogisticRegression()).fit(frame[["x", "debt"]], frame.good)


def as_reprs(frame):
    return frame.astype(object).map(repr)


def boosted(frame):
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostClassifier(
        20, cat_features=["x"], verbose=0, allow_writing_files=False, thread_count=1
    )
    return model.fit(frame[["x", "debt"]], frame.good)


def approved(audit):
    return sum(group.approved for group in audit.groups)


def truly_approved(model, frame):
    return model.predict(frame[["x", "debt"]]).sum()


def remarks_on_spelling(audit):
    return [remark for remark in audit.scope.remarks if "is spelt" in remark]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "training", "sent"),
    [
        ((" own", " rent"), {}, "as written"),
        ((" own", " rent"), {"skipinitialspace": True}, "tidied"),
        (("01", "02"), AS_TEXT, "as written"),
        (("01", "02"), {}, "tidied"),
        (("1", "2"), AS_TEXT, "as written"),
        (("TRUE", "FALSE"), AS_TEXT, "as written"),
        (("?", "own", "rent"), {}, "as written"),
        (("?", "own", "rent"), {"na_values": "?"}, "tidied"),
        (("NA", "EU", "AS"), AS_TEXT, "as written"),
        (("None", "own", "rent"), {}, "as pandas reads it"),
        (("NA", " own", " rent"), {}, "as pandas reads it"),
    ],
)
def test_a_step_of_the_users_own_gets_the_spelling_that_it_knows(cells, training, sent, file_of):
    path = file_of(*cells)
    frame = pd.read_csv(path, **training)
    model = own_step(frame, as_reprs)
    audit = evenhand.audit(model, path, **KEYS)
    assert approved(audit) == truly_approved(model, frame)
    (remark,) = remarks_on_spelling(audit)
    assert f"given the column {sent}," in remark


@pytest.mark.parametrize(
    ("cells", "convert"),
    [
        (("own  ", "rent ", "other"), str),
        (("01", "02", "03"), int),
        (("1.0", "2.0", "3.0"), int),
        (("1", "2", ""), str),
        (("TRUE", "FALSE"), str),
    ],
)
def test_catboost_gets_the_spelling_that_it_knows(cells, convert, file_of):
    path = file_of(*cells)
    frame = pd.read_csv(path)
    frame["x"] = frame.x.map(convert)
    model = boosted(frame)
    assert approved(evenhand.audit(model, path, **KEYS)) == truly_approved(model, frame)


@pytest.mark.parametrize("cells", [("", "own", "rent"), ("", " own", " rent")])
def test_gaps_that_the_model_refuses_are_not_sent_as_a_word_that_it_never_met(cells, file_of):
    path = file_of(*cells)
    model = boosted(pd.read_csv(path).fillna("missing"))
    with pytest.raises(InputError, match="missing values"):
        evenhand.audit(model, path, **KEYS)


def test_two_spellings_that_the_model_knows_get_a_question(file_of):
    path = file_of("01123", "11456", "02789")
    frame = pd.read_csv(path, **AS_TEXT)
    model = own_step(frame, lambda codes: codes.map(lambda code: str(code)[:2]))
    with pytest.raises(InputError, match=r"differently when 'x' is tidied.*cells: as_written"):
        evenhand.audit(model, path, **KEYS)
    audit = evenhand.audit(model, path, **KEYS, read={"cells": "as_written"})
    assert approved(audit) == truly_approved(model, frame)


def test_values_that_count_only_together_are_found(tmp_path):
    class Both:
        def predict(self, rows):
            return ((rows.x == " own") & (rows.sex == " m")).astype(int)

    path = tmp_path / "data.csv"
    path.write_text("good,x,sex\n" + "1, own, m\n0, own, f\n0, rent, m\n" * 30)
    assert approved(evenhand.audit(Both(), path, **KEYS)) == 30


@pytest.mark.parametrize("cells", [(" 1", " 2"), ("01", "02"), ("?", "1.5", "2"), ("1", "2")])
def test_a_model_to_which_the_spelling_is_all_one_gets_no_remark(cells, file_of):
    path = file_of(*cells)
    frame = pd.read_csv(path)
    model = own_step(frame, lambda codes: codes.apply(pd.to_numeric, errors="coerce"))
    audit = evenhand.audit(model, path, **KEYS)
    assert approved(audit) == truly_approved(model, frame)
    assert not remarks_on_spelling(audit)


def test_a_mark_that_the_user_lists_is_missing_in_every_spelling(file_of):
    path = file_of("-9.0", "1", "2")
    frame = pd.read_csv(path, na_values=[-9])
    model = own_step(frame, lambda codes: codes.astype(float).fillna(0))
    audit = evenhand.audit(model, path, **KEYS, read={"missing": [-9]})
    assert approved(audit) == truly_approved(model, frame)


def test_the_decimal_mark_is_not_asked_for_twice(file_of):
    path = file_of("1.200", "378", "?")
    frame = pd.read_csv(path, thousands=".", decimal="_", na_values="?")
    model = own_step(frame, lambda amounts: amounts.apply(pd.to_numeric, errors="coerce"))
    audit = evenhand.audit(model, path, **KEYS, read={"decimal": ","})
    assert approved(audit) == truly_approved(model, frame)
    assert not remarks_on_spelling(audit)


@pytest.mark.parametrize("training", [{}, AS_TEXT], ids=["numbers", "text"])
def test_further_rows_take_the_spelling_of_the_data(training, file_of, tmp_path):
    path = file_of("01", "02", "03")
    model = boosted(pd.read_csv(path, **training))
    further = tmp_path / "further.csv"
    further.write_text("x,debt\n02,3\n")
    keys = KEYS | {"sections": ["counterfactuals"]}
    audit = evenhand.audit(model, path, **keys, counterfactuals={"rows": 2, "explain": further})
    assert all(entry.status == "optimal" for entry in audit.counterfactuals)


@pytest.mark.parametrize(("respell", "is_cautioned"), [(str.upper, True), (str, False)])
def test_text_that_the_model_treats_as_nonsense_gets_a_caution(respell, is_cautioned, file_of):
    frame = pd.read_csv(file_of("own", "rent"))
    model = own_step(frame, as_reprs)
    audit = evenhand.audit(model, frame.assign(x=frame.x.map(respell)), **KEYS)
    assert ("unknown-text" in [finding.id for finding in audit.findings]) == is_cautioned
