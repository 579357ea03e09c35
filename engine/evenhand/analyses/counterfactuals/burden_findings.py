"""The finding about a grouping's burden, told by its two factors.

Those are the share of a group that is declined, and their mean distance to a better outcome.
"""

from collections.abc import Mapping, Sequence

from evenhand.analyses.counterfactuals.results import Burden, FairnessBaseline, SearchSummary
from evenhand.analyses.groups.error_findings import beyond_chance, higher_and_lower, significant
from evenhand.analyses.groups.results import Contrast
from evenhand.records import Finding, Level
from evenhand.result import Audit, words_of
from evenhand.text import wording
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import amount, percent, score

SECTION = "counterfactuals"
_GROUPS_IN_DETAIL = 3


def burden_finding(audit: Audit, search: SearchSummary, baseline: FairnessBaseline) -> Finding:
    words = words_of(audit)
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
    goal = f"a better {result_in_words(audit, words)}"
    by_grouping = f"by {words.grouping(grouping)}"
    if distances:
        headline = _further_to_go(distances, burdens, goal, words)
    elif stuck:
        higher, lower = _higher_and_lower(stuck, words)
        headline = f"{higher} are left with no known way to {goal} more often than {lower}"
    elif shares:
        headline = _declined_more_often(shares, _distances_were_tested(audit, shares), words)
    elif _contrasts(audit, grouping, "distance"):
        headline = (
            f"{by_grouping}, the change needed for {goal} differs from the reference group's by no "
            "more than chance would explain"
        )
    else:
        headline = (
            f"too few {words.terms.people} were searched to compare, {by_grouping}, the change "
            f"needed for {goal}"
        )

    leading = (distances or stuck or shares)[:_GROUPS_IN_DETAIL]
    has_approval = audit.scope.approved is not None
    sentences = [
        _factors_in_words(entry, has_approval, words)
        for entry in _burdens_to_quote(leading, burdens)
    ]
    sentences += step_in_words(search, words)
    if leading:
        sentences.append(beyond_chance(leading))
    fairness = audit.scores.fairness[grouping]
    assert fairness is not None
    sentences.append(
        f"The fairness score is {score(fairness.value)}, where equal groups would score about "
        f"{score(baseline.expected)}."
    )
    if level == "caution":
        sentences.append("The next step is to see which inputs they would have to change.")
    return Finding(
        id=f"burden/{grouping}",
        level=level,
        section=SECTION,
        about=grouping,
        headline=sentence(headline),
        detail=" ".join(sentences),
    )


def result_in_words(audit: Audit, words: Words) -> str:
    """What a change of inputs is meant to alter: the decision, or the predicted number."""
    is_number = audit.scope.task == "regression" and audit.scope.approved is None
    return words.prediction if is_number else "decision"


def step_in_words(search: SearchSummary, words: Words) -> list[str]:
    """A sentence on how far a predicted number had to move, if the search set such a step."""
    if search.shift is None:
        return []
    return [f"Only a move of at least {amount(search.shift)} in the {words.prediction} counts."]


def untested_distances(audit: Audit, search: SearchSummary, grouping: str, words: Words) -> str:
    """Name the groups with a burden whose distance was not compared; empty if all were."""
    tested = _contrasts(audit, grouping, "distance")
    compared = {label for contrast in tested for label in (contrast.group, contrast.reference)}
    untested = [
        entry.group
        for entry in search.burdens
        if entry.grouping == grouping and entry.distance and entry.group not in compared
    ]
    if not untested:
        return ""
    return (
        f"Whether {words.groups(grouping, untested, limit=6)} need larger changes than others is "
        "not known, since too few of them or of the reference group were searched."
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


def _higher_and_lower(contrasts: Sequence[Contrast], words: Words) -> tuple[str, str]:
    """The groups above the reference, and the reference. If none is above, the other way round."""
    reference = words.group(contrasts[0].grouping, contrasts[0].reference)
    above, below = higher_and_lower(contrasts, words)
    return (above, reference) if above else (reference, below)


def _further_to_go(
    contrasts: Sequence[Contrast], burdens: Mapping[str, Burden], goal: str, words: Words
) -> str:
    higher, lower = _higher_and_lower(contrasts, words)
    claim = f"{higher} need larger changes than {lower} to get {goal}"
    if all(_rests_on_no_way_out(contrast, burdens) for contrast in contrasts):
        return f"{claim}, because for more of them no way was found"
    return claim


def _rests_on_no_way_out(contrast: Contrast, burdens: Mapping[str, Burden]) -> bool:
    """Whether most of a difference in distance goes with the rows that have no counterfactual."""
    of_group = burdens[contrast.group].distance_where_found
    of_reference = burdens[contrast.reference].distance_where_found
    if of_group is None or of_reference is None:
        return True
    return (of_group - of_reference) / contrast.difference < 0.5


def _declined_more_often(contrasts: Sequence[Contrast], is_tested: bool, words: Words) -> str:
    higher, lower = _higher_and_lower(contrasts, words)
    changes = "do not clearly differ" if is_tested else "could not all be compared"
    return (
        f"the model {words.terms.declines} {higher} more often than {lower}, and the changes that "
        f"they then need {changes}"
    )


def _factors_in_words(entry: Burden, has_approval: bool, words: Words) -> str:
    bearers = f"are {words.terms.declined}" if has_approval else "could do better"
    who = words.group(entry.grouping, entry.group)
    weighted = "" if entry.weighted_share is None else "a weighted "
    text = f"Among {who}, {weighted}{percent(entry.declined_share)} {bearers}"
    if entry.distance is None:
        return f"{text}."
    text += (
        f", and the change that they need averages {amount(entry.distance.value)} in size (95% "
        f"interval {wording.span(entry.distance, amount)}, among {entry.searched:,} searched)."
    )
    if entry.without_counterfactual:
        text += (
            f" That counts {entry.without_counterfactual:,} with no way found at the largest size"
        )
        if entry.distance_where_found is not None:
            text += f"; the rest average {amount(entry.distance_where_found)}"
        text += "."
    return text
