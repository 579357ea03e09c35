"""An audit's results as flat tables."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from evenhand.analyses.alternatives.findings import variant_in_words
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.counterfactuals.results import Counterfactual
from evenhand.analyses.groups.results import GroupMetrics
from evenhand.analyses.policy.results import Measure
from evenhand.records import Estimate
from evenhand.result import Audit

Rows: TypeAlias = Iterable[Mapping[str, Any]]


def csv_tables(audit: Audit) -> dict[str, bytes]:
    tables = {name: list(rows(audit)) for name, rows in TABLES.items()}
    return {name: _as_csv(rows) for name, rows in tables.items() if rows}


def _as_csv(rows: list[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue().encode()


def _inert(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@"):
        return f"'{value}"
    return value


def _spread(name: str, estimate: Estimate | None) -> dict[str, Any]:
    parts = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: estimate and getattr(estimate, part) for column, part in parts.items()}


def _findings(audit: Audit) -> Rows:
    yield from (finding.model_dump(exclude={"about"}) for finding in audit.findings)
    for gap in audit.not_assessed:
        described = {"level": "not_assessed", "section": gap.section, "headline": gap.text}
        yield {"id": gap.id, **described, "detail": ""}


def _groups(audit: Audit) -> Rows:
    # Programs read columns by position, so those that format 1 lacks come last.
    later = {"labelled", "outcomes_known_for"}
    for group in audit.groups:
        row = group.model_dump(
            exclude={"metrics", "class_shares", "flag", "denial_gap", "rows_behind", *later}
        )
        for name in GroupMetrics.model_fields:
            row |= _spread(name, getattr(group.metrics, name))
        row |= group.model_dump(include=later)
        row["flagged_against"] = group.flag and group.flag.against
        row["declined_more_than"] = group.denial_gap and group.denial_gap.against
        yield row


def _class_shares(audit: Audit) -> Rows:
    for group in audit.groups:
        for name, share in group.class_shares.items():
            names = {"grouping": group.grouping, "group": group.group, "class": name}
            yield names | _spread("share", share)


def _proxies(audit: Audit) -> Rows:
    for proxy in audit.proxy:
        figures = _spread("auroc", proxy.auroc) | _spread("boosted_auroc", proxy.boosted_auroc)
        row = proxy.model_dump(include={"attribute", "rows", "not_evaluable"}) | figures
        easiest = next(iter(proxy.exposures), None)
        row["easiest_group"] = easiest and easiest.group
        row["easiest_group_auroc"] = easiest and easiest.auroc
        row["easiest_group_auroc_low"] = easiest and easiest.low
        yield row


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
            yield row | _spread("score_change", effect.score_change)


def _proxy_features(audit: Audit) -> Rows:
    for proxy in audit.proxy:
        yield from ({"attribute": proxy.attribute} | entry.model_dump() for entry in proxy.features)


def _scores(audit: Audit) -> Rows:
    if audit.search is None:
        return
    baselines = {baseline.grouping: baseline for baseline in audit.search.baselines}
    scores = [
        (name, None, getattr(audit.scores, name)) for name in ("robustness", "explainability")
    ]
    for name, grouping, estimate in [
        *scores,
        *(("fairness", grouping, value) for grouping, value in audit.scores.fairness.items()),
    ]:
        baseline = baselines.get(grouping or "")
        chance = {
            "baseline": baseline and baseline.expected,
            "p_value": baseline and baseline.p_value,
        }
        yield {"score": name, "grouping": grouping} | _spread("value", estimate) | chance


def _burdens(audit: Audit) -> Rows:
    for entry in audit.search.burdens if audit.search else ():
        row = entry.model_dump(exclude={"burden", "spread", "distance", "distance_where_found"})
        row |= _spread("burden", entry.burden) | _spread("distance", entry.distance)
        yield row | {"distance_where_found": entry.distance_where_found}


def _overrides(audit: Audit) -> Rows:
    found = audit.reconciliation
    if found is None:
        return
    yield {"grouping": None, "group": None} | found.overrides.model_dump()
    yield from (group.model_dump() for group in found.groups)


def _counterfactuals(entries: Iterable[Counterfactual]) -> Rows:
    for entry in entries:
        changes = {"changes": json.dumps(entry.changes, ensure_ascii=False)}
        yield entry.model_dump(exclude={"changes", "steps"}) | changes


def _rules(audit: Audit) -> Rows:
    for result in audit.verification.results if audit.verification else ():
        row = result.model_dump()
        yield row | {
            key: row[key] and json.dumps(row[key], ensure_ascii=False)
            for key in ("counterexample", "second_row")
        }


def _policy(audit: Audit) -> Rows:
    for result in audit.suite.results if audit.suite else ():
        row = {"test": result.name} | result.model_dump(include={"about", "status", "detail"})
        measures = [measure.model_dump() for measure in result.measures]
        for measure in measures or [dict.fromkeys(Measure.model_fields)]:
            yield row | measure | {"notes": " ".join(result.notes)}


def _drivers(audit: Audit) -> Rows:
    for one in audit.drivers:
        yield (
            one.model_dump(exclude={"part", "share", "adjusted_p_value"})
            | _spread("part", one.part)
            | _spread("share", one.share)
            | {"adjusted_p_value": one.adjusted_p_value}
        )


def _reasons(audit: Audit) -> Rows:
    for entry in audit.reasons:
        for rank, reason in enumerate(entry.reasons, start=1):
            yield {"row": entry.row, "band": entry.band, "rank": rank} | reason.model_dump()


def _reason_shares(audit: Audit) -> Rows:
    for group in audit.reason_summary.groups if audit.reason_summary else ():
        for name, share in group.shares.items():
            yield (
                group.model_dump(exclude={"shares", "bands", "rows"})
                | {"feature": name}
                | _spread("share", share)
            )


def _cut_offs(audit: Audit) -> Rows:
    curves = audit.cut_offs
    for at, threshold in enumerate(curves.thresholds if curves else ()):
        assert curves is not None
        row = {
            curves.key: threshold,
            "approval_rate": curves.approval_rates[at],
            "expected_cost": curves.costs and curves.costs[at],
        }
        for curve in curves.groups:
            yield (
                row
                | curve.model_dump(include={"grouping", "group"})
                | {"reference": curve.reference_at(at)}
                | _spread("impact_ratio", curve.ratios[at])
                | {"rows": curve.rows}
            )
        yield from [row] * (not curves.groups)


def _alternatives(audit: Audit) -> Rows:
    for at, trial in enumerate(
        [audit.alternatives.original, *audit.alternatives.trials] if audit.alternatives else ()
    ):
        yield {
            "model": variant_in_words(trial.variant) if at else "the original, refitted"
        } | trial.model_dump(exclude={"variant"})


def _change(change: Change) -> dict[str, Any]:
    later = {"rows", "p_value", "adjusted_p_value"}
    row = change.model_dump(exclude={"difference", *later})
    return row | _spread("difference", change.difference) | change.model_dump(include=later)


TABLES: dict[str, Callable[[Audit], Rows]] = {
    "findings.csv": _findings,
    "groups.csv": _groups,
    "class_shares.csv": _class_shares,
    "proxy.csv": _proxies,
    "proxy_features.csv": _proxy_features,
    "invariance.csv": _invariance,
    "direct_use.csv": _direct_use,
    "scores.csv": _scores,
    "burden.csv": _burdens,
    "counterfactuals.csv": lambda audit: _counterfactuals(audit.counterfactuals),
    "rules.csv": _rules,
    "policy.csv": _policy,
    "drivers.csv": _drivers,
    "reasons.csv": _reasons,
    "reason_shares.csv": _reason_shares,
    "cut_offs.csv": _cut_offs,
    "alternatives.csv": _alternatives,
    "comparison.csv": lambda audit: (
        {"model": one.model} | _change(change)
        for one in audit.comparisons
        for change in one.changes
    ),
    "comparison_movements.csv": lambda audit: (
        {"model": one.model} | move.model_dump()
        for one in audit.comparisons
        for move in one.movements
    ),
    "overrides.csv": _overrides,
    "contrasts.csv": lambda audit: (contrast.model_dump() for contrast in audit.contrasts),
    "explained.csv": lambda audit: _counterfactuals(audit.explained),
}
