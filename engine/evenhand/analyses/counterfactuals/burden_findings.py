"""The finding about a grouping's burden, told by its two factors."""

from collections.abc import Mapping, Sequence

from evenhand.analyses.counterfactuals.results import Burden, FairnessBaseline, SearchSummary
from evenhand.analyses.groups.error_findings import significant
from evenhand.analyses.groups.results import Contrast
from evenhand.records import Finding, Level
from evenhand.result import Audit
from evenhand.text import wording
from evenhand.text.wording import amount, count, percent, score, series, with_interval

SECTION = "counterfactuals"
_GROUPS_IN_DETAIL = 3


def burden_finding(audit: Audit, search: SearchSummary, baseline: FairnessBaseline) -> Finding:
    name = baseline.grouping
    burdens = {one.group: one for one in search.burdens if one.grouping == name and one.burden}
    distances = significant(audit, name, "distance")
    shares = significant(audit, name, "declined_share")
    stuck = significant(audit, name, "no_way_out")
    level: Level = "caution" if distances or stuck else "note"
    if distances:
        headline = _further_to_go(distances, burdens)
    elif stuck:
        headline = _no_way_out(stuck)
    elif shares:
        headline = _declined_more_often(shares, _is_tested(audit, shares))
    elif _contrasts(audit, name, "distance"):
        headline = "no difference in burden from the reference is more than chance would explain."
    else:
        headline = "too few rows were searched to compare distances with the reference."

    found = (distances or stuck or shares)[:_GROUPS_IN_DETAIL]
    by_burden = sorted(burdens.values(), key=lambda one: one.burden.value if one.burden else 0)
    shown = [by_burden[-1], by_burden[0]]
    if found:
        shown = [*(burdens[one.group] for one in found), burdens[found[0].reference]]
    sentences = [_factors(one, has_approval=audit.scope.approved is not None) for one in shown]
    if found:
        chances = [wording.p_clause(one.adjusted_p_value) for one in found]
        sentences.append(f"Against '{found[0].reference}', adjusted {series(chances)}.")
    fairness = audit.scores.fairness[name]
    assert fairness is not None
    sentences.append(
        f"The fairness score is {score(fairness.value)}, where equal groups would score about "
        f"{score(baseline.expected)}."
    )
    return Finding(
        id=f"burden/{name}",
        level=level,
        section=SECTION,
        about=name,
        headline=f"{name}: {headline}",
        detail=" ".join(sentences),
    )


def untested_distances(audit: Audit, search: SearchSummary, grouping: str) -> str:
    """Name the groups with a burden whose distance was not compared; empty if all were."""
    tested = _contrasts(audit, grouping, "distance")
    compared = {label for one in tested for label in (one.group, one.reference)}
    others = [
        f"'{one.group}'"
        for one in search.burdens
        if one.grouping == grouping and one.distance and one.group not in compared
    ]
    if not others:
        return ""
    return (
        f"In {grouping}, whether the distance to a better outcome differs for {series(others)}: "
        "too few rows were searched there or in the reference."
    )


def _contrasts(audit: Audit, grouping: str, metric: str) -> list[Contrast]:
    return [one for one in audit.contrasts if (one.grouping, one.metric) == (grouping, metric)]


def _is_tested(audit: Audit, shares: Sequence[Contrast]) -> bool:
    """Whether the distances of all these groups were compared too."""
    tested = {one.group for one in _contrasts(audit, shares[0].grouping, "distance")}
    return all(one.group in tested for one in shares)


def _sides(found: Sequence[Contrast]) -> tuple[list[str], list[str]]:
    """The higher groups and the lower ones: those above the reference, or else the reverse."""
    reference = [found[0].reference]
    above = [one.group for one in found if one.difference > 0]
    return (above, reference) if above else (reference, [one.group for one in found])


def _names(labels: Sequence[str]) -> str:
    return series([f"'{label}'" for label in labels], limit=4)


def _further_to_go(found: Sequence[Contrast], burdens: Mapping[str, Burden]) -> str:
    higher, lower = _sides(found)
    claim = f"{_names(higher)} {'have' if higher[1:] else 'has'} further to go than {_names(lower)}"
    if all(_rests_on_no_way_out(one, burdens) for one in found):
        return f"{claim}, because more rows there have no way out."
    return f"{claim}."


def _no_way_out(found: Sequence[Contrast]) -> str:
    higher, lower = _sides(found)
    return f"rows in {_names(higher)} more often have no way out than rows in {_names(lower)}."


def _rests_on_no_way_out(found: Contrast, burdens: Mapping[str, Burden]) -> bool:
    """Whether most of a difference in distance goes with the rows that have no counterfactual."""
    own = burdens[found.group].distance_where_found
    reference = burdens[found.reference].distance_where_found
    if own is None or reference is None:
        return True
    return (own - reference) / found.difference < 0.5


def _declined_more_often(found: Sequence[Contrast], is_tested: bool) -> str:
    higher, lower = _sides(found)
    distances = "do not clearly differ" if is_tested else "could not all be compared"
    return (
        f"{_names(higher)} {'are' if higher[1:] else 'is'} declined more often than "
        f"{_names(lower)} by the model; distances among the declined {distances}."
    )


def _factors(entry: Burden, has_approval: bool) -> str:
    bearers = "declined" if has_approval else "could do better"
    text = f"'{entry.group}': {percent(entry.declined / entry.n)} {bearers}"
    if entry.distance is None:
        return f"{text}."
    text += (
        f", at a mean distance of {with_interval(entry.distance, amount)} over "
        f"{count(entry.searched, 'row')} searched"
    )
    if entry.without_counterfactual:
        text += f", of which {entry.without_counterfactual:,} with no way out count at the largest"
        if entry.distance_where_found is not None:
            text += f" (the rest average {amount(entry.distance_where_found)})"
    return f"{text}."
