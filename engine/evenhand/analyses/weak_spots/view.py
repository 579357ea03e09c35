"""How the weak spots are shown and exported."""

from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.analyses.weak_spots.results import GAP_MARGIN, SMALLEST_SHARE
from evenhand.analyses.weak_spots.section import weak_spots_section
from evenhand.definition import Definition
from evenhand.result import Audit, words_of

_SIDES = ("grouping", "group", "compared_with", "group_rate", "compared_rate")


def _methods(audit: Audit) -> list[str]:
    search = audit.weak_spot_search
    if search is None:
        return []
    terms = words_of(audit).terms
    paragraphs = [
        f"The {terms.people} are split in two at random. One part is searched for segments of up "
        f"to three conditions that hold at least {SMALLEST_SHARE:.0%} of those compared. The "
        "other part tests them, with Holm's adjustment for their number, and gives every figure. "
        "Where two overlap, the stronger stands for both. No protected column is a condition."
    ]
    if not search.why_no_errors:
        paragraphs.append(
            f"A segment's outcomes are set against those of all {terms.people} with such scores, "
            "and not against the scores' face value. So scores that are too high or too low for "
            "everyone make no weak spot: that is a matter of the model's own performance."
        )
    if search.misranking:
        paragraphs.append(
            "The range of scores that most clearly does worse than the next worse scores is "
            "chosen on one part, and tested once on the other, one-sided at 0.5%."
        )
    if not search.why_no_gaps:
        paragraphs.append(
            f"A gap in {terms.approval} rates is much wider if it is at least twice the overall "
            f"gap and {100 * GAP_MARGIN:.0f} points more, and the ratio of the rates is lower "
            "too. The test shows only that it is wider. It is not adjusted for legitimate factors."
        )
    return paragraphs


def _spots(audit: Audit) -> Rows:
    for spot in audit.weak_spots:
        yield {
            "kind": spot.kind,
            "description": spot.description,
            "features": "; ".join(spot.features),
            "n": spot.n,
            "confirming_rows": spot.confirming_rows,
            **estimate_columns("observed", spot.observed),
            "expected": spot.expected,
            **estimate_columns("excess", spot.excess),
            "p_value": spot.p_value,
            "adjusted_p_value": spot.adjusted_p_value,
            **{name: getattr(spot, name) for name in _SIDES},
        }


def _searches(audit: Audit) -> Rows:
    for searched in audit.weak_spot_search.searches if audit.weak_spot_search else ():
        yield {"question": "gap" if searched.grouping else "errors", **searched.model_dump()}


def _can_search(definition: Definition) -> bool:
    return bool(definition.label)


WEAK_SPOTS_VIEW = View(
    name="weak_spots",
    page="weak_spots",
    title="Weak spots",
    section=weak_spots_section,
    methods=_methods,
    tables=(
        CsvTable("weak_spots.csv", _spots, _can_search),
        CsvTable("weak_spot_searches.csv", _searches, _can_search),
    ),
    weighting=WEIGHTED,
)
