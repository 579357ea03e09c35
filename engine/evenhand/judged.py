"""The decisions that group metrics rest on: the model's own, or those of copies out of fold."""

from evenhand.execution import Executor
from evenhand.models.decisions import Decisions, SavedDecisions
from evenhand.models.refitting import out_of_fold
from evenhand.subject import Subject


def group_decisions(subject: Subject, executor: Executor) -> Decisions:
    folds, model, truth = subject.definition.out_of_fold, subject.model, subject.truth
    if not folds or model is None or truth is None:
        return subject.decisions
    executor.progress("Refitting the model in each fold", 0, 1)
    seed = subject.definition.seed
    return executor.cached(
        (subject.fingerprint, subject.definition.label, folds, seed),
        SavedDecisions,
        lambda: SavedDecisions.of(
            out_of_fold(model, subject.rule, subject.frame, truth, folds, seed)
        ),
    ).restore()
