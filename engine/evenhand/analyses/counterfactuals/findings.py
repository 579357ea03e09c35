"""Findings about how far rows are from another decision."""

from collections.abc import Iterator

from evenhand.analyses.counterfactuals.burden_findings import burden_finding, untested_distances
from evenhand.analyses.counterfactuals.results import SearchSummary
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit
from evenhand.text.wording import count, score, with_interval

SECTION = "counterfactuals"


def searched_rows(audit: Audit) -> str:
    """The rows that the search covered, in words."""
    assert audit.search is not None
    return {
        "all": f"all {count(audit.search.rows, 'row')}",
        "declined": f"the {count(audit.search.rows, 'declined row')} only",
        "sample": f"a weighted sample of {audit.search.rows:,} of the {audit.scope.rows:,} rows",
    }[audit.search.scope]


def counterfactual_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    search = audit.search
    if search is None:
        return
    for baseline in search.baselines:
        yield burden_finding(audit, search, baseline)
    yield from _no_counterfactual_finding(search)
    yield from _scores_finding(audit, search)


def _no_counterfactual_finding(search: SearchSummary) -> Iterator[Finding]:
    impossible = search.statuses.get("impossible", 0)
    not_found = search.statuses.get("not_found", 0)
    if not impossible and not not_found:
        return
    cases = sum(search.statuses.values())
    yield Finding(
        id="no-counterfactual",
        level="caution",
        section=SECTION,
        headline=f"In {impossible + not_found:,} of {count(cases, 'case')}, no change was found "
        "that alters the outcome.",
        detail=f"For {impossible:,} it is proved that none exists within the constraints; for "
        f"{not_found:,} none was found. Burden and robustness count such rows at the largest "
        "distance found, and explainability leaves them out.",
    )


def _scores_finding(audit: Audit, search: SearchSummary) -> Iterator[Finding]:
    robustness = audit.scores.robustness
    explainability = audit.scores.explainability
    if not (robustness and explainability and search.mean_changes):
        return
    detail = (
        f"Over {searched_rows(audit)}, robustness is {with_interval(robustness, score)} "
        f"and explainability {with_interval(explainability, score)}, out of 100."
    )
    if search.rows_without_counterfactual:
        explained = search.rows - search.rows_without_counterfactual
        detail += f" Explainability rests on the {explained:,} that have a counterfactual."
    yield Finding(
        id="scores",
        level="note",
        section=SECTION,
        headline=f"Altering an outcome takes {search.mean_changes.value:.1f} changed features "
        "on average.",
        detail=detail,
    )


def counterfactual_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What the search could not assess, and why."""
    search = audit.search
    if audit.scope.model is None:
        text = "Counterfactuals, robustness, explainability and burden: there is no model to ask."
        yield NotAssessed(id="counterfactuals", section=SECTION, text=text)
    if search is None:
        return
    if search.mean_distance is None:
        text = "Robustness and explainability: no counterfactual was found for any row."
        yield NotAssessed(id="scores", section=SECTION, text=text)
    elif audit.scores.robustness is None:
        text = "Robustness: no two different rows got the same decision."
        yield NotAssessed(id="scores", section=SECTION, text=text)
    if definition.groups and not search.burdens:
        text = "Burden and its fairness score: no outcome was named as better than another."
        yield NotAssessed(id="fairness", section=SECTION, text=text)
    for name, fairness in audit.scores.fairness.items():
        if fairness is None:
            measured = sum(1 for entry in search.burdens if entry.grouping == name and entry.burden)
            reason = (
                "no group bears any" if measured > 1 else "fewer than two groups have an estimate"
            )
            text = f"Fairness of burden for {name}: {reason}."
            yield NotAssessed(id=f"fairness/{name}", section=SECTION, text=text)
        elif text := untested_distances(audit, search, name):
            yield NotAssessed(id=f"distance/{name}", section=SECTION, text=text)
