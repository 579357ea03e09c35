"""How the counterfactuals are shown and exported."""

import json
from collections.abc import Iterable
from typing import Any

from evenhand.analyses.counterfactuals.results import Counterfactual
from evenhand.analyses.counterfactuals.section import counterfactual_section
from evenhand.analyses.views import CsvTable, Rows, View, estimate_columns, has_model
from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of


def _methods(audit: Audit) -> list[str]:
    definition = definition_of(audit)
    settings = definition.counterfactuals
    scale = "median absolute deviation" if settings.scale == "mad" else "range"
    cap = f" At most {settings.max_changes} features change." if settings.max_changes else ""
    return [
        f"Distance adds up each number's change divided by its {scale}, 1 for each category "
        f"changed or gap filled, and {settings.sparsity:g} for each feature changed. A filled "
        f"number also counts as a change from its column's median.{cap} Values "
        "stay within those of the data, and protected attributes are frozen unless they were "
        "freed. Every counterfactual was put to the real model before it was reported.",
        "The exact search restates a tree or additive model over the data's own columns, checks "
        "that form against the real model, and proves by branch and bound that nothing nearer "
        "exists. Other models get a genetic search, whose rows are valid but not proved nearest.",
        "Robustness is 100 r / (r + 0.05), where r is the mean distance to a counterfactual over "
        "the mean distance between rows with the same decision. Explainability averages 100, 90, "
        "75, 50, 20 and 0 points for changing 1 to 6 or more features. The fairness score is 100 "
        "less the normalised Gini index of the groups' burdens; its baseline and p-value come from "
        "dealing the rows out to the groups at random.",
    ]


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
        row = entry.model_dump(exclude={"burden", "spread", "distance", "distance_where_found"})
        row |= estimate_columns("burden", entry.burden) | estimate_columns(
            "distance", entry.distance
        )
        yield row | {"distance_where_found": entry.distance_where_found}


def _counterfactuals(entries: Iterable[Counterfactual]) -> Rows:
    for entry in entries:
        changes = {"changes": json.dumps(entry.changes, ensure_ascii=False)}
        yield entry.model_dump(exclude={"changes", "steps"}) | changes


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
            "counterfactuals.csv", lambda audit: _counterfactuals(audit.counterfactuals), has_model
        ),
        CsvTable(
            "explained.csv", lambda audit: _counterfactuals(audit.explained), _has_rows_to_explain
        ),
    ),
)
