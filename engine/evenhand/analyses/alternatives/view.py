"""How the alternatives are shown and exported."""

from itertools import zip_longest
from typing import Any

from evenhand.analyses.alternatives.findings import variant_as_in_format_1, variant_in_words
from evenhand.analyses.alternatives.results import Alternatives, Trial
from evenhand.analyses.alternatives.section import alternatives_section, original_title
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View
from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Terms

# By the field of a variant, what it means.
_MEANINGS = {
    "coarsened": "Coarsening holds a number to its middle half, or merges all but a category's two "
    "commonest values.",
    "capped": "Capping cuts off a number's highest and lowest twentieth.",
    "banded": "Banding replaces a number by the middle value of its quarter.",
    "reweighting": "Reweighting at strength 1 makes favourable outcomes equally common in the two "
    "groups during training.",
    "penalty": "A penalty makes the gap between the two groups' rates part of what training "
    "reduces.",
}


def _methods(audit: Audit) -> list[str]:
    found = audit.alternatives
    terms = words_of(audit).terms
    variants = [trial.variant for trial in found.trials] if found else []
    meanings = [
        meaning
        for name, meaning in _MEANINGS.items()
        if any(getattr(one, name) for one in variants)
    ]
    limits = (
        f"Models fitted on half the {terms.people} do worse than on all, and a search of this size "
        "can miss a better model."
    )
    is_earlier = found is not None and found.frontier is None
    search = _earlier_search(terms) if is_earlier else _search(found, terms)
    if found and found.is_original_refitted and found.refit_change is not None:
        search += " Its ratio must pass the same tests against the audited model as it stands."
    if found and found.chosen is not None:
        search += (
            " A gain for a group that was neither flagged nor named, and a fall for any other "
            "group, must also be significant after Holm's adjustment."
        )
    return [search, " ".join([*meanings, limits])]


def _search(found: Alternatives | None, terms: Terms) -> str:
    is_refitted = found is None or found.refit_problem is None
    fitted = "the original and every variant are" if is_refitted else "every challenger is"
    if found and found.is_refit_a_trial:
        fitted = "every variant is"
    return (
        f"The {terms.people} with a known outcome are split in two. On one half, {fitted} fitted "
        f"in three folds, and all are held to the same {terms.approval} rate. The groups guide "
        "which changes are tried, and later rounds tune and mix those on the frontier. Of the "
        "models within the allowed loss of AUROC, one is chosen for its gain and its chance of "
        "being confirmed. The frontier is then fitted on that half and measured "
        "once on the other. The chosen model is confirmed if the whole interval of its change in "
        "impact ratio lies towards 1, and one-sided tests at 5% show that it ends nearer to 1 and "
        "that its loss of AUROC is within the limit."
    )


def _earlier_search(terms: Terms) -> str:
    """The method behind an audit that was saved with no frontier."""
    return (
        f"The {terms.people} with a known outcome are split in two. On one half, the original and "
        f"every variant are refitted in four folds and held to the same {terms.approval} rate; the "
        "variant nearest to equal rates within the allowed loss of AUROC, if there is one, is "
        "chosen. Both are then fitted on that half and compared once on the other. The variant is "
        "confirmed if the whole interval of its gain in impact ratio is above 0 and its loss of "
        "AUROC is within the limit."
    )


def _trials(audit: Audit) -> Rows:
    found = audit.alternatives
    if found is None:
        return
    # A folder from before manifests is known as Evenhand's only if its tables come out the same.
    name_of = variant_as_in_format_1 if audit.format == 1 else variant_in_words
    yield _row(found, original_title(found).lower(), found.original, None)
    for position, trial in enumerate(found.trials):
        yield _row(found, name_of(trial.variant), trial, position)


def _row(found: Alternatives, name: str, trial: Trial, position: int | None) -> dict[str, Any]:
    """A trial's figures on the choosing rows and, if it is on the frontier, on the others."""
    row = {"model": name} | trial.model_dump(include={"auroc", "ratio", "problem"})
    if found.frontier is None:
        return row
    is_chosen = position is not None and position == found.chosen
    row |= {
        "trained_with_groups": trial.variant.trains_with_groups,
        "is_challenger": position is not None and found.refit_problem is not None,
        "is_chosen": is_chosen,
        "is_confirmed": is_chosen and found.is_confirmed,
    }
    changes = next((point.changes for point in found.frontier if point.trial == position), ())
    for measure, change in zip_longest(("auroc", "ratio"), changes[:2]):
        difference = change and change.difference
        row[f"confirming_{measure}"] = change and change.after
        row[f"confirming_{measure}_change"] = difference and difference.value
        row[f"confirming_{measure}_change_low"] = difference and difference.low
        row[f"confirming_{measure}_change_high"] = difference and difference.high
    return row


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
