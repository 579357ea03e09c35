"""The same table from each source: the keys under `read`, and what the model is given."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import evenhand
from evenhand import InputError
from evenhand.definition import definition_from
from evenhand.subject.inputs import load_inputs

SOURCES = ["csv", "xlsx", "parquet", "frame"]
KEYS = {"label": "good", "favourable": 1, "groups": ["sex"], "jobs": 1, "sections": ["groups"]}


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 1500, 120)
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], 120),
            "debt": rng.integers(0, 10, 120),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "good": (days + rng.normal(0, 200, 120) < 700).astype(int),
        }
    )


@pytest.fixture
def saved(tmp_path):
    def save(frame, source, name="data"):
        if source == "frame":
            return frame
        path = tmp_path / f"{name}.{source}"
        getattr(frame, f"to_{source.replace('xlsx', 'excel')}")(path, index=False)
        return path

    return save


def frame_of(data, **read):
    if isinstance(data, pd.DataFrame):
        return load_inputs(definition_from({"read": read}), None, frame=data).table.frame
    return load_inputs(definition_from({"data": data, "read": read}), data.parent).table.frame


def fitted(people, function, column="opened"):
    """A tree that sees one column, through a function of the user's own."""
    step = make_column_transformer((FunctionTransformer(function), [column]))
    model = make_pipeline(step, DecisionTreeClassifier(max_depth=3, random_state=0))
    return model.fit(people[[column]], people.good)


def approvals(model, people):
    decisions = model.predict(people[model.feature_names_in_])
    return pd.Series(decisions).groupby(people.sex).sum().tolist()


def audited(model, data, **keys):
    return [group.approved for group in evenhand.audit(model, data, **KEYS | keys).groups]


def age_from_dates(frame):
    return (pd.Timestamp("2025-01-01") - frame.opened).dt.days.to_frame()


def year_from_text(frame):
    return frame.opened.str[:4].astype(int).to_frame()


@pytest.mark.parametrize("source", SOURCES)
def test_the_keys_on_values_work_for_every_source(source, saved):
    original = pd.DataFrame(
        {
            "whole": [-999, 1, 2],
            "real": np.float32([0.5, -999, 2]),
            "word": pd.Categorical(["a", "b", "unknown"]),
            "comma": ["0,5", "1,25", "2"],
            "share": ["12%", "7%", "50%"],
            "day": ["01/02/2024", "03/02/2024", "01/03/2024"],
        }
    )
    before = original.copy()
    keys = {"missing": [-999, "unknown"], "percent": "fraction", "dates": "day_first"}
    frame = frame_of(saved(original, source), **keys)
    assert frame.iloc[:, :3].isna().to_numpy().tolist() == np.eye(3, dtype=bool).tolist()
    assert frame.share.tolist() == [0.12, 0.07, 0.5]
    assert frame.day.dt.month.tolist() == [2, 2, 3]
    assert frame_of(saved(original, source), decimal=",").comma.tolist() == [0.5, 1.25, 2]
    pd.testing.assert_frame_equal(original, before)


@pytest.mark.parametrize(
    ("key", "value", "applies_to"),
    [
        ("sheet", "Sheet1", ["xlsx"]),
        ("encoding", "cp1252", ["csv"]),
        ("separator", ",", ["csv"]),
        ("header", 1, ["csv", "xlsx"]),
    ],
)
@pytest.mark.parametrize("source", SOURCES)
def test_a_key_on_layout_works_or_is_refused(source, key, value, applies_to, saved):
    data = saved(pd.DataFrame({"x": [1, 2], "y": [3, 4]}), source)
    if source in applies_to:
        assert frame_of(data, **{key: value}).x.tolist() == [1, 2]
    else:
        with pytest.raises(InputError, match=f"read > {key}: .* does not apply"):
            frame_of(data, **{key: value})


@pytest.mark.parametrize("source", ["csv", "xlsx"])
def test_totals_and_averages_at_the_foot_are_no_people(source, people, saved):
    people = people.reindex(columns=["comment", "sex", "debt", "good"])
    foot = pd.DataFrame({"sex": ["Total", "Average"], "debt": [540, 4.5]})
    path = saved(pd.concat([people, foot]), source)
    audit = evenhand.audit(fitted(people, None, "debt"), path, **KEYS)
    assert sum(group.n for group in audit.groups) == len(people)
    assert "Rows that sum up the others were skipped: 'Total', 'Average'." in audit.scope.remarks


def test_a_workbooks_text_with_points_for_thousands_gets_a_question(people, saved):
    people["x"] = 378 + 5870 * people.good
    model = fitted(people, None, "x")
    path = saved(people.assign(x=people.x.map({378: "378", 6248: "6.248"})), "xlsx")
    with pytest.raises(InputError, match="thousands or decimals"):
        audited(model, path)
    assert audited(model, path, read={"decimal": ","}) == approvals(model, people)


@pytest.mark.parametrize("source", SOURCES)
def test_a_model_of_dates_gets_dates(source, people, saved):
    model = fitted(people, age_from_dates)
    assert audited(model, saved(people, source)) == approvals(model, people)


@pytest.mark.parametrize("source", ["csv", "xlsx"])
def test_a_model_of_text_gets_text(source, people, saved):
    as_text = people.astype({"opened": str})
    model = fitted(as_text, year_from_text)
    assert audited(model, saved(people, source)) == approvals(model, as_text)


def test_a_model_that_finds_nothing_in_text_gets_dates(people, saved):
    early = set(people.opened[people.good == 1])
    model = fitted(people, lambda frame: frame.map(early.__contains__))
    assert audited(model, saved(people, "csv")) == approvals(model, people)


def test_a_model_that_reads_both_forms_differently_gets_a_question(people, saved):
    def day_or_year(frame):
        if frame.opened.dtype.kind == "M":
            return frame.opened.dt.year.to_frame()
        return year_from_text(frame) + 1

    model = fitted(people, day_or_year)
    path = saved(people, "csv")
    with pytest.raises(InputError, match="differently when 'opened' is text"):
        audited(model, path)
    assert audited(model, path, read={"dates": "year_first"}) == approvals(model, people)


def test_dates_with_two_readings_get_a_question(people, saved):
    people["opened"] = people.opened.map(lambda day: day.replace(day=1))
    model = fitted(people, age_from_dates)
    path = saved(people.assign(opened=people.opened.dt.strftime("%d/%m/%Y")), "csv")
    with pytest.raises(InputError, match="day or the month comes first"):
        audited(model, path)
    assert audited(model, path, read={"dates": "day_first"}) == approvals(model, people)


def test_a_date_moves_by_days_and_further_rows_may_bring_new_ones(people, saved):
    model = fitted(people, age_from_dates)
    late = people.head(2).assign(opened=pd.to_datetime(["2024-01-30", "2023-06-15"]))
    audit = evenhand.audit(
        model,
        saved(people, "xlsx"),
        **KEYS | {"sections": ["counterfactuals"], "read": {"sheet": "Sheet1"}},
        features={"opened": {"change": "down"}},
        counterfactuals={"rows": 6, "explain": saved(late, "csv", "late")},
    )
    found = [entry for entry in audit.counterfactuals if entry.changes]
    steps = [entry.steps[0] for entry in found]
    days = [(pd.Timestamp(step.before) - pd.Timestamp(step.after)).days for step in steps]
    assert min(days) > 0
    assert np.corrcoef(days, [entry.distance for entry in found])[0, 1] == pytest.approx(1)


COLUMNS = {
    "intervals": lambda people: pd.cut(people.debt + 9 * people.good, [-1, 5, 12, 20]),
    "dates": lambda people: people.opened.dt.to_period("Y").dt.to_timestamp(),
    "periods": lambda people: people.opened.dt.to_period("Y"),
    "decimals": lambda people: people.good.map(lambda good: Decimal(good + 1) / 10),
    "booleans": lambda people: (people.good == 1).astype(object).mask(people.debt == 0),
}


@pytest.mark.parametrize("source", ["csv", "frame"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_an_encoder_gets_the_very_categories_that_it_knows(kind, source, people, saved):
    people["x"] = COLUMNS[kind](people)
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    model.fit(people[["x"]], people.good)
    assert audited(model, saved(people, source)) == approvals(model, people)


@pytest.mark.parametrize("factor", [Decimal(2), 2.0], ids=["decimals", "floats"])
def test_parquets_decimals_reach_the_model_as_it_takes_them(factor, people, saved):
    people["x"] = (people.debt + 5 * people.good).map(type(factor))
    model = fitted(people, lambda frame: (frame * factor).astype(float), "x")
    path = saved(people.assign(x=people.x.map(Decimal)), "parquet")
    assert audited(model, path) == approvals(model, people)


@pytest.mark.parametrize("source", ["csv", "frame"])
def test_infinity_reaches_a_model_that_takes_it(source, people, saved):
    people["cover"] = (10 + people.good) / people.debt
    model = fitted(people, lambda frame: np.isinf(frame) * 1, "cover")
    assert audited(model, saved(people, source)) == approvals(model, people)


def test_other_libraries_frames_are_audited(people):
    polars = pytest.importorskip("polars")
    model = fitted(people, age_from_dates)
    for data in (polars.from_pandas(people), pa.Table.from_pandas(people)):
        assert audited(model, data) == approvals(model, people)
    with pytest.raises(InputError, match="collect"):
        audited(model, polars.from_pandas(people).lazy())


def test_columns_may_be_called_by_number_or_stand_in_the_index(people):
    model = LogisticRegression().fit(people[["debt"]].to_numpy(), people.good)
    expected = pd.Series(model.predict(people[["debt"]].to_numpy())).groupby(people.sex).sum()
    numbered = people.set_axis(["sex", 1, 2, 3], axis="columns").set_index("sex")
    assert audited(model, numbered, label=3, inputs=[1], features=[]) == expected.tolist()
    numbered = people.set_axis(range(4), axis="columns")
    assert audited(model, numbered, label=3, inputs=[1], groups=[0]) == expected.tolist()


def test_a_code_spelt_as_a_whole_number_and_a_decimal_is_one_group(people, saved):
    people["sex"] = ["1", "1.0", "2", "2.00", "unknown", "2"] * 20
    audit = evenhand.audit(None, saved(people, "csv"), **KEYS | {"label": None, "decision": "good"})
    assert [group.n for group in audit.groups] == [40, 60, 20]


def test_one_nullable_gap_that_the_model_refuses_is_enough_for_plain_numbers(people, saved):
    people = pd.concat([people] * 10, ignore_index=True)
    people["x"] = people.debt.mask(people.index == 1)
    model = fitted(people, lambda frame: (frame > 4).astype(int), "x")
    path = saved(people.astype({"x": "Int64"}), "parquet")
    assert audited(model, path) == approvals(model, people)
