"""The body of the report, as a reviewer with no statistics reads it."""

import json
import re

import joblib
import numpy as np
import pytest
import yaml
from scipy.stats import fisher_exact
from sklearn.linear_model import LinearRegression

from evenhand.analyses.groups.tables_section import group_tables
from evenhand.report.group_chart import group_chart
from evenhand.report.views import VIEWS
from tests.helpers import applicants, audit, audit_counts, counted, fitted
from tests.test_contract import EVERYTHING, audited

# Cut-offs lead with the table that closes a gap, and suppose decisions even for a salary.
SHOWN = [view for view in VIEWS if view.name != "cut_offs"]
RENAMED = {"income": "net_income", "debt": "dti", "housing": "home_status", "sex": "stated_sex"}
INPUTS = ["net_income", "dti", "home_status", "stated_sex"]
NOT_FOR_A_READER = re.compile(
    r"_|(?<!\w)'[^']+'(?!\w)|\de[-+]\d|-0\.0+(?!\d)|\bdti\b|insufficient n|\b[Rr]ows\b"
    r"|\b[A-Z][a-z]{2,}[A-Z][a-z]+|(?i:\b(good|bad) (but|/|applicant|candidate|people|person|one))"
)
SUITE = [
    {"type": "minimum_accuracy", "params": {"metric": "roc_auc", "threshold": 0.99}},
    {"type": "statistical_parity", "params": {"protected_col": "home_status", "min_n": 10}},
    {"type": "equalized_odds", "params": {"protected_col": "stated_sex"}},
    {"type": "group_performance", "params": {"group_col": "home_status"}},
    {"type": "no_flagged_group"},
    {"type": "proxy_auroc", "params": {"max_auroc": 0.6}},
    {"type": "excluded_no_effect"},
    {"type": "burden_fairness", "params": {"min_score": 80}},
    {"type": "top_features", "params": {"expected_features": ["dti"], "k": 1}},
    {"type": "data_drift"},
    {"type": "specs_proved"},
]
OWNS = {"type": "Membership", "name": "home_status", "subset": ["own_outright"]}
RULES = [
    {"name": "owns_a_home", "outcome": "good", "constraint_formula": OWNS},
    {"name": "debt never helps", "feature": "dti", "never": "lowers_score"},
]


@pytest.fixture(scope="module")
def people():
    frame = applicants().rename(columns=RENAMED)
    frame["home_status"] = frame.home_status.replace({"own": "own_outright"})
    frame.loc[:4, "home_status"] = "with_parents"
    frame.loc[5:9, "stated_sex"] = "non_binary"
    return frame.assign(dti=(frame.dti + 0.00001 * frame.age).round(5))


@pytest.fixture(scope="module")
def hiring(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    model = fitted(people, inputs=INPUTS)
    joblib.dump(model, folder / "model.joblib")
    joblib.dump(fitted(people, inputs=INPUTS[1:]), folder / "other.joblib")
    recorded = people.assign(final_say=model.predict(people[INPUTS]))
    recorded.loc[:9, "final_say"] = "bad"
    recorded["applied"] = ["2026-01-15", "2026-02-15"] * (len(people) // 2)
    recorded.to_csv(folder / "applicants.csv", index=False)
    (folder / "suite.yaml").write_text(yaml.safe_dump(SUITE))
    (folder / "specs.json").write_text(json.dumps(RULES))
    keys = {
        "use": "hiring",
        "decision": "final_say",
        "groups": ["stated_sex", {"column": "age", "bands": [45]}],
        "local_law_144": {"sex": "stated_sex", "race": "age"},
        "controls": ["dti"],
        "within": "home_status",
        "amounts": [{"column": "net_income", "better": "higher"}],
        "reason_texts": {"Too little income": ["net_income"]},
        "names": {"dti": "Debt to income"},
        "score_bands": [0.5],
        "counterfactuals": {"rows": 60},
    }
    last = audit(model, people[:250], "groups", use="hiring", groups=keys["groups"])
    (folder / "last.json").write_text(last.to_json())
    return audited(folder, EVERYTHING | keys)


@pytest.fixture(scope="module")
def salaries(people):
    noise = np.random.default_rng(0).normal(0, 900, len(people))
    frame = people.assign(pay_offer=900 * people.net_income + noise).drop(columns="outcome")
    model = fitted(frame, LinearRegression(), INPUTS, "pay_offer")
    keys = {"label": "pay_offer", "favourable": "higher", "names": {"dti": "Debt to income"}}
    return audit(model, frame, groups=["stated_sex"], counterfactuals={"rows": 60}, **keys)


def strings_in(content):
    if isinstance(content, dict):
        content = [value for key, value in content.items() if key not in ("kind", "key")]
    if isinstance(content, list | tuple):
        return [text for part in content for text in strings_in(part)]
    return [content] if isinstance(content, str) else []


def sections_of(result):
    return [section for view in SHOWN if (section := view.section(result))]


def methods_of(result):
    shown = [view for view in SHOWN if view.section(result)]
    return [paragraph for view in shown for paragraph in view.methods(result)]


@pytest.mark.parametrize(
    ("name", "foreign"), [("hiring", "approv|declin"), ("salaries", "approv|declin|select")]
)
def test_no_code_reaches_the_reader(name, foreign, request):
    result = request.getfixturevalue(name)
    texts = strings_in([section.model_dump() for section in sections_of(result)])
    texts += methods_of(result)
    assert [text for text in texts if NOT_FOR_A_READER.search(text)] == []
    assert [text for text in texts if re.search(foreign, text, re.IGNORECASE)] == []
    assert any("Debt to income" in text for text in texts)


def test_every_section_leads_with_a_chart(hiring):
    sections = sections_of(hiring)
    assert len(sections) == len(SHOWN)
    for section in sections:
        first, second, *_ = [block for block in section.blocks if block.kind != "heading"]
        is_short_lead = first.kind == "paragraph" and len(first.text) < 500
        assert (second if is_short_lead else first).kind in ("chart", "plot"), section.key


def test_every_score_says_what_it_does_not_mean(hiring):
    blocks = [block for section in sections_of(hiring) for block in section.blocks]
    tiles = [tile for block in blocks if block.kind == "tiles" for tile in block.tiles]
    scores = [tile for tile in tiles if re.match("Robust|Explain|Fairness", tile.label)]
    # There is a fairness score for each grouping.
    assert len(scores) == 4
    assert all("does not mean" in tile.meaning for tile in scores)


def test_methods_leave_out_what_did_not_run(hiring, salaries):
    assert "calibration gap" in " ".join(methods_of(hiring))
    assert not re.search("calibration gap|impact ratio|genetic", " ".join(methods_of(salaries)))


def test_a_test_that_did_not_pass_is_never_drawn_inside_its_limit(hiring):
    chart = next(one for one in sections_of(hiring) if one.key == "suite").blocks[0]
    for result, point in zip(hiring.suite.results, chart.points, strict=True):
        assert result.passed == (point.value is not None and point.value >= 0)


def test_group_tables_give_decline_rates_p_values_and_the_verdicts_of_page_one():
    result = audit_counts(counted(a=(30, 100), b=(50, 100), c=(45, 100)), reference="b")
    approvals, declines = group_tables(result, "group")
    assert [row[2].text for row in declines.rows] == ["70.0%", "50.0%", "55.0%"]
    rate = result.groups[0].metrics.approval_rate
    assert declines.rows[0][2].detail == f"{1 - rate.high:.1%} to {1 - rate.low:.1%}"
    adjusted = 2 * fisher_exact([[30, 70], [50, 50]]).pvalue
    assert approvals.rows[0][approvals.columns.index("p-value")].text == f"{adjusted:.3f}"
    verdicts = [row.verdict for row in group_chart(result).rows]
    assert [row[-1].text for row in approvals.rows] == verdicts
