"""What a search for alternatives tried, what it left out, and whom its models harm."""

from collections.abc import Sequence

from evenhand.analyses.alternatives.results import Alternatives, Variant, parity
from evenhand.analyses.comparison.results import Change
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import decimal, series

# By the field of a variant, what a search tried if any variant has it.
_KINDS = {
    "coarsened": "coarser inputs",
    "banded": "coarser inputs",
    "capped": "capped inputs",
    "settings": "other settings",
    "reweighting": "reweighting by group",
    "penalty": "a penalty on the gap",
}


def kinds_tried(search: Alternatives) -> str:
    """List the kinds of change among the models that could be fitted."""
    variants = [trial.variant for trial in search.trials if trial.problem is None]
    kinds = ["fewer inputs"] if any(variant.dropped for variant in variants) else []
    for name, kind in _KINDS.items():
        if any(getattr(variant, name) for variant in variants):
            kinds.append(kind)
    if any(variant.family != "same" for variant in variants):
        kinds.append("other kinds of model")
    distinct = list(dict.fromkeys(kinds))
    return series(distinct, limit=len(distinct))


def use_of_groups(search: Alternatives) -> str:
    """A sentence on whether the groups were used in training, and what was left untried."""
    variants = [trial.variant for trial in search.trials if trial.problem is None]
    if not search.train_with_groups:
        return (
            "Training with the groups was not chosen, so the search tried neither reweighting nor "
            "a penalty on the gap, which often narrow it most."
        )
    allowed = "Training with the groups was chosen, though no model reads them to decide."
    if not any(variant.trains_with_groups for variant in variants):
        return f"{allowed} None that was trained with them could be fitted."
    if not any(variant.penalty for variant in variants):
        return f"{allowed} A penalty on the gap was not tried, as this model does not allow one."
    return allowed


def challenger_caveat(search: Alternatives, words: Words) -> list[str]:
    """Sentences on a model that could not be refitted. Empty for any other."""
    if search.refit_problem is None:
        return []
    return [
        f"The model cannot be refitted ({retold(search.refit_problem, words)}), so the others are "
        "challengers fitted to its inputs, and are set against it as it stands.",
        f"That favours the model if it learnt from more {words.terms.people} than they did, or "
        "from these.",
    ]


def refit_in_words(search: Alternatives) -> list[str]:
    """A sentence on a plain refit whose ratio is clearly not the audited model's, if it is not."""
    change = search.refit_change
    if change is None or change.before is None or change.after is None or not change.is_shown:
        return []
    how = "fairer" if _is_fairer(change) else "less fair"
    return [
        f"A plain refit on this data is {how} than the audited model, with a ratio of "
        f"{decimal(change.after)} against {decimal(change.before)}."
    ]


def harm_in_words(changes: Sequence[Change], words: Words) -> list[str]:
    """A sentence on the other groups whose ratio is shown to fall and to end below 1, if any."""
    harmed = [
        words.group(str(change.grouping), str(change.group))
        for change in changes[2:]
        if change.is_shown and (change.after or 0) < min(change.before or 0, 1)
    ]
    return [f"It lowers the ratio for {series(harmed, limit=len(harmed))}."] if harmed else []


def is_promising(search: Alternatives) -> bool:
    """Whether nothing was confirmed, though some model was clearly fairer on new rows."""
    if search.is_confirmed:
        return False
    return is_refit_fairer(search) or _is_chosen_promising(search) or bool(runners_up(search))


def is_refit_fairer(search: Alternatives) -> bool:
    """Whether a plain refit was clearly fairer than the audited model on new rows."""
    return search.refit_change is not None and _is_fairer(search.refit_change)


def beats_audited(over_audited: Change | None) -> bool:
    """Whether a gain over the refit is also a clear gain over the audited model."""
    return over_audited is None or _is_fairer(over_audited)


def runners_up(search: Alternatives) -> list[Variant]:
    """The models that were not chosen, yet were clearly fairer at a measured loss within limit."""
    return [
        search.trials[point.trial].variant
        for point in search.frontier or ()
        if point.trial != search.chosen
        and is_fairer_within(point.changes, search.max_loss)
        and beats_audited(point.over_audited)
    ]


def is_fairer_within(changes: Sequence[Change], max_loss: float) -> bool:
    """Whether the ratio clearly came nearer to 1, and the measured loss of AUROC is within this."""
    if not changes or changes[0].difference is None:
        return False
    return -changes[0].difference.value <= max_loss and _is_fairer(changes[1])


def _is_chosen_promising(search: Alternatives) -> bool:
    """Whether the chosen model was clearly fairer, and its loss may be within the limit."""
    change = search.changes[0].difference if search.changes else None
    if change is None or change.high is None or not beats_audited(search.over_audited):
        return False
    return -change.high <= search.max_loss and _is_fairer(search.changes[1])


def _is_fairer(ratio: Change) -> bool:
    return ratio.is_shown and parity(ratio.after) > parity(ratio.before)
