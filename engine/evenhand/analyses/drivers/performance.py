"""What each feature is worth to the model: how much worse it does with the feature shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evenhand.attribution.scorer import Scorer
from evenhand.models.decisions import Truth
from evenhand.records import Floats, Ints
from evenhand.stats.auroc import binary_auroc
from evenhand.stats.randomness import stream
from evenhand.subject.subject import Subject

_SHUFFLED_ROWS = 3000
_SHUFFLES = 3
# With many features there are fewer shuffles, and then fewer rows, to keep near this many answers.
_MAX_QUERIES = 150_000
_FEWEST_ROWS = 500
# A call to a pipeline costs as much as a thousand rows, so several features share one.
_CELLS_A_CALL = 500_000


@dataclass(frozen=True)
class Performance:
    measure: str | None = None
    rows: int | None = None
    # By feature, how much worse the model does when it is shuffled.
    losses: dict[str, float] = field(default_factory=dict)


def feature_performance(subject: Subject, scorer: Scorer) -> Performance:
    """Measure what the model loses when each feature's values are dealt to other rows."""
    truth = subject.truth
    if truth is None or truth.known.sum() < 2:
        return Performance()
    rng = stream(subject.definition.seed, "shuffles")
    queries_a_feature = _MAX_QUERIES // len(subject.schema.features)
    wanted = min(max(queries_a_feature, _FEWEST_ROWS), _SHUFFLED_ROWS)
    folds = list(_unseen_rows(subject, scorer, truth, wanted, rng))
    rows = np.concatenate([fold for _, fold in folds])
    shuffles = min(max(queries_a_feature // len(rows), 1), _SHUFFLES)
    if truth.value is None and truth.good is not None and len(np.unique(truth.good[rows])) < 2:
        return Performance()

    def quality(scores: Floats) -> float:
        if truth.value is not None:
            return -float(np.abs(scores - truth.value[rows]).mean())
        assert truth.good is not None
        return float(np.mean([binary_auroc(truth.good[rows], run) for run in scores]))

    parts = [(scorer, subject.matrix[fold]) for scorer, fold in folds]
    intact = quality(np.hstack([scorer(matrix) for scorer, matrix in parts])[None, :])
    cells_a_feature = shuffles * max(matrix.size for _, matrix in parts)
    at_once = max(_CELLS_A_CALL // cells_a_feature, 1)
    names = subject.schema.names
    losses = {}
    for first in range(0, len(names), at_once):
        features = range(len(names))[first : first + at_once]
        scores = _shuffled_scores(parts, features, shuffles, rng)
        for feature, own_scores in zip(features, scores, strict=True):
            losses[names[feature]] = intact - quality(own_scores)
    measure = "AUROC" if truth.value is None else "mean absolute error"
    return Performance(measure, len(rows), losses)


def _shuffled_scores(
    parts: Sequence[tuple[Scorer, Floats]], features: range, shuffles: int, rng: np.random.Generator
) -> Floats:
    """Score each part's rows with one feature shuffled at a time: by feature, shuffle and row."""
    copies = [np.tile(matrix, (len(features), shuffles, 1, 1)) for _, matrix in parts]
    for place, feature in enumerate(features):
        for copy in copies:
            copy[place, :, :, feature] = rng.permuted(copy[place, :, :, feature], axis=1)
    scores = [
        scorer(copy.reshape(-1, matrix.shape[1])).reshape(copy.shape[:-1])
        for (scorer, matrix), copy in zip(parts, copies, strict=True)
    ]
    return np.concatenate(scores, axis=2)


def _unseen_rows(
    subject: Subject, scorer: Scorer, truth: Truth, wanted: int, rng: np.random.Generator
) -> Iterator[tuple[Scorer, Ints]]:
    """Pair labelled rows with a model that has not seen them. On its own rows even noise helps."""
    definition = subject.definition
    if not definition.out_of_fold:
        yield scorer, rng.permutation(np.flatnonzero(truth.known))[:wanted]
        return
    copies = subject.fold_copies
    for fold, (_, test) in enumerate(copies.folds):
        rows = rng.permutation(test[truth.known[test]])[:wanted]
        wanted -= len(rows)
        if len(rows):
            yield replace(scorer, model=copies.copy_for(fold)), rows
