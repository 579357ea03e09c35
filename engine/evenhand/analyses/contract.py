"""The shape of an analysis, as the runner sees it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from evenhand.analyses.context import AuditContext
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import Definition
from evenhand.records import Finding, NotAssessed
from evenhand.result import Audit


class Pace(IntEnum):
    """How long an analysis takes. Quick ones run first, so that the dashboard fills early."""

    QUICK = 0
    USUAL = 1
    SLOW = 2
    # For one that reads the findings of all the others.
    LAST = 3


@dataclass(frozen=True)
class Need:
    """Something that the inputs must have, and the words for its lack."""

    is_met: Callable[[AuditContext], bool]
    lack: str


MODEL = Need(lambda context: context.subject.model is not None, "there is no model to ask")
APPROVAL = Need(lambda context: context.subject.rule.has_approval, "no outcome counts as approval")
OUTCOMES = Need(lambda context: context.subject.truth is not None, "the data has no outcomes")


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Analysis:
    """How to run one analysis, and how to put its results into sentences."""

    # Its name in `sections`, in `Audit.analyses` and in its findings.
    name: str
    # The subject of the sentence "... could not be assessed", with a capital letter.
    title: str
    # Takes the results so far, and returns its own. It may raise UnavailableError.
    run: Callable[[AuditContext, AnalysisResults], AnalysisResults]
    # These read only the audit. They are also called before the analysis has run.
    findings: Callable[[Audit, Definition], Iterable[Finding]] = _nothing
    not_assessed: Callable[[Audit, Definition], Iterable[NotAssessed]] = _nothing
    # The first that is not met is reported, and the analysis does not run.
    needs: tuple[Need, ...] = ()
    # The analyses whose results it reads or amends, where they were asked for.
    after: tuple[str, ...] = ()
    pace: Pace = Pace.USUAL
    # A condition for it to take part at all, beside `sections`.
    applies: Callable[[AuditContext], bool] = lambda context: True
    # Whether it is listed as not assessed when `sections` leaves it out.
    is_missed: bool = True
    # Reads and checks its own inputs before any analysis runs, so that a mistake is found early.
    check: Callable[[AuditContext], object] = _nothing
    # Starts its long step in the side process, and says whether it did. If so, others go first.
    begin: Callable[[AuditContext], bool] = lambda context: False
