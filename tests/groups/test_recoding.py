"""`unknown`, `merge`, `first_of` and `permitted`, against groups that pandas makes by hand."""

import joblib
import numpy as np
import pytest
import yaml

import evenhand
from evenhand.analyses.population.recoding_section import recoding_table
from evenhand.errors import InputError
from tests.helpers import INPUTS, applicants, fitted

KEYS = {"decision": "outcome", "favourable": "good", "sections": "groups", "jobs": 1}
COMBINED = {
    "name": "origin",
    "first_of": [{"column": "ethnicity", "values": ["hispanic"]}, {"column": "race"}],
    "unknown": "Not given",
    "merge": {"Asian": ["Chinese", "Korean"]},
}


@pytest.fixture(scope="module")
def extract():
    frame = applicants()
    rng = np.random.default_rng(2)
    rows = len(frame)
    frame["race"] = rng.choice(["White", "Asian", "Chinese", "Korean", "Not given", None], rows)
    frame["ethnicity"] = rng.choice(["Hispanic", "Other", "Not given"], rows)
    frame["code"] = rng.choice([1, 2, 3], rows)
    frame["flag"] = rng.choice([1, 2], rows)
    frame["aged"] = rng.choice([*range(20, 70), *[8888] * 9], rows)
    return frame


def sizes(data, grouping, **keys):
    result = evenhand.audit(None, data, groups=[grouping], **KEYS, **keys)
    return {group.group: group.n for group in result.groups}


def counted(labels):
    return dict(labels.fillna("(missing)").value_counts())


def saved(frame, source, folder):
    if source == "frame":
        return frame
    path = folder / f"data.{source}"
    getattr(frame, f"to_{source.replace('xlsx', 'excel')}")(path, index=False)
    return path


@pytest.mark.parametrize("source", ["frame", "csv", "xlsx", "parquet"])
@pytest.mark.parametrize("kind", [int, float, str, "category", "Int64"])
def test_a_code_is_found_however_the_file_and_the_definition_write_it(
    extract, source, kind, tmp_path
):
    data = saved(extract[["outcome", "code"]].astype({"code": kind}), source, tmp_path)
    grouping = {"column": "code", "merge": {"Male": [1], "Female": "2"}, "unknown": 3.0}
    assert sizes(data, grouping) == counted(extract["code"].map({1: "Male", 2: "Female"}))


@pytest.mark.parametrize("source", ["frame", "csv"])
def test_a_row_takes_the_first_entry_that_it_matches(extract, source, tmp_path):
    race = extract["race"].replace({"Chinese": "Asian", "Korean": "Asian", "Not given": None})
    expected = race.mask(extract["ethnicity"] == "Hispanic", "Hispanic")
    assert sizes(saved(extract, source, tmp_path), COMBINED) == counted(expected)


def test_the_report_says_how_the_groups_were_formed(extract):
    result = evenhand.audit(None, extract, groups=["sex", COMBINED], **KEYS)
    [(grouping, rule)] = recoding_table(result).rows
    assert grouping.text == "Origin"
    assert rule.text == (
        "The group is the ethnicity, where that is hispanic; otherwise the race, where that is "
        "known. Asian stands for Chinese or Korean. Not known includes Not given."
    )


def test_validate_judges_the_definitions_rows_and_groups(extract, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = fitted(extract)
    joblib.dump(model, "model.joblib")
    extract.to_csv("data.csv", index=False)
    files = {"model": "model.joblib", "data": "data.csv", "suite": "suite.yaml"}
    keys = files | {"favourable": "good", "where": {"flag": 1}, "groups": [COMBINED]}
    (tmp_path / "audit.yaml").write_text(yaml.safe_dump(keys))
    tests = [{"type": "no_flagged_group"}]
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump({"suite": {"name": "s", "tests": tests}}))
    output = " ".join(run("validate", "--settings", "audit.yaml")[1].split())
    kept = extract[(extract["flag"] == 1) & (extract["ethnicity"] != "Hispanic")]
    unknown = (kept["race"].fillna("Not given") == "Not given").sum()
    assert f"Origin is not known for {unknown} people" in output


def test_an_unknown_value_leaves_the_row_to_the_next_entry(extract):
    grouping = {"first_of": [{"column": "ethnicity"}, {"column": "race"}], "unknown": "Not given"}
    known = extract[["ethnicity", "race"]].replace("Not given", None)
    assert sizes(extract, grouping) == counted(known["ethnicity"].fillna(known["race"]))


def test_a_named_entry_keeps_its_code_apart_from_the_next_columns(extract):
    entries = [{"column": "flag", "values": 1, "name": "Flagged"}, {"column": "code"}]
    expected = extract["code"].astype(str).mask(extract["flag"] == 1, "Flagged")
    assert sizes(extract, {"first_of": entries}) == counted(expected)


@pytest.mark.parametrize("source", ["frame", "csv"])
@pytest.mark.parametrize("code", [8888, "Not given", "Refused"])
def test_an_unknown_age_falls_in_no_band(extract, code, source, tmp_path):
    years = extract["aged"]
    data = saved(extract.assign(aged=years.replace(8888, code)), source, tmp_path)
    expected = (years >= 62).map({True: "62+", False: "under 62"}).mask(years == 8888)
    assert sizes(data, {"column": "aged", "bands": 62, "unknown": code}) == counted(expected)


@pytest.mark.parametrize("source", ["frame", "csv"])
@pytest.mark.parametrize("keys", [{"where": {"code": [1, 2]}}, {"read": {"missing": [3]}}])
def test_a_value_that_is_in_the_file_but_not_in_the_audit_is_harmless(
    extract, keys, source, tmp_path
):
    grouping = {"column": "code", "unknown": [3, "NA"]}
    found = sizes(saved(extract, source, tmp_path), grouping, **keys)
    assert found["1"] == (extract["code"] == 1).sum()
    assert "3" not in found


@pytest.mark.parametrize(
    ("grouping", "words"),
    [
        ({"column": "race", "unknown": "Not givn"}, "unknown: no row has 'Not givn' in 'race'"),
        ({"column": "race", "merge": {"Asian": "Thai"}}, "merge: no row has 'Thai'.*'Chinese'"),
        ({"first_of": [{"column": "race", "values": "Hispanic"}]}, "no row has 'Hispanic'"),
        ({"first_of": [{"column": "rase"}]}, "Did you mean 'race'"),
        ({"column": "code", "merge": {"A": 1, "B": "1.0"}}, "'1' counts both as 'A' and as 'B'"),
        ({"column": "code", "merge": {"A": 1}, "unknown": 1}, "both as unknown and as 'A'"),
        ({"column": "code", "merge": {"A": []}}, "List at least one value"),
        ({"column": "code", "merge": {" ": 1}}, "Give each merged group a name"),
        ({"column": "code", "unknown": 3, "reference": 3}, "'3' is not one of the groups"),
        ({"column": "aged", "bands": 62, "merge": {"A": 20}}, "neither 'merge' nor"),
        ({"column": "race", "first_of": [{"column": "race"}]}, "or else 'first_of'"),
        ({"cross": ["a", "b"], "unknown": 1}, "to the groupings that are crossed"),
        (
            {"first_of": [{"column": "flag", "values": 1}, {"column": "code"}]},
            "'1' is a code in both 'flag' and 'code'",
        ),
    ],
)
def test_what_cannot_be_meant_is_refused(extract, grouping, words):
    with pytest.raises(InputError, match=words):
        sizes(extract, grouping)


def test_the_direct_use_of_a_permitted_column_is_measured_and_not_flagged(extract, tmp_path):
    model = fitted(extract, inputs=[*INPUTS, "aged"])
    suite = tmp_path / "suite.yaml"
    suite.write_text("suite: {name: s, tests: [{type: excluded_no_effect}]}")

    def audit(is_permitted):
        groups = ["sex", {"column": "aged", "bands": 62, "permitted": is_permitted}]
        keys = {"favourable": "good", "sections": ["groups", "proxy"], "jobs": 1}
        result = evenhand.audit(model, extract, groups=groups, suite=suite, **keys)
        levels = {finding.id: finding.level for finding in result.findings}
        return result.invariance, levels["direct-use/aged"], result.suite.results[0].passed

    forbidden, permitted = audit(False), audit(True)
    assert forbidden[1:] == ("flag", False)
    assert permitted == (forbidden[0], "note", True)


def test_each_combined_column_is_checked_for_direct_use(extract):
    model = fitted(extract, inputs=[*INPUTS, "code"])
    entries = [{"column": "ethnicity", "values": "Hispanic"}, {"column": "code"}]
    groups = [{"first_of": entries, "unknown": 3}]
    keys = {"favourable": "good", "sections": ["groups", "proxy"], "jobs": 1}
    result = evenhand.audit(model, extract, groups=groups, **keys)
    checks = {check.attribute: check for check in result.invariance}
    assert not checks["ethnicity"].is_input
    (effect,) = checks["code"].effects
    assert {effect.group, effect.reference} == {"1", "2"}
