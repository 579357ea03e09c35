"""Starting from the last audit: open it, add this quarter's data, and run."""

import pytest

import evenhand
from tests.helpers import pdf_pages
from tests.since.quarters import Lender, borrowers, saved

pytestmark = [pytest.mark.browser, pytest.mark.slow]

KEYS = {
    "decision": "decision",
    "favourable": "good",
    "groups": [{"column": "sex", "reference": "male"}],
    "data_period": "2026 Q1",
    "responses": {"impact/sex/female": "We are reviewing the rule on renting."},
}


def recorded(path, **keys):
    frame = borrowers(**keys)
    frame["decision"] = Lender(rent_penalty=0.8).predict(frame)
    frame.to_csv(path, index=False)
    return path


def test_the_last_audit_and_new_data_tell_what_changed(visitor, tmp_path):
    first = evenhand.audit(None, recorded(tmp_path / "first.csv"), sections="groups", **KEYS)
    visitor.open()
    visitor.open_saved(saved(first, tmp_path / "audit.json"))
    visitor.sees("What matters most")
    visitor.go_to("Set up")
    visitor.upload("Evaluation data", recorded(tmp_path / "second.csv", seed=2, debt_shift=0.6))
    visitor.run_audit()

    visitor.sees("Women are worse off than at the last audit")
    visitor.sees("We are reviewing the rule on renting.")
    visitor.go_to("Since the last audit")
    visitor.sees("the audit of 2026 Q1")
    visitor.go_to("Over time")
    visitor.sees("audit by audit")
    visitor.go_to("Report")
    page_one = " ".join(pdf_pages(visitor.download("Download PDF"))[0].split())
    assert "Of 1 group compared with the audit of 2026 Q1, 1 is worse off" in page_one
