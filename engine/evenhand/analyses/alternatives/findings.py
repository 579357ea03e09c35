"""Findings about less discriminatory models."""

import re
from collections.abc import Iterator, Sequence

from evenhand.analyses.alternatives.results import Alternatives, Variant
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit, words_of
from evenhand.stats.significance import is_shown
from evenhand.text import wording
from evenhand.text.vocabulary import Words
from evenhand.text.wording import count, decimal, series, signed, spell, with_interval

_FAMILIES = {
    "same": "the same model",
    "logistic": "a linear model",
    "tree": "a small decision tree",
    "boosted": "shallow boosted trees",
}
_PLAIN_NAME = re.compile(r"[\w.-]+")


def variant_in_words(variant: Variant) -> str:
    """Name a variant in full, so that no two read alike."""
    changes = []
    if variant.dropped:
        changes.append(f"without {_all_of(variant.dropped)}")
    if variant.coarsened:
        changes.append(f"with {_all_of(variant.coarsened)} coarsened")
    for key, value in variant.settings.items():
        # Two parts of one model may each have a parameter of this name.
        part, _, parameter = key.rpartition("__")
        where = f" in {part}" if part else ""
        changes.append(f"with {parameter} = {spell(value)}{where}")
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def variant_for_a_reader(variant: Variant, words: Words) -> str:
    """Name a variant with its columns' printed names, and without the keys of its settings."""
    changes = []
    if variant.dropped:
        changes.append(f"without {words.columns(variant.dropped, len(variant.dropped))}")
    if variant.coarsened:
        coarsened = words.columns(variant.coarsened, len(variant.coarsened))
        changes.append(f"with {coarsened} coarsened")
    if variant.settings:
        changes.append(f"with {count(len(variant.settings), 'setting')} changed")
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def variant_as_in_format_1(variant: Variant) -> str:
    """The shorter name that a variant has in the table written beside an audit of format 1."""
    changes = []
    if variant.dropped:
        changes.append(f"without {series(variant.dropped)}")
    if variant.coarsened:
        changes.append(f"with {series(variant.coarsened)} coarsened")
    for key, value in variant.settings.items():
        changes.append(f"with {key.split('__')[-1]} = {spell(value)}")
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def _all_of(features: Sequence[str]) -> str:
    """List every feature, and quote any that could be read as more than one."""
    names = [name if _PLAIN_NAME.fullmatch(name) else repr(name) for name in features]
    return series(names, limit=len(names))


def alternative_finding(alternatives: Alternatives, words: Words) -> Finding:
    fitted = sum(trial.problem is None for trial in alternatives.trials)
    who = words.group(alternatives.grouping, alternatives.group)
    sentences = [
        f"The search tried {count(fitted, 'model')} on {words.people(alternatives.choosing_rows)}, "
        f"all at the same overall {words.terms.approval} rate."
    ]
    if alternatives.chosen is None:
        sentences.append(
            f"None brought the ratio of {words.terms.approval} rates nearer to 1 while losing at "
            f"most {spell(alternatives.max_loss)} of accuracy (AUROC)."
        )
    else:
        best = alternatives.trials[alternatives.chosen]
        sentences.append(f"The best was {variant_for_a_reader(best.variant, words)}.")
        sentences += _confirmation_in_words(alternatives, words)
    if alternatives.is_confirmed:
        headline = f"A less discriminatory model was found for {who}."
        sentences.append("The next step is to consider that model, or justify this one.")
    else:
        headline = f"No less discriminatory model was found for {who}."
        sentences.append("One may still exist.")
    return Finding(
        id="alternatives",
        level="caution" if alternatives.is_confirmed else "note",
        section="alternatives",
        headline=headline,
        detail=" ".join(sentences),
    )


def _confirmation_in_words(alternatives: Alternatives, words: Words) -> list[str]:
    """Sentences on how the chosen variant did on the rows that played no part in its choice."""
    auroc, ratio, *other_ratios = alternatives.changes
    sentences = []
    if auroc.difference and ratio.difference:
        sentences.append(
            f"On the other {words.people(alternatives.confirming_rows)} it changed the ratio of "
            f"{words.terms.approval} rates from {ratio.before:.2f} to {ratio.after:.2f}, by "
            f"{with_interval(ratio.difference, signed(decimal))}, and accuracy (AUROC) by "
            f"{with_interval(auroc.difference, signed(wording.fine))}."
        )
    if not alternatives.is_confirmed:
        sentences.append(
            "That does not confirm a ratio nearer to 1 within a loss of "
            f"{spell(alternatives.max_loss)}."
        )
        if is_shown(ratio.difference, None) and not ratio.is_shown:
            sentences.append("Given how many groups there were to choose from, it could be chance.")
    harmed = [
        words.group(str(change.grouping), str(change.group))
        for change in other_ratios
        if _is_harm(change)
    ]
    if harmed:
        sentences.append(f"It lowers the ratio for {series(harmed)}.")
    return sentences


def _is_harm(change: Change) -> bool:
    """Whether an impact ratio is shown to fall, and ends below 1."""
    return change.is_shown and (change.after or 0) < min(change.before or 0, 1)


def alternative_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    if audit.alternatives is not None:
        yield about_the_model(alternative_finding(audit.alternatives, words_of(audit)), audit)
