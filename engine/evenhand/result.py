"""The finished audit: all that the pages, the PDF and the exports know."""

from typing import Any, Self

from pydantic import Field

from evenhand.analyses.alternatives.results import Alternatives
from evenhand.analyses.comparison.results import Comparison
from evenhand.analyses.consistency import impossible_groups, impossible_values
from evenhand.analyses.counterfactuals.results import Counterfactual, Scores, SearchSummary
from evenhand.analyses.cut_offs.results import CutOffCurves
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.groups.results import Contrast, Group, GroupingSummary
from evenhand.analyses.policy.results import SuiteResult
from evenhand.analyses.proxies.results import Invariance, Proxy
from evenhand.analyses.reasons.results import ReasonSummary, RowReasons
from evenhand.analyses.reconciliation.results import Reconciliation
from evenhand.analyses.rules.results import Verification
from evenhand.definition import definition_from
from evenhand.errors import InputError
from evenhand.records import Finding, NotAssessed, Record
from evenhand.storage.files import parse_json
from evenhand.storage.yaml_files import validated
from evenhand.subject.results import Scope

FORMAT = 2


class Audit(Record):
    format: int = FORMAT
    title: str
    definition: dict[str, Any]
    scope: Scope
    findings: tuple[Finding, ...] = ()
    not_assessed: tuple[NotAssessed, ...] = ()
    groupings: tuple[GroupingSummary, ...] = ()
    groups: tuple[Group, ...] = ()
    proxy: tuple[Proxy, ...] = ()
    invariance: tuple[Invariance, ...] = ()
    scores: Scores = Scores()
    search: SearchSummary | None = None
    counterfactuals: tuple[Counterfactual, ...] = ()
    # For the rows of `explain`, whose `row` is a position in that file.
    explained: tuple[Counterfactual, ...] = ()
    score_gaps: tuple[ScoreGap, ...] = ()
    drivers: tuple[Driver, ...] = ()
    reason_summary: ReasonSummary | None = None
    reasons: tuple[RowReasons, ...] = ()
    cut_offs: CutOffCurves | None = None
    alternatives: Alternatives | None = None
    comparisons: tuple[Comparison, ...] = ()
    # By section, what the inputs lack for it.
    unavailable: dict[str, str] = Field(default_factory=dict)
    # The analyses that have run, in order.
    analyses: tuple[str, ...] = ()
    verification: Verification | None = None
    suite: SuiteResult | None = None
    seconds: dict[str, float] = Field(default_factory=dict)
    contrasts: tuple[Contrast, ...] = ()
    reconciliation: Reconciliation | None = None

    def __repr__(self) -> str:
        return f"<Audit {self.title!r}: {self.scope.rows:,} rows, {len(self.findings)} findings>"

    def without_rows(self) -> Self:
        """A copy that holds no value of any single row."""
        rules = self.verification and self.verification.without_rows()
        return self.model_copy(
            update={"counterfactuals": (), "explained": (), "reasons": (), "verification": rules}
        )

    @property
    def passes_checks(self) -> bool:
        """Whether every rule was proved and every policy test passed. Findings do not count."""
        is_proved = self.verification is None or self.verification.is_proved
        if self.verification and self.reconciliation and self.reconciliation.is_refuted:
            # What is proved of this model says nothing of the one that made the decisions.
            is_proved = False
        return is_proved and (self.suite is None or self.suite.passed)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Raises InputError for a damaged audit, or one from a newer format."""
        content = parse_json(
            text.encode() if isinstance(text, str) else text, "The saved audit is damaged: it"
        )
        number = content.get("format") if isinstance(content, dict) else None
        if type(number) is not int or number < 1:
            raise InputError("This is not a saved audit: it has no format number.")
        if number > FORMAT:
            raise InputError(
                f"The saved audit has format {number}, from a newer Evenhand than this one, which "
                f"reads format {FORMAT}. Upgrade Evenhand to open it."
            )
        audit = validated(cls, content, "The saved audit is damaged")
        definition_from(audit.definition, "The saved audit is damaged")
        problems = [*impossible_values(audit), *impossible_groups(audit.groups, audit.scope.rows)]
        if problems:
            raise InputError(f"The saved audit is damaged: {problems[0]}.")
        return audit
