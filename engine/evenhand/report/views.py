"""The views of all the analyses."""

from evenhand.analyses.alternatives.view import ALTERNATIVES_VIEW
from evenhand.analyses.amounts.view import AMOUNTS_VIEW
from evenhand.analyses.comparison.view import COMPARISON_VIEW
from evenhand.analyses.controls.view import CONTROLS_VIEW
from evenhand.analyses.counterfactuals.view import COUNTERFACTUALS_VIEW
from evenhand.analyses.cut_offs.view import CUT_OFFS_VIEW
from evenhand.analyses.drivers.view import DRIVERS_VIEW
from evenhand.analyses.groups.view import GROUPS_VIEW
from evenhand.analyses.history.view import HISTORY_VIEW
from evenhand.analyses.local_law_144.view import LOCAL_LAW_VIEW
from evenhand.analyses.performance.view import PERFORMANCE_VIEW
from evenhand.analyses.policy.view import POLICY_VIEW
from evenhand.analyses.population.view import POPULATION_VIEW
from evenhand.analyses.proxies.view import PROXIES_VIEW
from evenhand.analyses.reasons.view import REASONS_VIEW
from evenhand.analyses.reconciliation.view import RECONCILIATION_VIEW
from evenhand.analyses.rules.view import RULES_VIEW
from evenhand.analyses.since.view import SINCE_VIEW
from evenhand.analyses.weak_spots.view import WEAK_SPOTS_VIEW

# In the order of the PDF's sections, and of the dashboard's menu.
VIEWS = (
    POPULATION_VIEW,
    GROUPS_VIEW,
    CONTROLS_VIEW,
    AMOUNTS_VIEW,
    LOCAL_LAW_VIEW,
    SINCE_VIEW,
    HISTORY_VIEW,
    RECONCILIATION_VIEW,
    PERFORMANCE_VIEW,
    WEAK_SPOTS_VIEW,
    PROXIES_VIEW,
    COUNTERFACTUALS_VIEW,
    DRIVERS_VIEW,
    CUT_OFFS_VIEW,
    REASONS_VIEW,
    POLICY_VIEW,
    RULES_VIEW,
    ALTERNATIVES_VIEW,
    COMPARISON_VIEW,
)
