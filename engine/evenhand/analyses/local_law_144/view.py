"""How the tables of Local Law 144 are shown and exported."""

from evenhand.analyses.local_law_144.section import TITLE, local_law_section
from evenhand.analyses.views import UNWEIGHTED, CsvTable, Rows, View
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    return [
        "These are the tables that New York City's rules ask of a bias audit. Every category has "
        "its count and rate, however small it is, with no interval, test or weight. So they can "
        "differ from the section on groups, which gives no estimate for a small group."
    ]


def _categories(audit: Audit) -> Rows:
    for table in audit.local_law_144:
        for row in table.rows:
            yield {"table": table.table, **row.model_dump(), "unknown": table.unknown}


LOCAL_LAW_VIEW = View(
    name="local_law_144",
    page="local_law_144",
    title=TITLE,
    section=local_law_section,
    methods=_methods,
    tables=(
        CsvTable(
            "local_law_144.csv",
            _categories,
            is_expected=lambda definition: definition.local_law_144 is not None,
        ),
    ),
    weighting=UNWEIGHTED,
)
