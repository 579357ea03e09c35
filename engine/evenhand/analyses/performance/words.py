"""The figures of performance in a reviewer's words, and how far they can be trusted."""

from typing import NamedTuple

from evenhand.analyses.performance.results import Figures, Performance
from evenhand.records import Estimate
from evenhand.result import Audit, words_of
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, amount, capital, decimal, percent, signed


class FigureRow(NamedTuple):
    name: str
    estimate: Estimate | None
    show: Format
    meaning: str


def predictor(audit: Audit) -> str:
    """What is being judged, as the subject of a sentence."""
    return "the model" if audit.scope.model else "the recorded score"


def figure_rows(words: Words, performance: Performance) -> list[FigureRow]:
    """Each figure that suits this kind of outcome, also where it is unknown."""
    figures = performance.figures
    if performance.outcome == "classes":
        return _class_rows(words, figures)
    rows = _error_rows(figures) if performance.outcome == "amount" else []
    if performance.has_approval:
        rows += [*_ranking_rows(words, figures), *_decision_rows(words, figures)]
    return rows


def _ranking_rows(words: Words, figures: Figures) -> list[FigureRow]:
    auroc = (
        f"Take two {words.terms.people}, of whom only one had a favourable outcome. This is the "
        "chance that the scores put them in the right order: 0.5 is guessing, and 1 is perfect."
    )
    ks = (
        "How far the best possible cut-off separates favourable outcomes from unfavourable ones: "
        "0 is not at all, and 1 is completely."
    )
    return [
        FigureRow("Ranking (AUROC)", figures.auroc, decimal, auroc),
        FigureRow("Separation (KS)", figures.ks, decimal, ks),
    ]


def _decision_rows(words: Words, figures: Figures) -> list[FigureRow]:
    terms = words.terms
    people = terms.people
    matching = "The share of decisions that matched the outcome."
    return [
        _accuracy_row(figures, matching),
        FigureRow(
            f"{capital(terms.approved)}, of favourable outcomes",
            figures.approved_among_good,
            percent,
            f"Of {people} {words.favourable}, the share who are {terms.approved}.",
        ),
        FigureRow(
            f"{capital(terms.declined)}, of unfavourable outcomes",
            figures.declined_among_bad,
            percent,
            f"Of {people} {words.unfavourable}, the share who are {terms.declined}.",
        ),
        FigureRow(
            f"Unfavourable, of those {terms.approved}",
            figures.bad_among_approved,
            percent,
            f"Of {terms.approved} {people}, the share {words.unfavourable}.",
        ),
        FigureRow(
            f"Unfavourable, of those {terms.declined}",
            figures.bad_among_declined,
            percent,
            f"Of {terms.declined} {people}, the share {words.unfavourable}.",
        ),
    ]


def _accuracy_row(figures: Figures, meaning: str) -> FigureRow:
    if baseline := figures.baseline_accuracy:
        meaning += f" Giving everyone the same answer could reach {percent(baseline.value)}."
    return FigureRow("Accuracy", figures.accuracy, percent, meaning)


def _class_rows(words: Words, figures: Figures) -> list[FigureRow]:
    auroc = (
        "How well the model tells each outcome from the others, on average: 0.5 is guessing, and "
        "1 is perfect."
    )
    matching = f"The share of {words.terms.people} whose outcome was predicted correctly."
    return [
        FigureRow("Ranking (AUROC)", figures.auroc, decimal, auroc),
        _accuracy_row(figures, matching),
    ]


def _error_rows(figures: Figures) -> list[FigureRow]:
    return [
        FigureRow(
            "Typical error",
            figures.mean_absolute_error,
            amount,
            "How far a prediction lies from the outcome on average, in either direction.",
        ),
        FigureRow(
            "Average error",
            figures.mean_error,
            signed(amount),
            "Above 0, the predictions run too high on the whole. Below 0, they run too low.",
        ),
        FigureRow(
            "Root mean squared error",
            figures.root_mean_squared_error,
            amount,
            "This is like the typical error, but large errors count for more.",
        ),
        FigureRow(
            "Variation explained (R squared)",
            figures.r_squared,
            decimal,
            "At 0 the predictions are no better than the average outcome, and 1 is perfect.",
        ),
    ]


def summary(audit: Audit, performance: Performance) -> list[str]:
    """The main figure as a sentence, and the people that it rests on."""
    words = words_of(audit)
    figures = performance.figures
    subject = capital(predictor(audit))
    sentences = []
    if error := figures.mean_absolute_error:
        sentences.append(f"{subject} misses the outcome by {amount(error.value)} on average.")
    elif figures.auroc and performance.outcome == "two_sided":
        sentences.append(
            f"Given two {words.terms.people} with different outcomes, {predictor(audit)} puts "
            f"them in the right order {percent(figures.auroc.value)} of the time."
        )
    elif figures.accuracy:
        share = percent(figures.accuracy.value)
        sentences.append(f"Of the decisions, {share} matched what really happened.")
    whom = words.people(performance.labelled)
    if performance.labelled == audit.scope.rows:
        sentences.append(f"The figures rest on all {whom}.")
    else:
        sentences.append(
            f"The figures rest on {whom} of {audit.scope.rows:,}, whose outcomes are known. "
            "They may not hold for the others."
        )
    return sentences


def caveats(audit: Audit, performance: Performance) -> list[str]:
    """Sentences on what may make the figures look better or worse than they are."""
    terms = words_of(audit).terms
    sentences = []
    if side := performance.outcomes_known_for:
        known, other = terms.approved, terms.declined
        if side == "declined":
            known, other = other, known
        sentences.append(
            f"Outcomes are known almost only for {known} {terms.people}, so the figures describe "
            f"them alone. How the {other} would have fared is unknown. Ranking usually looks "
            "weaker within one side of a decision than it is over everyone."
        )
    if performance.looks_filled_in:
        sentences.append(
            f"All {terms.declined} {terms.people} have the same outcome. If it was filled in and "
            "not observed, these figures mean little."
        )
    if audit.reconciliation is not None:
        sentences.append("They describe the model, and not the decisions that were recorded.")
    if performance.is_out_of_fold:
        sentences.append(
            f"Each {terms.person} was scored by a copy of the model that was not trained on them "
            "(out of fold), so the figures are not flattered by training."
        )
    elif audit.scope.model or performance.has_score:
        sentences.append(
            f"The audit cannot tell whether {predictor(audit)} was built on these same "
            f"{terms.people}. If it was, the figures are in-sample, and better than they would "
            "be on new ones."
        )
    return sentences


def unmeasured(audit: Audit, performance: Performance) -> list[str]:
    """Sentences on why some figures are unknown."""
    rows = figure_rows(words_of(audit), performance)
    if all(row.estimate for row in rows):
        return []
    reasons = []
    if not performance.has_score:
        reasons.append("there is no score or probability to rank by")
    if performance.outcomes_known_for:
        reasons.append("it needs the outcomes on both sides of the decision")
    if performance.outcome == "amount" and performance.figures.r_squared is None:
        reasons.append("the outcomes do not vary")
    reasons.append("there are too few of one outcome or decision")
    return [f"A figure is unknown where {', or '.join(reasons)}."]
