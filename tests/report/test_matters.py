import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import evenhand
from evenhand.data.samples import finished_sample
from evenhand.report.document import open_saved
from evenhand.report.group_chart import group_chart
from evenhand.report.matters.gathering import matters_of
from evenhand.report.number import number_warning
from evenhand.report.pdf import render_pdf
from tests.helpers import audit_counts, counted, pdf_pages
from tests.pinned.pins import read_pin

CROSSED = ["sex", "race", {"cross": ["sex", "race"]}]


def audit_cells(cells, groups=CROSSED, **keys):
    """Audit recorded decisions, from the approvals and the size of each pair of sex and race."""
    rows = [
        (sex, race, "yes" if place < approved else "no")
        for (sex, race), (approved, size) in cells.items()
        for place in range(size)
    ]
    frame = pd.DataFrame(rows, columns=["sex", "race", "decision"])
    keys = {"decision": "decision", "favourable": "yes", "sections": ["groups"], **keys}
    return evenhand.audit(None, frame, groups=groups, **keys)


def cells(white_men, white_women, black_men, black_women):
    return {
        ("male", "White"): white_men,
        ("female", "White"): white_women,
        ("male", "Black"): black_men,
        ("female", "Black"): black_women,
    }


def test_crossed_groups_that_their_parts_explain_join_the_plain_matter():
    result = audit_cells(cells((600, 1000), (300, 1000), (120, 200), (60, 200)), use="hiring")
    (matter,) = result.summary
    assert matter.headline == "Women are selected far less often than men."
    assert matter.findings[0] == "impact/sex/female"
    assert "impact/sex by race/female, Black" in matter.findings
    for figure in ("30.0%", "60.0%", "0.50", "360 fewer selections", "1,200 candidates"):
        assert figure in matter.detail


def test_a_crossed_group_that_is_worse_than_its_parts_has_its_own_matter():
    result = audit_cells(cells((1200, 2000), (1200, 2000), (240, 400), (40, 200)))
    own = next(matter for matter in result.summary if matter.headline.startswith("Black women"))
    assert own.findings[0] == "impact/sex by race/female, Black"
    assert "worse than sex and race would predict" in own.detail


def test_a_wide_gap_comes_before_a_large_group_that_is_barely_below_the_screen():
    result = audit_counts(counted(top=(700, 1000), large=(5550, 10000), small=(150, 500)))
    assert result.summary[0].findings[:2] == ("impact/group/small", "impact/group/large")


@pytest.mark.parametrize("unknown", ["Race Not Available", "8888", "unknown", "prefer not to say"])
def test_people_of_unknown_group_never_come_first(unknown):
    result = audit_counts(counted(a=(700, 1000), b=(100, 200), **{unknown: (100, 3000)}))
    first, second = result.summary
    assert first.findings[0] == "impact/group/b"
    assert second.findings == (f"impact/group/{unknown}",)
    assert "not known" in second.headline


def test_a_gap_that_could_be_chance_is_not_stated_as_fact():
    (matter,) = audit_counts(counted(a=(20, 40), b=(14, 40))).summary
    assert matter.level == "caution"
    assert "may be approved less often" in matter.headline
    assert "could be chance" in matter.detail


def test_a_small_groups_matter_has_counts_and_no_rate():
    (matter,) = audit_counts(counted(a=(180, 200), few=(1, 19))).summary
    assert matter.level == "flag"
    assert "1 of 19" in matter.detail
    assert "5.3%" not in matter.detail


def random_audit(seed):
    """Decisions with planted gaps in up to eight columns, some crossed, small or unknown."""
    rng = np.random.default_rng(seed)
    columns = [f"c{number}" for number in range(rng.integers(2, 9))]
    levels = ["a", "b", "c", "unknown"]
    chances = [0.5, 0.38, 0.02, 0.1]
    frame = pd.DataFrame({name: rng.choice(levels, 1500, p=chances) for name in columns})
    log_odds = sum(
        frame[name].map(dict(zip(levels, rng.normal(0, 1, 4), strict=True))) for name in columns
    )
    frame["decision"] = log_odds + rng.logistic(size=1500) > 0
    groups = [{"column": "c0", "reference": "b"}, *columns[1:], {"cross": columns[:2]}]
    return evenhand.audit(
        None, frame, decision="decision", favourable=True, groups=groups, sections=["groups"]
    )


@pytest.mark.parametrize("seed", range(12))
def test_every_flag_is_in_exactly_one_of_at_most_five_matters(seed):
    result = random_audit(seed)
    levels = {finding.id: finding.level for finding in result.findings}
    told = [name for matter in result.summary for name in matter.findings]
    assert [matter.number for matter in result.summary] == [1, 2, 3, 4, 5][: len(result.summary)]
    assert len(told) == len(set(told))
    assert {name for name, level in levels.items() if level == "flag"} <= set(told) <= set(levels)
    for matter in result.summary:
        assert (matter.level == "flag") == any(levels[name] == "flag" for name in matter.findings)
    chart = group_chart(result)
    assert len(chart.rows) <= 12
    assert not any(", " in row.point.label for row in chart.rows)
    for grouping in {row.grouping for row in chart.rows}:
        verdicts = [row.verdict for row in chart.rows if row.grouping == grouping]
        assert any(verdict.startswith("Reference") for verdict in verdicts)


def test_page_one_says_how_many_matters_there_are_beyond_five():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"c{number}": rng.choice(["a", "b"], 4000) for number in range(7)})
    columns = list(frame)
    frame["decision"] = (frame == "a").sum(axis=1) >= 4
    result = evenhand.audit(
        None, frame, decision="decision", favourable=True, groups=columns, sections=["groups"]
    )
    assert len(result.summary) == 5
    assert "3 further matters, 7 in all" in pdf_pages(render_pdf(result))[0]


def test_a_matter_names_the_planted_carrier_and_direct_use():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": rng.choice(["female", "male"], 1500)})
    frame["noise"] = rng.normal(size=1500)
    frame["shoe_size"] = rng.normal(size=1500) + 2 * (frame.sex == "male")
    frame["outcome"] = frame.shoe_size + frame.noise + rng.normal(size=1500) > 1
    model = LogisticRegression().fit(frame[["noise", "shoe_size"]], frame.outcome)
    keys = {"label": "outcome", "favourable": True, "sections": ["groups", "proxy", "drivers"]}
    matter = evenhand.audit(model, frame, groups="sex", **keys).summary[0]
    assert "not given sex, but shoe size, which largely reveals it, carries" in matter.detail
    assert {"proxy/sex", "drivers/sex/female"} <= set(matter.findings)

    frame["sex"] = (frame.sex == "male").astype(int)
    model = LogisticRegression().fit(frame[["noise", "sex"]], frame.outcome)
    matter = evenhand.audit(model, frame, groups="sex", **keys).summary[0]
    assert matter.headline.endswith("and the model uses sex directly.")
    assert "direct-use/sex" in matter.findings


def test_an_audit_saved_without_matters_gets_the_same_ones(full_audit):
    assert matters_of(full_audit.model_copy(update={"summary": ()})) == full_audit.summary


def test_page_one_has_the_conclusion_and_the_response_to_a_matter():
    words = {"conclusion": "Not ready.", "responses": {"impact/group/b": "We will retrain."}}
    result = audit_counts(counted(a=(150, 200), b=(50, 200)), **words)
    first = pdf_pages(render_pdf(result))[0]
    assert "Conclusion: Not ready." in first
    assert "Response: We will retrain." in first


def test_the_finished_sample_is_what_a_run_gives():
    finished = open_saved(finished_sample())
    pinned = read_pin("german_credit")["audit"]
    assert not number_warning(finished)
    for key in ("summary", "findings", "groups", "not_assessed"):
        assert finished.model_dump(mode="json")[key] == pinned[key]


def audit_races(counts, **keys):
    return audit_cells({("male", race): cell for race, cell in counts.items()}, **keys)


def test_a_group_that_is_far_behind_leads_before_a_large_one_that_is_just_behind():
    counts = {"Asian": (210, 300), "White": (2650, 5000), "Black": (45, 300)}
    (matter,) = audit_races(counts, groups=["race"]).summary
    assert matter.headline == "Black people are approved far less often than Asian people."
    assert "White people (0.76) are also behind" in matter.detail


def test_a_few_people_far_behind_do_not_lead_before_thousands_who_are_well_behind():
    counts = {"White": (5600, 10000), "Hispanic": (2300, 6000), "Other": (9, 44)}
    (matter,) = audit_races(counts, groups=["race"]).summary
    assert matter.headline.startswith("Hispanic people")


def test_a_reference_that_is_behind_is_not_said_to_be_behind_itself():
    counts = {"Asian": (1940, 2000), "White": (4600, 5000), "Black": (800, 1000)}
    result = audit_races(counts, groups=[{"column": "race", "reference": "White"}])
    assert "White people are also behind" not in result.summary[0].detail
    verdicts = {row.point.label: row.verdict for row in group_chart(result).rows}
    assert verdicts["White"] == "Reference, yet behind"


def test_a_gap_to_people_of_unknown_group_asks_for_the_known_ones_to_be_compared():
    counts = {"Not Available": (54, 60), "White": (600, 1000), "Black": (230, 400)}
    (matter,) = audit_races(counts, groups=["race"]).summary
    assert "compare the known ones" in matter.detail


def test_too_little_data_does_not_read_as_reassurance():
    result = audit_races({"White": (24, 50), "Black": (20, 50)}, groups=["race"])
    assert "too little data to rule one out" in pdf_pages(render_pdf(result))[0]


@pytest.mark.parametrize(("bonus_of_women", "is_blamed"), [(-1.0, True), (1.0, False)])
def test_direct_use_is_blamed_for_a_gap_only_where_it_works_against_the_group(
    bonus_of_women, is_blamed
):
    rng = np.random.default_rng(0)
    is_female = rng.integers(2, size=2000)
    frame = pd.DataFrame({"female": is_female, "income": rng.normal(-1.5 * is_female)})
    is_repaid = 2 * frame.income + bonus_of_women * is_female + rng.logistic(size=2000) > 0
    model = LogisticRegression().fit(frame, is_repaid.astype(int))
    keys = {"groups": ["female"], "favourable": 1, "sections": ["groups", "proxy"]}
    gap, *others = evenhand.audit(model, frame, **keys).summary
    assert ("uses female directly" in gap.headline) == is_blamed
    assert ("may widen the gap" in gap.detail) != is_blamed
    assert any("direct-use/female" in matter.findings for matter in others) != is_blamed
