"""How the drivers are shown and exported."""

from evenhand.analyses.drivers.results import AttributionMethod
from evenhand.analyses.drivers.section import drivers_section, unit_in_words
from evenhand.analyses.views import CsvTable, Rows, View, estimate_columns, has_model
from evenhand.result import Audit, words_of
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words


def attribution_method(method: AttributionMethod | None, words: Words) -> str:
    """Say how contributions were worked out. An older audit has no record of its `method`."""
    meaning = (
        "Each input's contribution to a score is its interventional Shapley value in the model as "
        "uploaded"
    )
    caveat = "Contributions describe how the model scores, not what causes what in the world."
    if method is None:
        return f"{meaning}, against a balanced sample of {words.people(24)} from the data. {caveat}"
    unit = unit_in_words(method.unit, words)
    background = words.people(method.background_rows)
    if method.why_sampled is None:
        return (
            f"{meaning}, in {unit}. The values are exact: they come from the model's own "
            f"structure, against {background} who are the whole data or evenly spaced through it, "
            f"and chance plays no part. {caveat}"
        )
    return (
        f"{meaning}, in {unit}. The values are estimated against a balanced sample of "
        f"{background} from the data. They could not be worked out exactly from the model, because "
        f"{retold(method.why_sampled, words)}. {caveat}"
    )


def _methods(audit: Audit) -> list[str]:
    if not audit.score_gaps:
        return ["No gap was split, so no contributions were compared."]
    method = attribution_method(audit.score_gaps[0].method, words_of(audit))
    return [
        f"{method} An input's part of a gap is its average "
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
