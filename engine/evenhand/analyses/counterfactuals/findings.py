"""Findings about how far rows are from another decision."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evenhand.analyses.counterfactuals.burden_findings import (
    burden_finding,
    result_in_words,
    step_in_words,
    untested_distances,
)
from evenhand.analyses.counterfactuals.results import SearchSummary
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, count, percent, score, series, spell, with_interval

SECTION = "counterfactuals"
# What each direction of search looks for, with the one that matters most to a person first.
_SOUGHT = {"better": "a better", "other": "a different", "worse": "a worse"}


def searched_rows(audit: Audit) -> str:
    """The people whom the search covered, in words."""
    assert audit.search is not None
    words = words_of(audit)
    rows = audit.search.rows
    return {
        "all": f"all {words.people(rows)}",
        "declined": f"only the {words.people(rows)} whom the model {words.terms.declines}",
        "sample": f"a weighted sample of {rows:,} of the {words.people(audit.scope.rows)}",
    }[audit.search.scope]


def budget_in_words(search: SearchSummary) -> list[str]:
    """Sentences on what the budget of work left out, if it left out anything."""
    sentences = []
    if search.is_cut_to_budget:
        sentences.append(
            "The model is so large that the budget of work allowed a smaller sample than usual, "
            "so a difference between groups is more easily missed."
        )
    if unproved := search.unproved:
        proved = search.statuses.get("optimal", 0) + search.statuses.get("impossible", 0)
        share = proved / sum(search.statuses.values())
        gap = 1 - unproved.mean_lower_bound / unproved.mean_distance
        sentences.append(
            f"Within the budget of work, {percent(share)} of the searches ended in a proof. The "
            f"changes that were not proved nearest average {amount(unproved.mean_distance)} in "
            f"size. The nearest ones are proved to average at least "
            f"{amount(unproved.mean_lower_bound)}, so they may be up to {percent(gap)} smaller."
        )
    return sentences


def categories_in_words(unlisted: Sequence[str], words: Words) -> list[str]:
    """A sentence on the inputs whose categories came from the data alone, if there are any."""
    if not unlisted:
        return []
    columns = words.columns(unlisted, limit=len(unlisted))
    return [
        f"For {columns}, only the data's categories were covered. The model may know others, "
        "which could give a smaller change."
    ]


def special_codes_in_words(search: SearchSummary, words: Words) -> list[str]:
    """A sentence for each input that has special codes."""
    sentences = []
    for entry in search.special_codes:
        codes = series([spell(code) for code in entry.codes])
        kind = "special codes" if len(entry.codes) > 1 else "a special code"
        sentences.append(
            f"In {words.column(entry.feature)}, the model takes {codes} as {kind}; of the nearest "
            f"changes, {entry.leaving:,} left a code and {entry.entering:,} entered one."
        )
    return sentences


def counterfactual_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    search = audit.search
    if search is None:
        return
    for baseline in search.baselines:
        yield burden_finding(audit, search, baseline)
    words = words_of(audit)
    yield from _no_counterfactual_finding(audit, search, words)
    yield from _special_codes_finding(search, words)
    yield from _scores_finding(audit, search, words)


def _no_counterfactual_finding(
    audit: Audit, search: SearchSummary, words: Words
) -> Iterator[Finding]:
    impossible = search.statuses.get("impossible", 0)
    not_found = search.statuses.get("not_found", 0)
    if not impossible and not not_found:
        return
    stuck = Counter[str](
        entry.direction
        for entry in audit.counterfactuals
        if entry.option == 1 and entry.status in ("impossible", "not_found")
    )
    result = result_in_words(audit, words)
    step = "" if search.shift is None else f", by {amount(search.shift)} or more"
    # Those who cannot do better come first, and matter most to a reviewer.
    direction = next(direction for direction in _SOUGHT if stuck[direction])
    denied = f"{words.people(stuck[direction])} {_SOUGHT[direction]} {result}"
    searches = count(sum(search.statuses.values()), "search", "searches")
    sentences = [
        f"Of {searches} for a change to someone's inputs that would alter the {result}{step}, "
        f"{impossible + not_found:,} found none within the limits that were set."
    ]
    if impossible:
        sentences.append(f"For {impossible:,} it is proved that none exists.")
        sentences += categories_in_words(search.unlisted_categories, words)
    if not_found:
        sentences.append(f"For {not_found:,} one may still exist.")
    if stuck["better"]:
        sentences.append("Those with no known way to do better cannot be told what to change.")
    sentences.append(
        "The burden and robustness scores count such cases at the largest change found, and "
        "explainability leaves them out. The next step is to check that the limits are realistic."
    )
    yield Finding(
        id="no-counterfactual",
        level="caution",
        section=SECTION,
        headline=f"No allowed change was found that would give {denied}{step}.",
        detail=" ".join(sentences),
    )


def _special_codes_finding(search: SearchSummary, words: Words) -> Iterator[Finding]:
    touched = [entry.feature for entry in search.special_codes if entry.entering or entry.leaving]
    if not touched:
        return
    sentences = [
        *special_codes_in_words(search, words),
        "A code stands for a state and not an amount, but the search measures a move to or from it "
        "like any other. Such a change may be impossible, or far larger than it looks, so burden "
        "and robustness may be understated. The next step is to audit again with "
        f"{words.columns(touched)} set never to change.",
    ]
    yield Finding(
        id="special-codes",
        level="caution",
        section=SECTION,
        headline=f"Some of the changes found move {words.columns(touched)} to or from a special "
        "code, and may not be realistic.",
        detail=" ".join(sentences),
    )


def _scores_finding(audit: Audit, search: SearchSummary, words: Words) -> Iterator[Finding]:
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
        detail += f" Explainability rests on the {explained:,} for whom a change was found."
    detail = " ".join([detail, *step_in_words(search, words), *budget_in_words(search)])
    yield Finding(
        id="scores",
        level="note",
        section=SECTION,
        headline=f"Altering a {result_in_words(audit, words)} takes a change to "
        f"{score(search.mean_changes.value)} inputs on average.",
        detail=detail,
    )


def counterfactual_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    """What the search could not assess, and why."""
    search = audit.search
    if audit.scope.model is None:
        text = (
            "What would change a decision, and so robustness, explainability and burden, could not "
            "be assessed, since there is no model to ask."
        )
        yield NotAssessed(id="counterfactuals", section=SECTION, text=text)
    if search is None:
        return
    words = words_of(audit)
    if search.mean_distance is None:
        text = (
            "Robustness and explainability have no score, since no change was found that alters "
            f"anyone's {result_in_words(audit, words)}."
        )
        yield NotAssessed(id="scores", section=SECTION, text=text)
    elif audit.scores.robustness is None:
        text = (
            f"Robustness has no score, since no two different {words.terms.people} got the same "
            "decision."
        )
        yield NotAssessed(id="scores", section=SECTION, text=text)
    if len(definition.groups) > len(definition.probable_groupings) and not search.burdens:
        text = "Burden has no fairness score, since no outcome was named as better than another."
        yield NotAssessed(id="fairness", section=SECTION, text=text)
    for name, fairness in audit.scores.fairness.items():
        if fairness is None:
            measured = sum(1 for entry in search.burdens if entry.grouping == name and entry.burden)
            reason = (
                "no group bears any" if measured > 1 else "fewer than two groups have an estimate"
            )
            text = f"Burden has no fairness score by {words.grouping(name)}, since {reason}."
            yield NotAssessed(id=f"fairness/{name}", section=SECTION, text=text)
        elif text := untested_distances(audit, search, name, words):
            yield NotAssessed(id=f"distance/{name}", section=SECTION, text=text)
