"""What each feature is worth to the model: how much worse it does with the feature shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from evenhand.attribution.scorer import Scorer
from evenhand.models.decisions import Truth
from evenhand.models.refitting import fold_rows, refit, training_targets
from evenhand.records import Floats, Ints
from evenhand.stats.auroc import binary_auroc
from evenhand.stats.randomness import stream
from evenhand.subject.subject import Subject

_SHUFFLED_ROWS = 3000
_SHUFFLES = 3
# With many features there are fewer shuffles, and then fewer rows, to keep near this many answers.
_MAX_QUERIES = 300_000
_FEWEST_ROWS = 500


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

    def quality(shuffled: int | None) -> float:
        scores = np.hstack(
            [
                _scores(scorer, subject.matrix[fold], shuffled, shuffles, rng)
                for scorer, fold in folds
            ]
        )
        if truth.value is not None:
            return -float(np.abs(scores - truth.value[rows]).mean())
        assert truth.good is not None
        return float(np.mean([binary_auroc(truth.good[rows], run) for run in scores]))

    intact = quality(None)
    losses = {name: intact - quality(feature) for feature, name in enumerate(subject.schema.names)}
    measure = "AUROC" if truth.value is None else "mean absolute error"
    return Performance(measure, len(rows), losses)


def _scores(
    scorer: Scorer, matrix: Floats, shuffled: int | None, shuffles: int, rng: np.random.Generator
) -> Floats:
    """Score the rows once for each shuffle of one feature, or once as they are."""
    if shuffled is None:
        return scorer(matrix)[None, :]
    copies = np.tile(matrix, (shuffles, 1, 1))
    copies[:, :, shuffled] = rng.permuted(copies[:, :, shuffled], axis=1)
    return scorer(np.vstack(list(copies))).reshape(shuffles, -1)


def _unseen_rows(
    subject: Subject, scorer: Scorer, truth: Truth, wanted: int, rng: np.random.Generator
) -> Iterator[tuple[Scorer, Ints]]:
    """Pair labelled rows with a model that has not seen them. On its own rows even noise helps."""
    definition = subject.definition
    if not definition.out_of_fold:
        yield scorer, rng.permutation(np.flatnonzero(truth.known))[:wanted]
        return
    targets = training_targets(scorer.model, subject.rule, truth)
    for train, test in fold_rows(subject.rule, truth, definition.out_of_fold, definition.seed):
        rows = rng.permutation(test[truth.known[test]])[:wanted]
        wanted -= len(rows)
        if len(rows):
            copy = refit(scorer.model, subject.frame.iloc[train], targets[train])
            yield replace(scorer, model=copy), rows
