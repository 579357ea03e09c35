"""Matched pairs: a declined member of a group, and an approved one of the reference."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.analyses.controls.adjusting import Adjusted
from evenhand.analyses.controls.columns import Categories, Control, Quantity
from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.nearest import nearest_below
from evenhand.analyses.controls.results import MatchedPair, PairCount
from evenhand.records import Bools, Floats, Ints, Scalar
from evenhand.subject.subject import Subject

# The most pairs that are saved for one group, from the top of its ranking.
MOST_PAIRS = 2000


def matched_pairs(
    subject: Subject,
    compared: Compared,
    adjusted: Adjusted,
    approved: Bools,
    controls: Sequence[Control],
    strata: Categories | None,
) -> tuple[list[PairCount], list[MatchedPair]]:
    """Match each group's declined rows, and list the pairs with the weakest match first."""
    paired = [
        group
        for group, gap in zip(compared.others, adjusted.disparities, strict=True)
        if gap.difference is not None
    ]
    if not paired or all(term.control is None for term, _ in adjusted.effects):
        return [], []
    merits, log_odds = _merits(adjusted, controls)
    used = adjusted.used if strata is None else adjusted.used & strata.known
    declined = used & ~approved & np.isin(compared.grouping.codes, paired)
    candidates = used & approved & compared.members(compared.reference)
    matches = _matches(merits, declined, candidates, strata)

    counts = []
    pairs = []
    labels = compared.grouping.labels
    for group in paired:
        names = {
            "grouping": compared.grouping.name,
            "group": labels[group],
            "reference": labels[compared.reference],
        }
        sought = declined & compared.members(group)
        rows = np.flatnonzero(sought & (matches >= 0))
        weaker_by = np.maximum(log_odds[rows] - log_odds[matches[rows]], 0)
        ranking = np.argsort(-weaker_by, kind="stable")[:MOST_PAIRS]
        sizes = {"declined": int(sought.sum()), "matched": len(rows), "listed": len(ranking)}
        counts.append(PairCount.model_validate(names | sizes))
        for row, weakness in zip(rows[ranking], weaker_by[ranking], strict=True):
            match = matches[row]
            located = subject.located(match)
            pairs.append(
                MatchedPair(
                    **names,
                    **subject.located(row),
                    match=located["row"],
                    match_id=located["id"],
                    stratum=None if strata is None else strata.levels[strata.codes[row]],
                    weaker_by=float(weakness),
                    distance=float(np.linalg.norm(merits[row] - merits[match])),
                    values=_values(controls, row),
                    match_values=_values(controls, match),
                )
            )
    return counts, pairs


def _merits(adjusted: Adjusted, controls: Sequence[Control]) -> tuple[Floats, Floats]:
    """Each row's controls in standard deviations, where higher is better, and their log-odds."""
    used = adjusted.used
    columns = []
    log_odds = np.zeros(len(used))
    for control in controls:
        effects = [(term, effect) for term, effect in adjusted.effects if term.control is control]
        if not effects:
            continue
        if isinstance(control, Quantity):
            ((term, effect),) = effects
            merit = np.sign(effect) * control.numbers
            log_odds += effect / term.deviation * control.numbers
        else:
            by_level = np.zeros(len(control.levels))
            for term, effect in effects:
                by_level[term.code] = effect
            merit = by_level[control.codes]
            if control.middles is not None:
                merit = _along_trend(control.middles[control.codes], merit, used)
            log_odds += merit
        columns.append(merit / (merit[used].std() or 1))
    return np.column_stack(columns), log_odds


def _along_trend(middles: Floats, effects: Floats, used: Bools) -> Floats:
    """The effects of ranges as a straight line, so that their own order says which is better."""
    covariances = np.cov(middles[used], effects[used])
    return np.asarray(middles * covariances[0, 1] / (covariances[0, 0] or 1))


def _matches(merits: Floats, declined: Bools, candidates: Bools, strata: Categories | None) -> Ints:
    """By row, the row that it is matched with, or -1."""
    matches = np.full(len(merits), -1)
    rows = np.flatnonzero(declined | candidates)
    codes = np.zeros(len(rows), dtype=int) if strata is None else strata.codes[rows]
    for positions in pd.Series(rows).groupby(codes).indices.values():
        stratum = rows[positions]
        queries = stratum[declined[stratum]]
        points = stratum[candidates[stratum]]
        found = nearest_below(merits[points], merits[queries])
        matches[queries[found >= 0]] = points[found[found >= 0]]
    return matches


def _values(controls: Sequence[Control], row: int) -> dict[str, Scalar]:
    return {
        control.name: float(control.numbers[row])
        if isinstance(control, Quantity)
        else control.levels[control.codes[row]]
        for control in controls
    }
