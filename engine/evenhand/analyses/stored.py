"""What the analyses add to a definition, and to a saved audit.

Users keep both, so a field here is never renamed or removed, and a new one has a default.
"""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from evenhand.analyses.alternatives.results import Alternatives
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.amounts.settings import Amounts
from evenhand.analyses.comparison.results import Comparison
from evenhand.analyses.controls.results import Adjustment, Amount, Disparity, MatchedPair, PairCount
from evenhand.analyses.counterfactuals.results import Counterfactual, Scores, SearchSummary
from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.analyses.cut_offs.results import CutOffCurves
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.drivers.settings import DriverSettings
from evenhand.analyses.groups.results import Contrast, Group, GroupingSummary
from evenhand.analyses.history.results import History
from evenhand.analyses.local_law_144.results import LocalLawTable
from evenhand.analyses.local_law_144.settings import LocalLawSettings
from evenhand.analyses.performance.results import Performance
from evenhand.analyses.policy.results import SuiteResult
from evenhand.analyses.population.results import PopulationSummary
from evenhand.analyses.proxies.results import Invariance, Proxy
from evenhand.analyses.reasons.results import ReasonSummary, RowReasons
from evenhand.analyses.reasons.settings import ReasonTexts
from evenhand.analyses.reconciliation.results import Reconciliation
from evenhand.analyses.rules.results import Verification
from evenhand.analyses.since.results import Since, Snapshot
from evenhand.analyses.weak_spots.results import WeakSpot, WeakSpotSearch
from evenhand.records import Record
from evenhand.settings.field_types import Name, Names, Settings, Values, as_list, as_request
from evenhand.settings.model_options import without_secrets

# The analyses that `sections` turns on and off. Every other has a key of its own to ask for it.
SectionName = Literal[
    "groups",
    "proxy",
    "counterfactuals",
    "drivers",
    "reasons",
    "cut_offs",
    "population",
    "performance",
    "weak_spots",
]
SECTIONS: tuple[SectionName, ...] = get_args(SectionName)


class AnalysisSettings(Settings):
    """The keys that choose the analyses and tune them."""

    sections: Annotated[tuple[SectionName, ...], BeforeValidator(as_list)] = Field(
        SECTIONS, description="The analyses to run."
    )
    controls: Names = Field(
        (), description="Columns of legitimate factors, for which gaps are also adjusted."
    )
    within: Name | None = Field(
        None, description="A column of products or jobs, within which groups are also compared."
    )
    amounts: Amounts = Field((), description="Rates, premiums, limits or salaries to compare.")
    counterfactuals: CounterfactualSettings = CounterfactualSettings()
    drivers: DriverSettings = DriverSettings()
    reason_texts: ReasonTexts = Field(
        default_factory=dict,
        description="The text of each reason for a decline, and the columns that count as it.",
    )
    alternatives: Annotated[AlternativeSettings | None, BeforeValidator(as_request)] = Field(
        None, description="Search for a less discriminatory model: true, or its settings."
    )
    compare: Names = Field((), max_length=10, description="Other models' files or addresses.")
    compare_classes: dict[Annotated[Name, AfterValidator(without_secrets)], Values] = Field(
        default_factory=dict,
        description="By compared model, the audited model's name for each of its classes.",
    )
    local_law_144: LocalLawSettings | None = Field(
        None, description="Make the tables of New York City's Local Law 144."
    )
    suite: Name | None = Field(None, description="A file of policy tests.")
    train_data: Name | None = Field(None, description="The training data, for drift tests.")
    specs: Name | None = Field(None, description="A file of rules to prove.")
    previous: Name | None = Field(None, description="The last audit's audit.json, to compare with.")
    previous_model: Name | None = Field(
        None, description="The last audit's model, to tell its part in a change."
    )
    earlier_audits: Names = Field(
        (), max_length=36, description="Further saved audits, for the history of the ratios."
    )
    date_column: Name | None = Field(
        None, description="A column of dates, for a history within the data."
    )
    period: Literal["quarter", "month"] = Field(
        "quarter", description="What the column of dates is cut into."
    )

    def turns_off(self, analysis: str) -> bool:
        """Whether `sections` leaves out an analysis that it could list."""
        return analysis in SECTIONS and analysis not in self.sections


class AnalysisResults(Record):
    """The results of every analysis. One analysis returns this with only its own fields set."""

    groupings: tuple[GroupingSummary, ...] = ()
    groups: tuple[Group, ...] = ()
    # The tests of every analysis against the references, adjusted as one family.
    contrasts: tuple[Contrast, ...] = ()
    # Raw and adjusted gaps, in approvals and in amounts, and the fits behind the adjusted ones.
    disparities: tuple[Disparity, ...] = ()
    adjustments: tuple[Adjustment, ...] = ()
    pair_counts: tuple[PairCount, ...] = ()
    matched_pairs: tuple[MatchedPair, ...] = ()
    amounts: tuple[Amount, ...] = ()
    reconciliation: Reconciliation | None = None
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
    verification: Verification | None = None
    suite: SuiteResult | None = None
    population: PopulationSummary | None = None
    performance: Performance | None = None
    local_law_144: tuple[LocalLawTable, ...] = ()
    weak_spots: tuple[WeakSpot, ...] = ()
    weak_spot_search: WeakSpotSearch | None = None
    since: Since | None = None
    history: tuple[History, ...] = ()
    # Kept by every finished audit, for the next one.
    snapshot: Snapshot | None = None
    # How long each analysis took, and any step that is timed apart.
    seconds: dict[str, float] = Field(default_factory=dict)
    # Whether `without_rows` has removed anything.
    rows_left_out: bool = False

    def without_rows(self) -> Self:
        """Return a copy that holds no value of any single row."""
        rules = self.verification and self.verification.without_rows()
        bare = {"counterfactuals": (), "explained": (), "reasons": (), "verification": rules}
        bare["matched_pairs"] = ()
        removes_some = any(getattr(self, name) != value for name, value in bare.items())
        return self.model_copy(update=bare | {"rows_left_out": self.rows_left_out or removes_some})


def lacks_rows(results: AnalysisResults) -> bool:
    """Whether the values of single rows were left out."""
    if results.rows_left_out:
        return True
    # An audit from before that field shows it only by summaries with nothing behind them.
    if results.search and results.search.statuses and not results.counterfactuals:
        return True
    if results.reason_summary and results.reason_summary.explained and not results.reasons:
        return True
    rules = results.verification.results if results.verification else ()
    return any(rule.lacks_counterexample for rule in rules)


def rows_left_out_in_words(
    results: AnalysisResults, shown: str = "each person's counterfactuals and reasons"
) -> str:
    """Say that single rows were left out, and with them what would be `shown`. Else empty."""
    if not lacks_rows(results):
        return ""
    return f"Details of single people were left out of this copy, and with them {shown}."
