"""Counting who is selected in each category of sex, of race or ethnicity, and of both."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.local_law_144.findings import local_law_findings
from evenhand.analyses.local_law_144.results import Category, LocalLawTable, TableName
from evenhand.analyses.local_law_144.settings import LocalLawSettings
from evenhand.analyses.stored import AnalysisResults
from evenhand.errors import refusal_at, suggestion
from evenhand.records import Bools
from evenhand.stats.evidence import Share
from evenhand.subject.grouping import Grouping
from evenhand.text.group_phrases import CROSS_MARK, is_unknown

_KEY = "local_law_144"
# The law lets an auditor leave a category under this share out of the ratios.
_SMALL_SHARE = Fraction(2, 100)


def _settings(context: AuditContext) -> LocalLawSettings:
    settings = context.definition.local_law_144
    assert settings is not None
    return settings


def _grouping(context: AuditContext, key: str) -> Grouping:
    name = getattr(_settings(context), key)
    plain = context.definition.plain_groupings
    if name not in plain:
        problem = f"'{name}' is not a grouping of known groups by one column."
        raise refusal_at((_KEY, key), f"{problem} {suggestion(name, plain)}")
    return context.population.grouping(name)


def _selected(context: AuditContext) -> tuple[Bools, float | None]:
    """Mark the selected rows. Where that means a score better than the median, give it too."""
    decisions = context.decisions
    scores = decisions.value
    is_by_median = decisions.approved is None or context.definition.approve_above == "median"
    if not is_by_median or scores is None:
        assert decisions.approved is not None
        return decisions.approved, None
    median = float(np.median(scores))
    direction = context.subject.rule.better_direction if decisions.approved is None else 1
    return direction * scores > direction * median, median


def _shares(groupings: Sequence[Grouping], selected: Bools) -> dict[str, Share]:
    """The selections in each known category that has rows, in the groupings' order."""
    cells = pd.Series(selected).groupby([grouping.codes for grouping in groupings])
    shares = {}
    for codes, events, rows in cells.agg(["sum", "size"]).itertuples():
        pairs = zip(groupings, np.atleast_1d(codes), strict=True)
        labels = [grouping.labels[code] for grouping, code in pairs]
        if not any(map(is_unknown, labels)):
            shares[CROSS_MARK.join(labels)] = Share(int(events), int(rows))
    return shares


def _categories(shares: dict[str, Share], excludes_small: bool) -> tuple[Category, ...]:
    known = sum(share.rows for share in shares.values())
    small = {name for name, share in shares.items() if share.rows < _SMALL_SHARE * known}
    excluded = small if excludes_small else set()
    rates = [share.exact for name, share in shares.items() if name not in excluded]
    highest = max(rates, default=0)
    return tuple(
        Category(
            category=name,
            n=share.rows,
            selected=share.events,
            rate=share.value,
            impact_ratio=float(share.exact / highest) if highest and name not in excluded else None,
            excluded=name in excluded,
        )
        for name, share in shares.items()
    )


def _tables(context: AuditContext) -> tuple[LocalLawTable, ...]:
    sex = _grouping(context, "sex")
    race = _grouping(context, "race")
    selected, median = _selected(context)
    divisions: dict[TableName, list[Grouping]] = {
        "sex": [sex],
        "race": [race],
        "sex by race": [sex, race],
    }
    tables = []
    for name, groupings in divisions.items():
        rows = _categories(_shares(groupings, selected), _settings(context).exclude_small)
        unknown = len(selected) - sum(row.n for row in rows)
        tables.append(LocalLawTable(table=name, unknown=unknown, rows=rows, median=median))
    return tuple(tables)


def _check(context: AuditContext) -> None:
    if _grouping(context, "sex") is _grouping(context, "race"):
        raise refusal_at((_KEY, "race"), "sex and race must be different groupings.")
    rule = context.subject.rule
    if not rule.has_approval and rule.better_direction == 0:
        raise refusal_at((_KEY,), "its tables need a favourable outcome, or a better direction.")


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    return AnalysisResults(local_law_144=_tables(context))


LOCAL_LAW_144 = Analysis(
    name=_KEY,
    title="The tables of Local Law 144",
    run=_run,
    findings=local_law_findings,
    pace=Pace.QUICK,
    applies=lambda context: context.definition.local_law_144 is not None,
    check=_check,
)
