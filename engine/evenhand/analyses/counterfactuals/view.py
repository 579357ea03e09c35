"""How the counterfactuals are shown and exported."""

import json
from collections.abc import Iterable
from typing import Any

from evenhand.analyses.counterfactuals.results import Counterfactual, SearchSummary
from evenhand.analyses.counterfactuals.section import counterfactual_section
from evenhand.analyses.views import (
    WEIGHTED,
    CsvTable,
    Rows,
    View,
    estimate_columns,
    has_model,
    id_column,
)
from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
from evenhand.text.retelling import retold
from evenhand.text.wording import count, spell


def _methods(audit: Audit) -> list[str]:
    search = audit.search
    if search is None:
        return []
    paragraphs = [_distance_method(audit), _search_method(audit, search), _score_method(audit)]
    return [paragraph for paragraph in paragraphs if paragraph]


def _distance_method(audit: Audit) -> str:
    settings = definition_of(audit).counterfactuals
    scale = "median absolute deviation" if settings.scale == "mad" else "range"
    cap = (
        f" At most {count(settings.max_changes, 'input')} may change."
        if settings.max_changes
        else ""
    )
    return (
        f"Distance adds up each number's change divided by its {scale}, 1 for each category "
        f"changed or gap filled, and {spell(settings.sparsity)} for each input changed. A filled "
        f"number also counts as a change from its column's median.{cap} Values "
        "stay within those of the data, and protected attributes are frozen unless they were "
        "freed. Every counterfactual was put to the real model before it was reported."
    )


def _search_method(audit: Audit, search: SearchSummary) -> str:
    if search.method == "exact":
        return (
            "The exact search restates the model over the data's own columns, checks that form "
            "against the real model, and proves by branch and bound that nothing nearer exists."
        )
    text = "A genetic search was used, whose changes are valid but not proved nearest."
    if search.reason:
        reason = retold(search.reason, words_of(audit))
        text += f" An exact search was not possible, because {reason}."
    return text


def _score_method(audit: Audit) -> str:
    people = words_of(audit).terms.people
    scores = audit.scores
    sentences = []
    if scores.robustness:
        sentences.append(
            "Robustness is 100 r / (r + 0.05), where r is the average distance to a counterfactual "
            f"over the average distance between {people} with the same result."
        )
    if scores.explainability:
        sentences.append(
            "Explainability averages 100, 90, 75, 50, 20 and 0 points for changing 1 to 6 or more "
            "inputs."
        )
    if any(scores.fairness.values()):
        sentences.append(
            "The fairness score is 100 less the normalised Gini index of the groups' burdens; its "
            f"baseline and p-value come from dealing the {people} out to the groups at random."
        )
    return " ".join(sentences)


def _scores(audit: Audit) -> Rows:
    if audit.search is None:
        return
    scores = audit.scores
    yield _score_row("robustness", scores.robustness)
    yield _score_row("explainability", scores.explainability)
    baselines = {baseline.grouping: baseline for baseline in audit.search.baselines}
    for grouping, fairness in scores.fairness.items():
        row = _score_row("fairness", fairness) | {"grouping": grouping}
        if baseline := baselines.get(grouping):
            row |= {"baseline": baseline.expected, "p_value": baseline.p_value}
        yield row


def _score_row(name: str, score: Estimate | None) -> dict[str, Any]:
    figures = estimate_columns("value", score)
    return {"score": name, "grouping": None, **figures, "baseline": None, "p_value": None}


def _burdens(audit: Audit) -> Rows:
    for entry in audit.search.burdens if audit.search else ():
        weighted = {"effective_n", "weighted_share"}
        later = {"burden", "spread", "distance", "distance_where_found"}
        row = entry.model_dump(exclude=later | weighted)
        row |= estimate_columns("burden", entry.burden) | estimate_columns(
            "distance", entry.distance
        )
        row["distance_where_found"] = entry.distance_where_found
        yield row | entry.model_dump(include=weighted, exclude_none=True)


def _counterfactuals(audit: Audit, entries: Iterable[Counterfactual]) -> Rows:
    for entry in entries:
        changes = {"changes": json.dumps(entry.changes, ensure_ascii=False)}
        yield (
            entry.model_dump(exclude={"changes", "steps", "id"})
            | changes
            | id_column(audit, entry.id)
        )


def _has_rows_to_explain(definition: Definition) -> bool:
    return definition.counterfactuals.explain is not None


COUNTERFACTUALS_VIEW = View(
    name="counterfactuals",
    page="counterfactuals",
    title="Counterfactuals",
    section=counterfactual_section,
    methods=_methods,
    tables=(
        CsvTable("scores.csv", _scores, has_model),
        CsvTable("burden.csv", _burdens, has_model),
        CsvTable(
            "counterfactuals.csv",
            lambda audit: _counterfactuals(audit, audit.counterfactuals),
            has_model,
        ),
        CsvTable(
            "explained.csv",
            lambda audit: _counterfactuals(audit, audit.explained),
            _has_rows_to_explain,
        ),
    ),
    weighting=f"{WEIGHTED} Nor is the scale that distances are measured on.",
)
