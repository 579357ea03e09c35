from evenhand.report.views import VIEWS
from pages.work.menu import ENTRIES, PAGES, menu_for
from tests.helpers import audit_counts, counted


def titles(menu):
    return [entry.title for entries in menu.values() for entry in entries]


def test_the_menu_is_short_and_has_every_analysis():
    assert len(ENTRIES) <= 12
    assert {view.page for view in VIEWS} <= {page.name for page in PAGES}


def test_only_the_pages_that_apply_are_listed():
    assert titles(menu_for(None, False, "setup")) == ["Set up", "Findings"]
    recorded = audit_counts(counted(a=(50, 100), b=(20, 100)))
    listed = titles(menu_for(recorded, False, "findings"))
    assert {"Groups", "Report"} <= set(listed)
    assert {"Counterfactuals", "Other models", "Reasons and cases", "Rules"}.isdisjoint(listed)
    assert "Rules" in titles(menu_for(recorded, False, "rules"))
