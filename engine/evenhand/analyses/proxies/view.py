"""How the proxies and direct use are shown and exported."""

import json

from evenhand.analyses.proxies.section import proxy_section
from evenhand.analyses.views import UNWEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.result import Audit, words_of
from evenhand.stats.intervals import LARGE


def _methods(audit: Audit) -> list[str]:
    paragraphs = []
    if any(proxy.auroc for proxy in audit.proxy):
        paragraphs.append(_probe_method(audit))
    if any(check.values_tried for check in audit.invariance):
        paragraphs.append(
            "A protected attribute is its own column and every input that the column determines "
            "in this data. They are varied together, and the real model is asked about each value."
        )
    elif audit.invariance:
        paragraphs.append(
            "The model's inputs were searched for each protected attribute's own column, and for "
            "any input that the column determines in this data."
        )
    return paragraphs or ["No attribute could be examined, so nothing was measured."]


def _probe_method(audit: Audit) -> str:
    sentences = [
        "A linear (logistic) model and a model of boosted trees each predict the attribute from "
        "the permitted inputs, in five stratified folds. AUROC is taken over the pooled "
        "predictions."
    ]
    if any(proxy.classes > 2 for proxy in audit.proxy):
        sentences.append("With more than two groups, it is the average of each against the rest.")
    methods = {proxy.auroc.method for proxy in audit.proxy if proxy.auroc}
    if "bootstrap" in methods:
        sentences.append("Its interval comes from resampling.")
    if "delong" in methods:
        sentences.append(f"Above {words_of(audit).people(LARGE)}, its interval is DeLong's.")
    sentences.append(
        "An input's own AUROC comes from the groups' shares at each of its values, in the same "
        "folds."
    )
    if any(proxy.exposures for proxy in audit.proxy):
        sentences.append(
            "Each group is also set against the rest, with a lower bound that holds for all groups "
            "and both models at once."
        )
    return " ".join(sentences)


def _proxies(audit: Audit) -> Rows:
    for proxy in audit.proxy:
        figures = estimate_columns("auroc", proxy.auroc) | estimate_columns(
            "boosted_auroc", proxy.boosted_auroc
        )
        row = proxy.model_dump(include={"attribute", "rows", "not_evaluable"}) | figures
        easiest = next(iter(proxy.exposures), None)
        row["easiest_group"] = easiest and easiest.group
        row["easiest_group_auroc"] = easiest and easiest.auroc
        row["easiest_group_auroc_low"] = easiest and easiest.low
        yield row


def _proxy_features(audit: Audit) -> Rows:
    for proxy in audit.proxy:
        yield from ({"attribute": proxy.attribute} | entry.model_dump() for entry in proxy.features)


def _invariance(audit: Audit) -> Rows:
    for check in audit.invariance:
        row = check.model_dump(exclude={"effects"})
        for key in ("varied", "not_varied", "given_away_by", "near_copies"):
            row[key] = json.dumps(row[key], ensure_ascii=False)
        yield row


def _direct_use(audit: Audit) -> Rows:
    for check in audit.invariance:
        for effect in check.effects:
            row = {"attribute": check.attribute} | effect.model_dump(exclude={"score_change"})
            yield row | estimate_columns("score_change", effect.score_change)


PROXIES_VIEW = View(
    name="proxy",
    page="proxies",
    title="Proxies",
    section=proxy_section,
    methods=_methods,
    tables=(
        CsvTable("proxy.csv", _proxies),
        CsvTable("proxy_features.csv", _proxy_features),
        CsvTable("invariance.csv", _invariance),
        CsvTable("direct_use.csv", _direct_use),
    ),
    weighting=UNWEIGHTED,
)
