import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import evenhand
from evenhand import InputError, write_outputs
from tests.helpers import INPUTS, audit, pdf_pages

# The worked example in the city's rules: selected, of all who applied.
PUBLISHED = {
    "Hispanic": (204, 408, 0.97),
    "White": (412, 797, 1),
    "Black": (170, 390, 0.84),
    "Pacific Islander": (52, 119, 0.85),
    "Asian": (302, 616, 0.95),
    "Native American": (18, 41, 0.85),
    "Two or more": (96, 213, 0.87),
}
LAW = {"sex": "sex", "race": "race"}
USUAL = {"groups": ["sex", "race"], "sections": [], "use": "hiring"}


def candidates():
    rows = [
        (race, ["female", "male"][place % 2], place < selected)
        for race, (selected, applied, _) in PUBLISHED.items()
        for place in range(applied)
    ]
    rows += [(None, "male", True)] * 200 + [("Not disclosed", None, False)] * 50
    return pd.DataFrame(rows, columns=["race", "sex", "hired"])


def of_decisions(frame, **law):
    keys = {"decision": "hired", "favourable": True, "local_law_144": LAW | law}
    return evenhand.audit(None, frame, **keys, **USUAL)


def scored(rows=900):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"race": rng.choice(["a", "b", None], rows)})
    frame["sex"] = rng.choice(["female", "male"], rows)
    # Whole numbers, so that many lie on the median. The unknown rows move it.
    frame["score"] = rng.integers(0, 8, rows) + 4 * frame.race.isna() + (frame.race == "a")
    return frame


def test_the_published_example():
    sex, race, both = of_decisions(candidates()).local_law_144
    assert [table.table for table in (sex, race, both)] == ["sex", "race", "sex by race"]
    found = {row.category: (row.selected, row.n, round(row.impact_ratio, 2)) for row in race.rows}
    assert found == PUBLISHED
    assert (sex.unknown, race.unknown, both.unknown) == (50, 250, 250)
    assert len(both.rows) == 14


def test_a_small_category_keeps_its_rate_and_is_no_yardstick_when_excluded():
    frame = candidates()
    frame.loc[frame.race == "Native American", "hired"] = True
    kept, excluded = (
        of_decisions(frame, exclude_small=one).local_law_144[1] for one in (False, True)
    )
    ratios = [{row.category: row.impact_ratio for row in table.rows} for table in (kept, excluded)]
    assert ratios[0]["White"] == pytest.approx(412 / 797)
    assert ratios[1]["White"] == 1
    (small,) = [row for row in excluded.rows if row.excluded]
    assert (small.category, small.n, small.rate, small.impact_ratio) == (
        "Native American",
        41,
        1,
        None,
    )


@pytest.mark.parametrize("keys", [{"favourable": "higher"}, {"approve_above": "Median"}])
def test_a_scoring_rate_is_the_share_strictly_above_the_median_of_all_rows(keys):
    frame = scored()
    result = evenhand.audit(None, frame, score="score", local_law_144=LAW, **keys, **USUAL)
    expected = (frame.score > frame.score.median()).groupby(frame.race).mean()
    race = result.local_law_144[1]
    assert {row.category: row.rate for row in race.rows} == pytest.approx(expected.to_dict())
    assert race.median == frame.score.median()


def test_approve_above_is_strict_for_a_score_and_for_a_model(model, frame):
    scores = scored()
    result = evenhand.audit(None, scores, score="score", approve_above=5, groups="sex")
    assert result.scope.approved == (scores.score > 5).sum()
    assert "is above 5." in result.scope.decision

    frame = frame.iloc[:299]
    result = audit(model, frame, approve_above="median")
    assert result.scope.approved == 149
    regression = LinearRegression().fit(frame[["income"]], frame.debt)
    predicted = regression.predict(frame[["income"]])
    result = evenhand.audit(regression, frame, approve_above="median", groups="sex")
    assert result.scope.approved == (predicted > np.median(predicted)).sum()

    frame = frame.assign(score=model.predict_proba(frame[INPUTS])[:, 1])
    result = audit(model, frame, score="score", approve_above="median")
    assert (result.scope.approved, result.reconciliation.differing) == (149, 0)


def test_the_summary_has_the_tables_and_nothing_else(tmp_path):
    write_outputs(
        of_decisions(candidates(), auditor="Audit Co", in_use_since="2026-01-15"), tmp_path
    )
    content = (tmp_path / "local_law_144.pdf").read_bytes()
    text = " ".join(pdf_pages(content))
    for words in ("Audit Co", "2026-01-15", "Black 390 170 43.6% 0.84", "250 candidates"):
        assert words in text
    assert "Period of the data Not stated" in text
    assert b"EmbeddedFile" not in content
    assert "Flagged" not in text


def test_the_summary_accounts_for_every_row_that_is_left_out(tmp_path):
    frame = candidates().assign(weight=2, year=2026)
    frame.loc[:29, "weight"] = 0
    frame.loc[100:139, "year"] = 2020
    keys = {"decision": "hired", "favourable": True, "weight": "weight", "where": {"year": [2026]}}
    write_outputs(evenhand.audit(None, frame, local_law_144=LAW, **keys, **USUAL), tmp_path)
    text = " ".join(pdf_pages((tmp_path / "local_law_144.pdf").read_bytes()))
    assert "leave out 70 of the file's 2,834 rows" in text.replace(
        "\N{RIGHT SINGLE QUOTATION MARK}", "'"
    )
    assert "Rows with a weight of 0 30" in text
    assert "Year is other than 2026 40" in text


@pytest.mark.parametrize(
    ("law", "message"), [({"race": "rase"}, "Did you mean 'race'"), ({"race": "sex"}, "different")]
)
def test_a_wrong_grouping_is_named(law, message):
    with pytest.raises(InputError, match=message):
        of_decisions(candidates(), **law)
