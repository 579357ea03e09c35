"""What a page shows is what the command line, a later run or the model itself gives."""

import shlex
from xml.etree import ElementTree

import joblib
import pytest

from tests.helpers import by_name, fitted

pytestmark = [pytest.mark.browser, pytest.mark.slow]

FIRST_CURVE = """chart => chart.data.filter(trace => trace.mode?.includes('lines'))
    .map(trace => [Array.from(trace.x), Array.from(trace.y)])[0]"""


def test_a_downloaded_suite_gives_the_same_verdicts_under_validate(
    visitor, files, run, monkeypatch
):
    # The model's own predictions have an accuracy over 0.75, and this cut-off's do not.
    visitor.set_up(files, approve_from=0.9)
    visitor.run_audit()
    visitor.go_to("Policy tests")
    for title, limit, text, tally in [
        ("Equal opportunity", "Largest difference allowed", "0.9", "1 passed"),
        ("Overall performance", "Lowest value allowed", "0.75", "1 passed, 1 failed"),
    ]:
        visitor.select("Type", title)
        visitor.field(limit).fill(text)
        visitor.click("Add and run")
        visitor.sees(tally)
        visitor.wait_for_job()

    folder = files / "ci"
    folder.mkdir()
    for name in ("model.joblib", "applicants.csv"):
        (files / name).rename(folder / name)
    for button in ("Download the suite", "Download the definition"):
        with visitor.page.expect_download() as waiting:
            visitor.click(button)
        waiting.value.save_as(folder / waiting.value.suggested_filename)
    on_the_page = visitor.download("Download JUnit XML")
    command = shlex.split(visitor.main.get_by_test_id("stCode").inner_text())
    monkeypatch.chdir(folder)
    status, _ = run(*command[1:], "--output", "junit.xml")

    assert status == 1
    assert (folder / "junit.xml").read_bytes() == on_the_page
    cases = ElementTree.fromstring(on_the_page).iter("testcase")
    assert [case.find("failure") is not None for case in cases] == [False, True]


def test_a_point_on_the_cut_off_curve_gives_its_ratio_when_run(visitor, files, model, frame):
    visitor.set_up(files, sections=["groups", "cut_offs"], approve_from=0.5)
    visitor.run_audit()
    visitor.go_to("Cut-offs")
    cut_offs, ratios = visitor.main.locator(".js-plotly-plot").first.evaluate(FIRST_CURVE)
    point = len(cut_offs) // 4
    visitor.go_to("Set up")
    visitor.field("Cut-off value").fill(str(cut_offs[point]))
    visitor.run_audit()

    ratio = by_name(visitor.downloaded_audit())["female"].metrics.impact_ratio.value
    assert ratio == pytest.approx(ratios[point])
    assert ratio != pytest.approx(ratios[cut_offs.index(0.5)])
    is_approved = model.predict_proba(frame)[:, 1] >= cut_offs[point]
    rates = frame.assign(approved=is_approved).groupby("sex").approved.mean()
    assert ratio == pytest.approx(rates.female / rates.male)


def test_a_model_with_classes_0_and_1_is_compared_once_they_are_named(visitor, files, model, frame):
    other = fitted(frame.assign(outcome=(frame.outcome == "bad").astype(int)), inputs=["debt"])
    joblib.dump(other, files / "defaults.joblib")
    visitor.set_up(files)
    visitor.run_audit()
    visitor.go_to("Comparison")
    visitor.upload("Other models", files / "defaults.joblib")
    visitor.main.get_by_text("I trust whoever made it").click()
    visitor.click("Compare")
    for outcome in ("good", "bad"):
        visitor.select("What the classes of", outcome)
    visitor.click("Compare")
    visitor.sees("Side by side")
    visitor.wait_for_job()

    before = model.predict(frame) == "good"
    after = other.predict(frame) == 0
    moves = frame.assign(gain=after & ~before, lose=before & ~after)
    expected = moves.groupby("sex")[["gain", "lose"]].sum().to_dict("index")
    (comparison,) = visitor.downloaded_audit().comparisons
    found = {move.group: {"gain": move.gain, "lose": move.lose} for move in comparison.movements}
    assert found == expected
