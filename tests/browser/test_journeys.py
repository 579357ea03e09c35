import json

import pytest
import yaml

from tests.browser.driving import Visitor
from tests.helpers import counted, pdf_pages

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_deep_link_to_a_fresh_server_has_navigation_and_an_empty_state(visitor):
    visitor.open("groups")
    visitor.sees("There is no audit yet")
    visitor.go_to("Set up")
    visitor.sees("German credit")


def test_upload_run_read_each_page_and_export(visitor, files, browser, address):
    visitor.open()
    visitor.upload("Model", files / "model.joblib")
    visitor.upload("Evaluation data", files / "applicants.csv")
    visitor.sees("runs the code inside it")
    visitor.click("I trust this file")
    visitor.sees("Confirm the settings")
    visitor.select("Reference for sex", "male")
    visitor.run_audit()
    visitor.sees("Women are approved")

    for title, text in [
        ("Groups", "0.8 screen"),
        ("Proxies", "Inputs that reveal sex"),
        ("Counterfactuals", "Which inputs change most often"),
        ("One case", "No smaller change exists"),
    ]:
        visitor.go_to(title)
        visitor.sees(text)
    visitor.type("income", "90")
    visitor.sees("Declined if income were")
    visitor.go_to("Report")
    visitor.page.reload()
    first_page = pdf_pages(visitor.download("Download PDF"))[0]
    result = json.loads(visitor.download("Download JSON"))
    assert result["summary"][0]["headline"] in first_page
    assert "reference: male" in visitor.download("Download YAML").decode()
    assert visitor.download("Download CSV").startswith(b"PK")

    stranger = Visitor(browser, address)
    stranger.open("findings")
    stranger.sees("There is no audit yet")


def test_a_sample_runs_in_two_clicks(visitor):
    visitor.open()
    visitor.click("German credit")
    visitor.click("Run the audit")
    visitor.sees("aged under 25 are approved")
    visitor.go_to("Groups")
    visitor.sees("There are too few applicants aged 62 or over")


def test_groups_show_while_the_search_runs_and_stay_when_it_is_cancelled(
    visitor, files, gate, model
):
    # Only the search asks about so many rows at once.
    gate.save(model, files / "model.joblib", from_rows=2001)
    gate.shut()
    visitor.set_up(files, sections=["groups", "counterfactuals"])
    visitor.click("Run the audit")
    gate.wait_for_model()
    visitor.sees("Women are approved")
    visitor.click("Cancel")
    visitor.sees("these results are incomplete")


def test_bad_input_is_explained_and_loses_nothing(visitor, files):
    (files / "notes.pkl").write_text("not a model")
    visitor.open()
    visitor.upload("Evaluation data", files / "applicants.csv")
    visitor.sees("Confirm the settings")
    visitor.type("Bands of age start at", "30, 50")
    visitor.upload("Model", files / "notes.pkl")
    visitor.click("I trust this file")
    visitor.sees("notes.pkl is not a saved model")
    visitor.click("Remove")
    visitor.sees("With no model, audit")
    visitor.upload("Model", files / "model.joblib")
    visitor.click("I trust this file")
    visitor.run_audit()
    visitor.sees("Findings")
    visitor.go_to("Report")
    assert "30.0" in visitor.download("Download YAML").decode()


def test_users_text_stays_text_on_the_pages(visitor, tmp_path):
    names = ["50K <= x -> :smile: **b** $x$", "![i](/i.png) <b>t</b> www.a.test"]
    frame = counted(**{names[0]: (5, 50), names[1]: (45, 50)}).rename(columns={"group": "race"})
    frame.to_csv(tmp_path / "decisions.csv", index=False)
    visitor.open()
    visitor.upload("Evaluation data", tmp_path / "decisions.csv")
    visitor.run_audit()
    for title in ("Findings", "Groups"):
        visitor.go_to(title)
        visitor.sees("50K")
        shown = visitor.main.text_content().replace("\N{WORD JOINER}", "")
        for name in names:
            assert name in shown
        assert visitor.main.locator("img, a[href*='a.test']").count() == 0


def test_a_rule_and_a_policy_test_are_typed_run_and_downloaded(visitor, files):
    visitor.set_up(files)
    visitor.run_audit()
    visitor.go_to("Rules")
    visitor.select("Whenever the model answers", "good")
    visitor.type("this must hold", "incme > 0")
    visitor.sees("Did you mean 'income'?")
    visitor.type("this must hold", "income > 20 * debt")
    visitor.sees("income is over 20")
    visitor.click("Add and prove")
    visitor.sees("Violated")
    visitor.wait_for_job()
    assert json.loads(visitor.download("Download as Silas JSON"))[0]["outcome"] == "good"
    visitor.go_to("Policy tests")
    visitor.click("Add and run")
    visitor.sees("0 passed, 1 failed")
    visitor.wait_for_job()
    assert "protected_col: sex" in visitor.download("Download the suite").decode()


def test_settings_and_responses_outlast_a_change_of_model(visitor, files):
    groups = [
        {"name": "years", "column": "age", "bands": [40.0]},
        {"column": "sex"},
        {"name": "both", "cross": ["sex", "years"]},
    ]
    kept = {
        "approve_from": "2/3",
        "out_of_fold": 4,
        "groups": groups,
        "sections": ["groups"],
        "features": {"debt": {"change": "down", "within": "20%"}},
        "counterfactuals": {"rows": 25},
    }
    given = {
        "label": "outcome",
        "favourable": "good",
        "responses": {"impact/sex/female": "Accepted"},
    }
    (files / "audit.yaml").write_text(yaml.safe_dump(kept | given))
    visitor.open()
    visitor.upload("Model", files / "model.joblib")
    visitor.take_settings(files / "audit.yaml")
    visitor.upload("Evaluation data", files / "applicants.csv")
    visitor.click("I trust this file")
    visitor.sees("Confirm the settings")
    visitor.click("Remove")
    visitor.sees("With no model, audit")
    visitor.upload("Model", files / "model.joblib")
    visitor.run_audit()
    visitor.go_to("Report")
    definition = json.loads(visitor.download("Download JSON"))["definition"]
    assert {key: definition.get(key) for key in kept} == kept
    assert definition["responses"] == given["responses"]


def test_the_form_invites_a_check_against_recorded_decisions(visitor, files, frame, model):
    recorded = model.predict(frame) == "good"
    recorded[:7] = ~recorded[:7]
    decisions = ["approved" if is_approved else "declined" for is_approved in recorded]
    frame.assign(decision=decisions).to_csv(files / "applicants.csv", index=False)
    visitor.open()
    visitor.upload("Model", files / "model.joblib")
    visitor.upload("Evaluation data", files / "applicants.csv")
    visitor.click("I trust this file")
    visitor.sees("decision looks like recorded decisions")
    visitor.select("Check the model against", "Recorded decisions")
    visitor.go_to("Findings")
    visitor.go_to("Set up")
    visitor.run_audit()
    visitor.sees("differ from the recorded decisions (decision) for 7 of 300 people")
    visitor.go_to("Groups")
    visitor.sees("Overrides by sex")
