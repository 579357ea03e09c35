"""An alternative is set against the audited model, which its refit need not resemble."""

from tests.helpers import audit, finding, fitted
from tests.planted import FEATURES, planted


def searched(model, frame, **settings):
    settings = {"candidates": 4, "max_loss": 0.05, "group": "young"} | settings
    groups = [{"column": "age", "reference": "old"}]
    return audit(model, frame, "groups", groups=groups, alternatives=settings)


def test_a_gain_over_the_refit_alone_is_not_confirmed():
    frame = planted(3000)
    # Its history was one in which only skill counted, so it has no gap, and its refit has one.
    history = frame.assign(outcome=(frame.skill > 0.25).map({True: "good", False: "bad"}))
    result = searched(fitted(history, inputs=FEATURES), frame)
    search = result.alternatives
    assert search.refit_change.before > search.refit_change.after + 0.1
    assert any(point.changes[1].is_shown for point in search.frontier)
    assert not search.is_confirmed
    said = finding(result, "alternatives")
    assert said.level == "note"
    assert said.headline.startswith("No less discriminatory model")
    assert "less fair than the audited model" in said.detail


def test_a_refit_that_closes_the_gap_is_the_alternative():
    stale = fitted(planted(3000, seed=1, is_needless=False), inputs=FEATURES)
    result = searched(stale, planted(3000), candidates=1, max_loss=0.01)
    search = result.alternatives
    assert search.is_confirmed
    assert search.changes[1].after > search.changes[1].before + 0.2
    assert "the same model, refitted on this data" in finding(result, "alternatives").detail
    assert "is fairer than the audited model" in result.summary[0].detail
    assert "consider that model" in result.summary[0].detail
