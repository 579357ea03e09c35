"""How the drivers are shown and exported."""

from evenhand.analyses.drivers.section import drivers_section
from evenhand.analyses.views import CsvTable, Rows, View, estimate_columns, has_model
from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Words


def attribution_method(words: Words) -> str:
    return (
        "Each input's contribution to a score is its interventional Shapley value in the model as "
        f"uploaded, against a balanced sample of {words.people(24)} from the data. Contributions "
        "describe how the model scores, not what causes what in the world."
    )


def _methods(audit: Audit) -> list[str]:
    if not audit.score_gaps:
        return ["No gap was split, so no contributions were compared."]
    return [
        f"{attribution_method(words_of(audit))} An input's part of a gap is its average "
        "contribution in the group less that in the reference, and its share is that part over "
        "the whole gap. Intervals come from resampling both groups. A sentence names an input only "
        "where the gap and its part are both significant after Holm's adjustment."
    ]


def _drivers(audit: Audit) -> Rows:
    for driver in audit.drivers:
        row = driver.model_dump(exclude={"part", "share", "adjusted_p_value"})
        row |= estimate_columns("part", driver.part)
        row |= estimate_columns("share", driver.share)
        yield row | {"adjusted_p_value": driver.adjusted_p_value}


DRIVERS_VIEW = View(
    name="drivers",
    page="drivers",
    title="Drivers",
    section=drivers_section,
    methods=_methods,
    tables=(CsvTable("drivers.csv", _drivers, has_model),),
    weighting="The gaps and their parts are weighted by {weight}. What each input reveals, and "
    "what it is worth to the model, are not.",
)
