"""The finding about a grouping's burden, told by its two factors.

Those are the share of a group that is declined, and their mean distance to a better outcome.
"""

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
    grouping = baseline.grouping
    burdens = {
        entry.group: entry
        for entry in search.burdens
        if entry.grouping == grouping and entry.burden
    }
    distances = significant(audit, grouping, "distance")
    shares = significant(audit, grouping, "declined_share")
    stuck = significant(audit, grouping, "no_way_out")
    level: Level = "caution" if distances or stuck else "note"
    if distances:
        headline = _further_to_go(distances, burdens)
    elif stuck:
        headline = _no_way_out(stuck)
    elif shares:
        headline = _declined_more_often(shares, _distances_were_tested(audit, shares))
    elif _contrasts(audit, grouping, "distance"):
        headline = "no difference in burden from the reference is more than chance would explain."
    else:
        headline = "too few rows were searched to compare distances with the reference."

    leading = (distances or stuck or shares)[:_GROUPS_IN_DETAIL]
    has_approval = audit.scope.approved is not None
    sentences = [
        _factors_in_words(entry, has_approval) for entry in _burdens_to_quote(leading, burdens)
    ]
    if leading:
        p_values = [wording.p_clause(contrast.adjusted_p_value) for contrast in leading]
        sentences.append(f"Against '{leading[0].reference}', adjusted {series(p_values)}.")
    fairness = audit.scores.fairness[grouping]
    assert fairness is not None
    sentences.append(
        f"The fairness score is {score(fairness.value)}, where equal groups would score about "
        f"{score(baseline.expected)}."
    )
    return Finding(
        id=f"burden/{grouping}",
        level=level,
        section=SECTION,
        about=grouping,
        headline=f"{grouping}: {headline}",
        detail=" ".join(sentences),
    )


def untested_distances(audit: Audit, search: SearchSummary, grouping: str) -> str:
    """Name the groups with a burden whose distance was not compared; empty if all were."""
    tested = _contrasts(audit, grouping, "distance")
    compared = {label for contrast in tested for label in (contrast.group, contrast.reference)}
    untested = [
        f"'{entry.group}'"
        for entry in search.burdens
        if entry.grouping == grouping and entry.distance and entry.group not in compared
    ]
    if not untested:
        return ""
    return (
        f"In {grouping}, whether the distance to a better outcome differs for {series(untested)}: "
        "too few rows were searched there or in the reference."
    )


def _burdens_to_quote(contrasts: Sequence[Contrast], burdens: Mapping[str, Burden]) -> list[Burden]:
    """The burdens of the groups that differ and their reference, or else the two extremes."""
    if contrasts:
        differing = [burdens[contrast.group] for contrast in contrasts]
        return [*differing, burdens[contrasts[0].reference]]
    ranked = sorted(burdens.values(), key=lambda entry: entry.burden.value if entry.burden else 0)
    return [ranked[-1], ranked[0]]


def _contrasts(audit: Audit, grouping: str, metric: str) -> list[Contrast]:
    return [
        contrast
        for contrast in audit.contrasts
        if (contrast.grouping, contrast.metric) == (grouping, metric)
    ]


def _distances_were_tested(audit: Audit, shares: Sequence[Contrast]) -> bool:
    """Whether the distances of all these groups were compared too."""
    tested = {contrast.group for contrast in _contrasts(audit, shares[0].grouping, "distance")}
    return all(contrast.group in tested for contrast in shares)


def _higher_and_lower(contrasts: Sequence[Contrast]) -> tuple[list[str], list[str]]:
    """The groups above the reference, and the reference. If none is above, the other way round."""
    reference = [contrasts[0].reference]
    above = [contrast.group for contrast in contrasts if contrast.difference > 0]
    return (above, reference) if above else (reference, [contrast.group for contrast in contrasts])


def _names(labels: Sequence[str]) -> str:
    return series([f"'{label}'" for label in labels], limit=4)


def _further_to_go(contrasts: Sequence[Contrast], burdens: Mapping[str, Burden]) -> str:
    higher, lower = _higher_and_lower(contrasts)
    verb = "have" if len(higher) > 1 else "has"
    claim = f"{_names(higher)} {verb} further to go than {_names(lower)}"
    if all(_rests_on_no_way_out(contrast, burdens) for contrast in contrasts):
        return f"{claim}, because more rows there have no way out."
    return f"{claim}."


def _no_way_out(contrasts: Sequence[Contrast]) -> str:
    higher, lower = _higher_and_lower(contrasts)
    return f"rows in {_names(higher)} more often have no way out than rows in {_names(lower)}."


def _rests_on_no_way_out(contrast: Contrast, burdens: Mapping[str, Burden]) -> bool:
    """Whether most of a difference in distance goes with the rows that have no counterfactual."""
    of_group = burdens[contrast.group].distance_where_found
    of_reference = burdens[contrast.reference].distance_where_found
    if of_group is None or of_reference is None:
        return True
    return (of_group - of_reference) / contrast.difference < 0.5


def _declined_more_often(contrasts: Sequence[Contrast], is_tested: bool) -> str:
    higher, lower = _higher_and_lower(contrasts)
    verb = "are" if len(higher) > 1 else "is"
    distances = "do not clearly differ" if is_tested else "could not all be compared"
    return (
        f"{_names(higher)} {verb} declined more often than "
        f"{_names(lower)} by the model; distances among the declined {distances}."
    )


def _factors_in_words(entry: Burden, has_approval: bool) -> str:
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
