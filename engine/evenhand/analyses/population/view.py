"""How the population and the data's quality are shown and exported."""

from evenhand.analyses.population.section import population_section
from evenhand.analyses.views import UNWEIGHTED, CsvTable, Rows, View
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    return [
        "Every row is counted. A value is missing where its cell is empty, holds a mark that "
        "was read as missing, or is a category such as Unknown. A number that stands for a missing "
        "value may go unnoticed. Each group's share of missing values is compared with "
        "everyone else's by Fisher's exact test, adjusted for the number of comparisons."
    ]


def _group_sizes(audit: Audit) -> Rows:
    for group in audit.population.groups if audit.population else ():
        yield group.model_dump()


def _rows_left_out(audit: Audit) -> Rows:
    remaining = audit.scope.rows_in_file
    for loss in audit.scope.left_out:
        remaining -= loss.rows
        yield loss.model_dump(exclude={"words"}) | {"remaining": remaining}


def _missing_values(audit: Audit) -> Rows:
    for feature in audit.population.features if audit.population else ():
        share = feature.missing / audit.scope.rows
        yield {"feature": feature.feature, "missing": feature.missing, "share": share}


POPULATION_VIEW = View(
    name="population",
    page="population",
    title="Data",
    section=population_section,
    methods=_methods,
    tables=(
        CsvTable("group_sizes.csv", _group_sizes),
        CsvTable("missing_values.csv", _missing_values),
        CsvTable("rows_left_out.csv", _rows_left_out, lambda definition: bool(definition.where)),
    ),
    weighting=UNWEIGHTED,
)
