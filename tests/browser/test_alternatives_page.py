"""Choosing a point of the frontier, and auditing its model."""

import io

import joblib
import pytest

from tests.helpers import applicants, fitted

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_point_is_clicked_downloaded_and_audited_in_full(visitor, tmp_path):
    frame = applicants(3000)
    frame.to_csv(tmp_path / "applicants.csv", index=False)
    joblib.dump(fitted(frame), tmp_path / "model.joblib")
    search = {"candidates": 8, "max_loss": 0.2, "train_with_groups": True}
    visitor.set_up(tmp_path, alternatives=search)
    visitor.run_audit()
    first = visitor.downloaded_audit()
    visitor.go_to("Alternatives")
    visitor.sees("Who gains and who loses under the chosen model")

    point = visitor.main.locator(".scatterlayer .point").first
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    point.click(force=True)
    visitor.sees("Who gains and who loses under this model")
    visitor.click("Fit it on all the data")
    candidate = joblib.load(io.BytesIO(visitor.download("Download the model")))
    assert "sex" not in candidate.feature_names_in_

    visitor.click("Audit it in full")
    visitor.sees("alternative.joblib")
    visitor.run_audit()
    second = visitor.downloaded_audit()
    assert second.definition["model"] == "alternative.joblib"
    assert "fitted on these same rows" in second.definition["notes"]
    approved = sum(group.n * group.metrics.approval_rate.value for group in second.groups)
    assert abs(approved / len(frame) - first.alternatives.approval_rate) < 0.02
