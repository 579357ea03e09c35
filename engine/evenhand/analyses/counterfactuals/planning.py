"""Choosing between the exact and the genetic search, and readying the one chosen."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.analyses.counterfactuals.constraints import Constraints, build_constraints
from evenhand.analyses.counterfactuals.exact import ExactSearch
from evenhand.analyses.counterfactuals.genetic import Donors
from evenhand.analyses.counterfactuals.searcher import Searcher
from evenhand.analyses.counterfactuals.tasks import cell_table
from evenhand.errors import InputError
from evenhand.exact.form import UnsupportedError
from evenhand.exact.lower import domains_of, lower
from evenhand.records import Floats
from evenhand.search.goals import Oracle, set_goals
from evenhand.stats.randomness import stream
from evenhand.subject.subject import Subject

DONOR_ROWS = 2000


@dataclass(frozen=True)
class Plan:
    searcher: Searcher
    # Why the exact search is not used, unless the user asked for the genetic one.
    reason: str | None
    # How far a prediction must move, for a regression with no fixed threshold.
    shift: float | None

    @property
    def method(self) -> Literal["search", "exact"]:
        return "search" if self.searcher.exact is None else "exact"


def constraints_of(subject: Subject) -> Constraints:
    definition = subject.definition
    return build_constraints(
        subject.schema,
        subject.matrix,
        definition.features,
        subject.protected_indices,
        definition.counterfactuals,
    )


def plan_search(subject: Subject, further_rows: Floats) -> Plan:
    """The plan holds for the data's rows and for `further_rows`."""
    assert subject.model is not None
    seed, settings = subject.definition.seed, subject.definition.counterfactuals
    constraints, exact, reason = constraints_of(subject), None, None
    if settings.method != "search":
        try:
            exact = _exact_search(subject, constraints, np.vstack([subject.matrix, further_rows]))
        except UnsupportedError as error:
            reason = str(error)
    if reason and settings.method == "exact":
        raise InputError(
            f"counterfactuals > method: the exact search cannot be used, because {reason}. "
            "Choose 'auto' to fall back on the genetic search."
        )

    oracle = Oracle(subject.model, subject.rule, subject.schema)
    rows = stream(seed, "donors").permutation(len(subject.frame))[:DONOR_ROWS]
    donors = Donors(subject.matrix[rows], oracle.ask(subject.matrix[rows]))
    support, predicted = donors.reading.support, donors.reading.predicted
    if support is not None and (support.argmax(axis=1) == predicted).all():
        oracle = replace(oracle, is_quick=True)
    searcher = Searcher(oracle, constraints, donors, exact, seed, settings.count)
    return Plan(searcher, reason, _outcome_shift(subject))


def _exact_search(subject: Subject, constraints: Constraints, rows: Floats) -> ExactSearch:
    assert subject.model is not None
    lowered = lower(subject.model, subject.schema, rows, domains_of(subject.schema, rows))
    table = cell_table(constraints.space, lowered.cells)
    exact = ExactSearch(lowered, subject.rule, constraints.space, table)
    # Some kinds of goal have no linear form, which stating one of them brings out.
    list(exact.targets(set_goals(subject.rule, subject.decisions, 0).take(np.arange(1))))
    return exact


def _outcome_shift(subject: Subject) -> float | None:
    values, truth = subject.decisions.value, subject.truth
    if values is None or subject.rule.cut_off is not None:
        return None
    if truth is not None and truth.value is not None and truth.known.sum() > 1:
        values = truth.value[truth.known]
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    return subject.definition.counterfactuals.shift * spread
