"""`where` keeps the rows that pandas keeps, and results name rows as the file does."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.analyses.population.waterfall_section import waterfall
from evenhand.definition import definition_from
from evenhand.errors import InputError
from evenhand.report.overview import audited
from evenhand.result import Audit
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from evenhand.worker.case import examine
from tests.helpers import INPUTS, applicants, fitted

WHERE = {"action": [1, 3], "rate": {"min": 2, "max": 8}}
KEYS = {"label": "outcome", "favourable": "good", "groups": "sex", "id": "file", "where": WHERE}


@pytest.fixture(scope="module")
def model():
    return fitted(applicants())


@pytest.fixture(scope="module")
def extract():
    """Applications of which the withdrawn ones hold what no model would take."""
    frame = applicants()
    rng = np.random.default_rng(1)
    frame["file"] = [f"{number:05}" for number in range(7, 7 + len(frame))]
    frame["action"] = rng.choice([1, 3, 4], len(frame))
    frame["rate"] = rng.choice(["1.5", "2", "5.25", "8", "9", "Exempt", None], len(frame))
    is_withdrawn = frame["action"] == 4
    frame["debt"] = frame["debt"].astype(str).mask(is_withdrawn, "withdrawn 5%")
    frame["outcome"] = frame["outcome"].mask(is_withdrawn, "never known")
    return frame


def is_kept(extract):
    rate = pd.to_numeric(extract["rate"], errors="coerce")
    return extract["action"].isin([1, 3]) & rate.between(2, 8)


def subject_of(model, frame, **keys):
    definition = definition_from(KEYS | keys)
    return prepare(definition, load_inputs(definition, Path(), model, frame))


@pytest.mark.parametrize("source", ["frame", "csv", "xlsx", "parquet"])
def test_the_audit_is_that_of_the_rows_that_pandas_keeps(model, extract, source, tmp_path):
    data = extract
    if source != "frame":
        data = tmp_path / f"data.{source}"
        getattr(extract, f"to_{source.replace('xlsx', 'excel')}")(data, index=False)
    sections = ["groups", "reasons", "counterfactuals"]
    result = evenhand.audit(model, data, sections=sections, jobs=1, **KEYS)

    kept = extract[is_kept(extract)].astype({"debt": float})
    is_declined = model.predict(kept[INPUTS]) == "bad"
    assert {group.group: group.n for group in result.groups} == dict(kept["sex"].value_counts())
    assert [entry.row for entry in result.reasons] == list(kept.index[is_declined])
    assert {entry.row for entry in result.counterfactuals} == set(kept.index)
    for name in ("reasons", "counterfactuals"):
        table = result.tables[name]
        assert list(table["id"]) == list(extract["file"][table["row"]])
    assert Audit.from_json(result.to_json()).scope == result.scope
    assert f'"{kept["file"].iloc[0]}"' not in result.without_rows().to_json()


def test_the_waterfall_accounts_for_every_row(extract, tmp_path):
    lines = extract.to_csv(index=False).splitlines()
    commas = "," * (extract.shape[1] - 1)
    lines[3:3] = [commas, lines[0]]
    path = tmp_path / "data.csv"
    path.write_text("\n".join([*lines, f"Total{commas}"]))
    keys = KEYS | {"label": None, "decision": "outcome"}
    result = evenhand.audit(None, path, sections="population", **keys)

    decided = extract[extract["action"] != 4]
    steps = {row[0].text: row[1].text for row in waterfall(result).rows[1:-1]}
    assert steps == {
        "Empty rows": "1",
        "Repeats of the header": "1",
        "Totals and averages": "1",
        "Action is other than 1 or 3": str(len(extract) - len(decided)),
        "Rate is under 2 or over 8": str(decided["rate"].isin(["1.5", "9"]).sum()),
        "Rate is missing or Exempt": str((decided["rate"].fillna("Exempt") == "Exempt").sum()),
    }
    left_out = len(extract) + 3 - is_kept(extract).sum()
    assert f"Of the file's 303 rows, {left_out} were left out." in dict(audited(result))["Data"]

    definition = definition_from(keys | {"data": path.name})
    subject = prepare(definition, load_inputs(definition, tmp_path))
    assert list(subject.ids) == list(pd.read_csv(path, dtype=str)["file"][subject.file_rows])


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"action": [1, 7]}, "no row has '7' in 'action'. Choose from '1', '3', '4'"),
        ({"action": 1, "outcome": "never known"}, "on 'outcome' keeps none of the"),
        ({"rate": {"min": 100}}, "on 'rate' keeps none of the 300 rows"),
        ({"sex": {"min": 1}}, "'sex' holds text"),
        ({"debt": {"min": 1}}, "such as 'withdrawn 5%', so it cannot have a range"),
        ({"actoin": 1}, "Did you mean 'action'"),
        ({"rate": {"min": 3, "max": 2}}, "'min' is above 'max'"),
        ({"rate": {}}, "Give 'min', 'max' or both"),
        ({"rate": []}, "List at least one value"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(model, extract, where, words):
    with pytest.raises(InputError, match=words):
        subject_of(model, extract, where=where)


def test_missing_values_are_kept_only_when_listed(model, extract):
    subject = subject_of(model, extract, where={"action": 1, "rate": ["(missing)", "exempt", 2.0]})
    is_listed = extract["rate"].isna() | extract["rate"].isin(["Exempt", "2"])
    assert list(subject.file_rows) == list(extract.index[is_listed & (extract["action"] == 1)])


def test_a_refusal_names_the_row_of_the_file(model, extract):
    row = extract.index[is_kept(extract)][-1]
    spoilt = extract.assign(debt=extract["debt"].mask(extract.index == row, "lots"))
    with pytest.raises(InputError, match=f"data row {row + 1} holds 'lots'"):
        subject_of(model, spoilt)


@pytest.mark.parametrize("is_file", [True, False])
@pytest.mark.parametrize(
    ("spoilt", "words"),
    [
        (None, "'file' is missing in 1 row, first in data row {last}"),
        ("NA", "'file' is missing in 1 row"),
        ("{id}", "repeats an earlier id in 1 row, such as '{id}' in data rows {first} and {last}"),
    ],
)
def test_each_audited_row_needs_an_id_of_its_own(model, extract, spoilt, words, is_file, tmp_path):
    first, *_, last = extract.index[is_kept(extract)]
    facts = {"id": extract["file"][first], "first": first + 1, "last": last + 1}
    ids = extract["file"].mask(extract.index == last, spoilt and spoilt.format(**facts))
    # Rows that are left out need none.
    data = extract.assign(file=ids.where(is_kept(extract)))
    if is_file:
        data.to_csv(tmp_path / "data.csv", index=False)
        data = tmp_path / "data.csv"
    with pytest.raises(InputError, match=words.format(**facts)):
        evenhand.audit(model, data, **KEYS)


def test_the_fingerprint_tells_alike_rows_apart(model):
    twice = pd.concat([applicants().assign(half=half) for half in "ab"], ignore_index=True)
    first, second = (subject_of(model, twice, id=None, where={"half": half}) for half in "ab")
    assert first.fingerprint != second.fingerprint


def test_one_case_is_found_by_its_row_in_the_file_or_its_id(model, extract):
    subject = subject_of(model, extract)
    row = int(extract.index[is_kept(extract)][-1])
    for wanted in (row, extract["file"][row]):
        case = next(examine(subject, wanted, {}, Executor(1)))
        assert (case.row, case.id) == (row, extract["file"][row])
        values = {field.name: field.value for field in case.fields}
        assert float(values["debt"]) == float(extract["debt"][row])
    dropped = int(extract.index[~is_kept(extract)][0])
    with pytest.raises(InputError, match=f"Row {dropped} was left out"):
        next(examine(subject, dropped, {}, Executor(1)))


@pytest.mark.parametrize("is_file", [True, False])
def test_a_compared_model_sees_the_same_rows(model, extract, tmp_path, is_file):
    joblib.dump(model, tmp_path / "other.joblib")
    extract.to_csv(tmp_path / "data.csv", index=False)
    data = tmp_path / "data.csv" if is_file else extract
    # The second condition leaves no row with one of the first's values.
    keys = KEYS | {"where": {"action": [1, 3, 4], "outcome": ["good", "bad"]}}
    result = evenhand.audit(
        model, data, compare=tmp_path / "other.joblib", sections="groups", **keys
    )
    assert result.scope.rows == (extract["action"] != 4).sum()
    assert len(result.comparisons) == 1
