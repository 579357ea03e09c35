"""How the alternatives are shown and exported."""

from evenhand.analyses.alternatives.findings import variant_as_in_format_1, variant_in_words
from evenhand.analyses.alternatives.section import alternatives_section
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View
from evenhand.result import Audit, words_of


def _methods(audit: Audit) -> list[str]:
    found = audit.alternatives
    terms = words_of(audit).terms
    search = (
        f"The {terms.people} with a known outcome are split in two. On one half, the original and "
        f"every variant are refitted in four folds and held to the same {terms.approval} rate; the "
        "variant nearest to equal rates within the allowed loss of AUROC, if there is one, is "
        "chosen."
    )
    if found and found.chosen is not None:
        search += (
            " Both are then fitted on that half and compared once on the other. The variant is "
            "confirmed if the whole interval of its gain in impact ratio is above 0 and its loss "
            "of AUROC is within the limit. A gain for a group that was neither flagged nor named, "
            "and a fall for any other group, must also be significant after Holm's adjustment."
        )
    limits = (
        f"Models fitted on half the {terms.people} do worse than on all, and a search of this size "
        "can miss a better model."
    )
    if found and any(trial.variant.coarsened for trial in found.trials):
        limits = (
            "Coarsening holds a number to its middle half, or merges all but a category's two "
            f"commonest values. {limits}"
        )
    return [search, limits]


def _trials(audit: Audit) -> Rows:
    found = audit.alternatives
    if found is None:
        return
    # A folder from before manifests is known as Evenhand's only if its tables come out the same.
    name_of = variant_as_in_format_1 if audit.format == 1 else variant_in_words
    yield {"model": "the original, refitted"} | found.original.model_dump(exclude={"variant"})
    for trial in found.trials:
        yield {"model": name_of(trial.variant)} | trial.model_dump(exclude={"variant"})


ALTERNATIVES_VIEW = View(
    name="alternatives",
    page="alternatives",
    title="Alternatives",
    section=alternatives_section,
    methods=_methods,
    tables=(
        CsvTable(
            "alternatives.csv", _trials, lambda definition: definition.alternatives is not None
        ),
    ),
    weighting=f"{WEIGHTED} The other models are fitted without the weights.",
)
