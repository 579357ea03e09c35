"""Findings about less discriminatory models."""

import re
from collections.abc import Callable, Iterator, Sequence

from evenhand.analyses.alternatives.results import Alternatives, Variant
from evenhand.analyses.alternatives.words import (
    beats_audited,
    challenger_caveat,
    harm_in_words,
    is_fairer_within,
    is_promising,
    is_refit_fairer,
    kinds_tried,
    refit_in_words,
    runners_up,
    use_of_groups,
)
from evenhand.analyses.reconciliation.findings import about_the_model
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit, words_of
from evenhand.stats.significance import is_shown
from evenhand.text import wording
from evenhand.text.repeated_rows import repeats_in_words
from evenhand.text.vocabulary import Words
from evenhand.text.wording import count, decimal, series, signed, spell, with_interval

_FAMILIES = {
    "same": "the same model",
    "logistic": "a linear model",
    "tree": "a small decision tree",
    "boosted": "shallow boosted trees",
    "challenger": "a challenger of boosted trees",
}
_PLAIN_REFIT = "the same model, refitted on this data"
_PLAIN_NAME = re.compile(r"[\w.-]+")


def variant_in_words(variant: Variant) -> str:
    """Name a variant in full, so that no two read alike."""
    if variant == Variant():
        return _PLAIN_REFIT
    changes = _changes_in_words(variant, _all_of)
    for key, value in variant.settings.items():
        # Two parts of one model may each have a parameter of this name.
        part, _, parameter = key.rpartition("__")
        where = f" in {part}" if part else ""
        changes.append(f"with {parameter} = {spell(value)}{where}")
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def variant_for_a_reader(variant: Variant, words: Words) -> str:
    """Name a variant with its columns' printed names, and without the keys of its settings."""
    return _PLAIN_REFIT if variant == Variant() else family_and_changes(variant, words)


def family_and_changes(variant: Variant, words: Words) -> str:
    """A variant's kind of model, followed by whatever it changes."""
    changes = _changes_in_words(variant, lambda names: words.columns(names, len(names)))
    if variant.settings:
        changes.append(f"with {count(len(variant.settings), 'setting')} changed")
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def _changes_in_words(variant: Variant, listed: Callable[[Sequence[str]], str]) -> list[str]:
    """A phrase for each change but those of settings. `listed` names some features."""
    changes = [f"without {listed(variant.dropped)}"] if variant.dropped else []
    for way in ("coarsened", "capped", "banded"):
        if features := getattr(variant, way):
            changes.append(f"with {listed(features)} {way}")
    if variant.reweighting:
        changes.append(f"reweighted by group at strength {spell(variant.reweighting)}")
    if variant.penalty:
        changes.append(f"with a penalty of {spell(variant.penalty)} on the gap")
    return changes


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
    kinds = kinds_tried(alternatives)
    sentences = [
        f"The search tried {count(fitted, 'model')} on {words.people(alternatives.choosing_rows)}, "
        f"all at the same overall {words.terms.approval} rate{f', with {kinds}' if kinds else ''}.",
        *challenger_caveat(alternatives, words),
        *_baseline_in_words(alternatives),
    ]
    if alternatives.chosen is None:
        sentences.append(
            f"None brought the ratio of {words.terms.approval} rates nearer to 1 while losing at "
            f"most {spell(alternatives.max_loss)} of accuracy (AUROC)."
        )
    else:
        best = alternatives.trials[alternatives.chosen]
        sentences.append(f"The one chosen was {variant_for_a_reader(best.variant, words)}.")
        sentences += _confirmation_in_words(alternatives, words)
    if not alternatives.is_confirmed and (others := runners_up(alternatives)):
        sentences.append(
            f"On the other {words.terms.people}, {variant_for_a_reader(others[-1], words)} "
            "narrowed the gap within the limit, but it was not the model chosen for the test."
        )
    sentences += repeats_in_words(alternatives.copies, alternatives.repeats_in_doubt)
    sentences.append(use_of_groups(alternatives))
    if alternatives.is_confirmed:
        sentences.append("The next step is to consider that model, or justify this one.")
    elif is_promising(alternatives):
        sentences.append(f"The next step is to test that model on more {words.terms.people}.")
    else:
        sentences.append("A less discriminatory model may still exist.")
    # A model that narrowly missed being confirmed needs an answer too.
    is_fairer = is_fairer_within(alternatives.changes, alternatives.max_loss)
    is_gain = is_fairer and beats_audited(alternatives.over_audited)
    needs_answer = is_gain or is_refit_fairer(alternatives)
    return Finding(
        id="alternatives",
        level="caution" if needs_answer else "note",
        section="alternatives",
        headline=_headline(alternatives, words),
        detail=" ".join(sentences),
    )


def _baseline_in_words(alternatives: Alternatives) -> list[str]:
    """Sentences on what the models are set against, where a refit is not the audited model."""
    sentences = refit_in_words(alternatives)
    if alternatives.is_refit_a_trial:
        sentences.append("The models are set against the audited model as it stands.")
    elif sentences:
        sentences.append("Changes are measured from the refit, but a model must beat both ratios.")
    return sentences


def _headline(alternatives: Alternatives, words: Words) -> str:
    who = words.group(alternatives.grouping, alternatives.group)
    if alternatives.is_confirmed:
        return f"A less discriminatory model was found for {who}."
    if is_promising(alternatives):
        return f"Another model narrowed the gap for {who}, but could not be confirmed."
    limit = "" if alternatives.train_with_groups else ", without training with the groups"
    return f"No less discriminatory model was found for {who}{limit}."


def _confirmation_in_words(alternatives: Alternatives, words: Words) -> list[str]:
    """Sentences on how the chosen variant did on the rows that played no part in its choice."""
    auroc, ratio, *_ = alternatives.changes
    sentences = []
    if auroc.difference and ratio.difference:
        sentences.append(
            f"On the other {words.people(alternatives.confirming_rows)} it changed the ratio of "
            f"{words.terms.approval} rates from {ratio.before:.2f} to {ratio.after:.2f}, by "
            f"{with_interval(ratio.difference, signed(decimal))}, and accuracy (AUROC) by "
            f"{with_interval(auroc.difference, signed(wording.fine))}."
        )
    audited = alternatives.over_audited
    if audited and audited.before is not None and not beats_audited(audited):
        sentences.append(
            "It was not clearly fairer than the audited model as it stands, whose ratio there is "
            f"{decimal(audited.before)}."
        )
    sentences += harm_in_words(alternatives.changes, words)
    if not alternatives.is_confirmed:
        sentences.append(
            "That does not confirm a ratio nearer to 1 within a loss of "
            f"{spell(alternatives.max_loss)}."
        )
        if is_shown(ratio.difference, None) and not ratio.is_shown:
            sentences.append("Given how many groups there were to choose from, it could be chance.")
    return sentences


def alternative_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    if audit.alternatives is not None:
        yield about_the_model(alternative_finding(audit.alternatives, words_of(audit)), audit)
