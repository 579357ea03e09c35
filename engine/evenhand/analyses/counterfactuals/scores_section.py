"""The three scores, each with what it means and what it does not."""

from evenhand.analyses.counterfactuals.results import SearchSummary
from evenhand.records import Estimate
from evenhand.result import Audit, words_of
from evenhand.text import wording
from evenhand.text.blocks import UNDEFINED, Tile, Tiles
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, score

_NO_PASS = "No level of it counts as a pass."


def score_tiles(audit: Audit, search: SearchSummary) -> Tiles:
    words = words_of(audit)
    robustness = _robustness_tile(audit.scores.robustness, search, words)
    explainability = _explainability_tile(audit.scores.explainability, search, words)
    return Tiles(tiles=(robustness, explainability))


def _robustness_tile(robustness: Estimate | None, search: SearchSummary, words: Words) -> Tile:
    detail = ""
    if robustness and search.mean_distance and search.typical_distance:
        detail = (
            f"95% interval {wording.span(robustness, score)}. The average distance is "
            f"{amount(search.mean_distance.value)}, where {words.terms.people} with the same "
            f"result are {amount(search.typical_distance)} apart.{_whom(search, words)}"
        )
    return Tile(
        label="Robustness",
        value=score(robustness.value) if robustness else UNDEFINED,
        detail=detail,
        meaning="0 to 100: higher when it takes a larger change to alter a result. It does not "
        f"mean that the model is accurate, or will stay so. {_NO_PASS}",
    )


def _explainability_tile(
    explainability: Estimate | None, search: SearchSummary, words: Words
) -> Tile:
    detail = ""
    if explainability and search.mean_changes:
        detail = (
            f"95% interval {wording.span(explainability, score)}. "
            f"{search.mean_changes.value:.2f} inputs change on average.{_whom(search, words)}"
        )
        if search.rows_without_counterfactual:
            left_out = words.people(search.rows_without_counterfactual)
            detail += f" It leaves out {left_out} with no counterfactual."
    return Tile(
        label="Explainability",
        value=score(explainability.value) if explainability else UNDEFINED,
        detail=detail,
        meaning="0 to 100: higher when fewer inputs have to change. It does not mean that people "
        f"could make the change, or that the reasons given are adequate. {_NO_PASS}",
    )


def _whom(search: SearchSummary, words: Words) -> str:
    terms = words.terms
    return f" {capital(terms.declined)} {terms.people} only." if search.scope == "declined" else ""


def fairness_tile(audit: Audit, search: SearchSummary, grouping: str) -> Tile:
    words = words_of(audit)
    fairness = audit.scores.fairness.get(grouping)
    baseline = next((entry for entry in search.baselines if entry.grouping == grouping), None)
    detail = "It needs two groups with an estimate, and some burden."
    if baseline:
        detail = (
            f"Equal groups of these sizes would score about {score(baseline.expected)} by chance "
            f"({wording.p_clause(baseline.p_value)})."
        )
    results = "get the same results"
    if audit.scope.approved is not None:
        results = f"are {words.terms.approved} equally often"
    return Tile(
        label=f"Fairness of burden by {words.grouping(grouping)} (no pass mark)",
        value=score(fairness.value) if fairness else UNDEFINED,
        detail=detail,
        meaning="100 when groups bear the same burden, 0 when one bears it all. A high score does "
        f"not mean that the model is fair or lawful, or that groups {results}. {_NO_PASS}",
    )
