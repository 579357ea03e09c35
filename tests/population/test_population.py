"""The population and the data's quality, against pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from evenhand.analyses.population.section import (
    missing_table,
    population_section,
    quality_in_words,
)
from tests.helpers import INPUTS, Rules, applicants, audit

MODEL = Rules(lambda rows: rows.housing == "own")


def audited(frame, groups=("sex",), **keys):
    return audit(MODEL, frame, "population", inputs=INPUTS, groups=groups, **keys)


def test_groups_are_counted_with_their_outcomes_and_the_unknown(frame):
    frame.loc[:9, "sex"] = None
    frame.loc[10:14, "sex"] = "Not provided"
    frame.loc[::3, "outcome"] = None
    groups = ["sex", {"column": "age", "bands": [40]}, {"cross": ["sex", "age"]}]
    result = audited(frame, groups)
    sizes = result.population.groups
    expected = frame.fillna({"sex": "(missing)"}).groupby("sex").outcome.agg(["size", "count"])
    found = {size.group: [size.n, size.labelled] for size in sizes if size.grouping == "sex"}
    assert found == expected.T.to_dict("list")
    assert {size.grouping for size in sizes} == {"sex", "age"}
    text = quality_in_words(result, result.population)
    assert "Sex is not known for 15 (5.0%)." in text
    assert "known for 200 (66.7%)" in text
    assert population_section(result).blocks[0].kind == "chart"


def test_missing_values_are_counted_and_an_uneven_share_is_named():
    frame = applicants(2000)
    rng = np.random.default_rng(1)
    is_female = frame.sex == "female"
    frame["debt"] = frame.debt.mask(rng.random(2000) < np.where(is_female, 0.3, 0.1))
    frame["income"] = frame.income.mask(rng.random(2000) < 0.4)
    result = audited(frame, names={"debt": "Debt to income"})
    features = {entry.feature: entry for entry in result.population.features}
    counts = {name: entry.missing for name, entry in features.items()}
    assert counts == frame[INPUTS].isna().sum().to_dict()
    assert features["income"].uneven == ()

    (gap,) = features["debt"].uneven
    shares = frame.debt.isna().groupby(frame.sex).mean()
    assert (gap.group, gap.share, gap.share_of_others) == ("female", *shares)
    test = fisher_exact(pd.crosstab(frame.sex, frame.debt.isna()))
    assert gap.adjusted_p_value == pytest.approx(4 * test.pvalue, rel=1e-6, abs=0)
    rows = {row[0].text: row[2].text for row in missing_table(result, result.population).rows}
    assert list(rows) == ["Income", "Debt to income"]
    assert f"women ({shares['female']:.1%}" in rows["Debt to income"]


def test_a_category_that_says_unknown_is_missing(frame):
    frame.loc[:4, "housing"] = "Unknown"
    frame.loc[5:6, "housing"] = None
    counts = {entry.feature: entry.missing for entry in audited(frame).population.features}
    assert counts == {"income": 0, "debt": 0, "housing": 7}


def test_a_wide_gap_that_chance_explains_is_not_named(frame):
    frame["team"] = np.repeat(["small", "large"], [40, 260])
    frame.loc[[0, 1, 2, 3, *range(100, 110)], "debt"] = None
    assert all(entry.uneven == () for entry in audited(frame, ["team"]).population.features)


@pytest.mark.parametrize("seed", range(4))
def test_duplicates_are_those_of_pandas(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.integers(0, 10**seed + 1, 300),
            "debt": rng.choice([0.5, np.nan], 300),
            "housing": rng.choice(["own", "rent"], 300),
            "sex": rng.choice(["female", "male", None], 300),
        }
    )
    assert audited(frame).population.duplicates == frame.duplicated().sum()


def test_a_column_of_lists_does_not_stop_the_count(frame):
    doubled = pd.concat([frame, frame.iloc[:3]], ignore_index=True)
    doubled["tags"] = [["new"]] * 302 + [["old"]]
    assert audited(doubled).population.duplicates == 2


def test_what_was_assumed_in_reading_is_shown(frame):
    frame.loc[frame.index[frame.sex == "male"][:5], "sex"] = "MALE"
    result = audited(frame)
    texts = [getattr(block, "text", "") for block in population_section(result).blocks]
    assert result.scope.remarks
    assert set(result.scope.remarks) <= set(texts)
