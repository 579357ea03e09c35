"""The menu: which pages there are, the question that each answers, and when each applies."""

from collections.abc import Callable
from dataclasses import dataclass

from evenhand.result import Audit


@dataclass(frozen=True)
class Page:
    # Its file in `pages/`, without `.py`.
    name: str
    title: str
    # Takes the audit, and whether its files are here so that it can be added to.
    applies: Callable[[Audit, bool], object] = lambda audit, can_edit: True

    @property
    def file(self) -> str:
        return f"{self.name}.py"


@dataclass(frozen=True)
class Entry:
    """One line of the menu. Where it has several pages, they link to each other."""

    icon: str
    pages: tuple[Page, ...]
    shared_title: str = ""

    @property
    def title(self) -> str:
        return self.shared_title if len(self.pages) > 1 else self.pages[0].title


def _can_ask_model(audit: Audit, can_edit: bool) -> bool:
    return can_edit and audit.scope.model is not None


def _has_cases(audit: Audit, can_edit: bool) -> bool:
    return bool(audit.counterfactuals or audit.reasons) or _can_ask_model(audit, can_edit)


def _has_proxies(audit: Audit, can_edit: bool) -> bool:
    return bool(audit.invariance) or any(proxy.auroc for proxy in audit.proxy)


def _has_rules(audit: Audit, can_edit: bool) -> bool:
    return audit.verification is not None or _can_ask_model(audit, can_edit)


def _has_alternatives(audit: Audit, can_edit: bool) -> bool:
    has_outcomes = audit.scope.approved is not None and audit.scope.labelled is not None
    return audit.alternatives is not None or (has_outcomes and _can_ask_model(audit, can_edit))


def _has_comparison(audit: Audit, can_edit: bool) -> bool:
    return bool(audit.comparisons) or _can_ask_model(audit, can_edit)


SET_UP = Entry("tune", (Page("setup", "Set up"),))
_FINDINGS = Entry("flag", (Page("findings", "Findings"),))
_DATA = Page("population", "Data", lambda audit, _: audit.population)
_PERFORMANCE = Page("performance", "Performance", lambda audit, _: audit.performance)
_WEAK_SPOTS = Page("weak_spots", "Weak spots", lambda audit, _: audit.weak_spot_search)
_GROUPS = Page("groups", "Groups", lambda audit, _: audit.groups)
_CONTROLS = Page("controls", "Like for like", lambda audit, _: "controls" in audit.analyses)
_AMOUNTS = Page("amounts", "Amounts", lambda audit, _: audit.amounts)
_LOCAL_LAW = Page("local_law_144", "Local Law 144", lambda audit, _: audit.local_law_144)
_SINCE = Page("since", "Since the last audit", lambda audit, _: audit.since)
_HISTORY = Page("history", "Over time", lambda audit, _: audit.history)
_DRIVERS = Page("drivers", "Drivers", lambda audit, _: audit.score_gaps)
_PROXIES = Page("proxies", "Proxies", _has_proxies)
_REASONS = Page("reasons", "Reasons", lambda audit, _: audit.reason_summary)
_CASE = Page("case", "One case", _has_cases)
_CUT_OFFS = Page("cut_offs", "Cut-offs", lambda audit, _: audit.cut_offs)
_COUNTERFACTUALS = Page("counterfactuals", "Counterfactuals", lambda audit, _: audit.search)
_ALTERNATIVES = Page("alternatives", "Alternatives", _has_alternatives)
_COMPARISON = Page("comparison", "Comparison", _has_comparison)
_POLICY = Page("policy", "Policy tests", lambda audit, can_edit: audit.suite or can_edit)
_RULES = Page("rules", "Rules", _has_rules)

# The entries, under the question that they answer.
MENU: dict[str, tuple[Entry, ...]] = {
    "": (SET_UP, _FINDINGS),
    "Who is treated how?": (
        Entry("table", (_DATA,)),
        Entry("groups", (_GROUPS, _CONTROLS, _AMOUNTS, _LOCAL_LAW, _SINCE, _HISTORY), "Groups"),
        Entry("speed", (_PERFORMANCE, _WEAK_SPOTS), "Performance"),
    ),
    "Why?": (
        Entry("bar_chart", (_DRIVERS, _PROXIES), "Drivers and proxies"),
        Entry("person_search", (_REASONS, _CASE), "Reasons and cases"),
    ),
    "What would change it?": (
        Entry("show_chart", (_CUT_OFFS,)),
        Entry("alt_route", (_COUNTERFACTUALS,)),
        Entry("compare_arrows", (_ALTERNATIVES, _COMPARISON), "Other models"),
    ),
    "Does it keep its limits?": (Entry("checklist", (_POLICY, _RULES), "Tests and rules"),),
    "What goes to the reviewer?": (Entry("description", (Page("report", "Report"),)),),
}
ENTRIES = tuple(entry for entries in MENU.values() for entry in entries)
PAGES = tuple(page for entry in ENTRIES for page in entry.pages)


def menu_for(audit: Audit | None, can_edit: bool, current: str) -> dict[str, list[Entry]]:
    """The menu with only the pages that apply to the audit, and the current one."""
    menu: dict[str, list[Entry]] = {}
    for question, entries in MENU.items():
        for entry in entries:
            pages = [page for page in entry.pages if _is_listed(page, audit, can_edit, current)]
            if pages:
                kept = Entry(entry.icon, tuple(pages), entry.shared_title)
                menu.setdefault(question, []).append(kept)
    return menu


def _is_listed(page: Page, audit: Audit | None, can_edit: bool, current: str) -> bool:
    if page.name == current or page in (*SET_UP.pages, *_FINDINGS.pages):
        return True
    return audit is not None and bool(page.applies(audit, can_edit))
