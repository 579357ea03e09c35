"""How the alternatives are shown and exported."""

from evenhand.analyses.alternatives.findings import variant_as_in_format_1, variant_in_words
from evenhand.analyses.alternatives.section import alternatives_section
from evenhand.analyses.views import CsvTable, Rows, View
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    return [
        "The labelled rows are split in two. On one half, the original and every variant are "
        "refitted in four folds and made to approve the same share of rows; the variant nearest to "
        "equal rates within the allowed loss of AUROC is chosen. Both are then fitted on that half "
        "and compared once on the other. The variant is confirmed if the whole interval of its "
        "gain in impact ratio is above 0 and its loss of AUROC is within the limit. A gain for "
        "a group that was neither flagged nor named, and a fall for any other group, must also be "
        "significant after Holm's adjustment.",
        "Coarsening holds a number to its middle half, or merges all but a category's two "
        "commonest values. Models fitted on half the rows do worse than on all, and a search of "
        "this size can miss a better model.",
    ]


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
)
