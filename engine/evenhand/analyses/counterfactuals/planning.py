"""Choosing between the exact and the genetic search, and readying the one chosen."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.analyses.counterfactuals.breeding import first_brood_size
from evenhand.analyses.counterfactuals.budget import Budget
from evenhand.analyses.counterfactuals.constraints import Constraints, build_constraints
from evenhand.analyses.counterfactuals.exact import ExactSearch
from evenhand.analyses.counterfactuals.genetic import Donors
from evenhand.analyses.counterfactuals.searcher import Searcher
from evenhand.analyses.counterfactuals.tasks import cell_table
from evenhand.errors import refusal_at
from evenhand.exact.form import UnsupportedError
from evenhand.records import Floats
from evenhand.search.goals import Oracle, Reading, set_goals
from evenhand.stats.randomness import stream
from evenhand.subject.lowering import lowered_model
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
    """Choose and prepare a search that holds for the data's rows and for `further_rows`."""
    assert subject.model is not None
    settings = subject.definition.counterfactuals
    constraints = constraints_of(subject)
    exact = None
    reason = None
    if settings.method != "search":
        try:
            exact = _exact_search(subject, constraints, further_rows)
        except UnsupportedError as error:
            reason = str(error)
    if reason and settings.method == "exact":
        problem = f"the exact search cannot be used, because {reason}."
        raise refusal_at(
            ("counterfactuals", "method"),
            f"{problem} Choose 'auto' to fall back on the genetic search.",
            in_form=f"{problem} Choose 'Exact where possible'.",
        )

    oracle = Oracle(subject.model, subject.rule, subject.schema)
    donors = _sample_donors(subject, oracle)
    if _predicts_best_supported(donors.reading):
        oracle = replace(oracle, is_quick=True)
    space = constraints.space
    budget = Budget(subject.model_size, settings, len(space.scale), first_brood_size(space))
    seed = subject.definition.seed
    searcher = Searcher(oracle, constraints, donors, exact, seed, settings.count, budget)
    return Plan(searcher, reason, _outcome_shift(subject))


def _sample_donors(subject: Subject, oracle: Oracle) -> Donors:
    rng = stream(subject.definition.seed, "donors")
    rows = rng.permutation(len(subject.frame))[:DONOR_ROWS]
    matrix = subject.matrix[rows]
    return Donors(matrix, oracle.ask(matrix))


def _predicts_best_supported(reading: Reading) -> bool:
    """Whether every prediction is the class with the most support."""
    if reading.support is None:
        return False
    return bool((reading.support.argmax(axis=1) == reading.predicted).all())


def _exact_search(subject: Subject, constraints: Constraints, further_rows: Floats) -> ExactSearch:
    """Prepare the exact search, or raise UnsupportedError with the reason why there is none."""
    lowered = lowered_model(subject, further_rows)
    table = cell_table(constraints.space, lowered.cells)
    exact = ExactSearch(lowered, subject.rule, constraints.space, table)
    # Some kinds of goal have no linear form, which stating one of them brings out.
    first_goal = set_goals(subject.rule, subject.decisions, 0).take(np.arange(1))
    list(exact.targets(first_goal))
    return exact


def _outcome_shift(subject: Subject) -> float | None:
    """How far a prediction must move: a share of the outcomes' standard deviation.

    The predictions stand in where outcomes are not known.
    """
    values = subject.decisions.value
    if values is None or subject.rule.cut_off is not None:
        return None
    truth = subject.truth
    if truth is not None and truth.value is not None and truth.known.sum() > 1:
        values = truth.value[truth.known]
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    return subject.definition.counterfactuals.shift * spread
