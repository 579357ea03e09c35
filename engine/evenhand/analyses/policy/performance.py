"""Tests of how often the model is right."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.fairness import doubt_outcomes, members_by_group, note_labels
from evenhand.analyses.policy.limits import Limit, MaxShare, MinShare, above_zero, below_one
from evenhand.errors import InputError, listing
from evenhand.records import Bools, Floats, Ints
from evenhand.settings.field_types import Name, Value
from evenhand.settings.people import MISSING
from evenhand.stats.auroc import binary_auroc
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.weighted import as_fraction
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import count

# Noise below this share of a column's standard deviation hardly moves it.
_FAINT_NOISE = 0.01

MetricName = Annotated[
    Literal["accuracy", "precision", "recall", "f1", "roc_auc"], BeforeValidator(normalise_text)
]
# From positions of labelled rows to the metric; None where it is undefined.
RowsScorer: TypeAlias = Callable[[Ints], Fraction | None]
_Scorer: TypeAlias = Callable[[Members], Fraction | None]


class _MetricTest(PolicyTest):
    uses_weights = True

    metric: MetricName = Field("accuracy", title="Metric")
    pos_label: Value | None = Field(
        None,
        title="Positive outcome",
        description="The class that counts as positive. By default the audit's favourable one.",
    )

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        if context.answers.approving is not None:
            judgement.notes.append(
                f"This is the {self.metric} of approving or declining, not of each class or number."
            )
        if reason := self.unlabelled_side(context):
            raise NotEvaluableError(f"{reason}, so {self.metric} cannot be known")
        note_labels(context.answers, judgement)
        doubt_outcomes(context, context.answers, judgement)
        self.measure(context, judgement)

    def measure(self, context: PolicyContext, judgement: Judgement) -> None:
        raise NotImplementedError

    def unlabelled_side(self, context: PolicyContext, rows: Ints | None = None) -> str | None:
        """Say so if the metric needs labels on a side of the decision that has none."""
        answers = context.answers
        if self.metric == "precision":
            # It counts only the selected rows, so the others need no label.
            return answers.unlabelled_side(self.positive(context), rows, needs_both=False)
        sides: list[tuple[int, ...]] = [(position,) for position in range(len(answers.classes))]
        if answers.favourable:
            sides = [answers.favourable]
        return next(filter(None, (answers.unlabelled_side(side, rows) for side in sides)), None)

    def positive(self, context: PolicyContext) -> tuple[int, ...]:
        answers = context.answers
        if len(answers.classes) > 2 and self.pos_label is None and not answers.favourable:
            raise InputError(
                f"With more than two classes, {self.metric} needs 'pos_label'.",
                setting=("pos_label",),
                in_form=f"With more than two classes, {self.metric} needs one.",
            )
        if self.metric == "roc_auc" and len(answers.classes) == 2:
            # Either class gives the same area.
            return (1,)
        return answers.positive(self.pos_label)

    def cases(self, context: PolicyContext) -> int:
        """Count the labelled rows that the metric rests on; with weights, the effective ones."""
        answers = context.answers
        labelled = answers.labels >= 0

        def size(is_counted: Bools) -> int:
            return int(Members.of(labelled & is_counted, context.audit.weights).effective_rows)

        if self.metric == "accuracy":
            return size(labelled)
        positive = self.positive(context)
        truly = np.isin(answers.labels, positive)
        chosen = np.isin(answers.predicted, positive)
        counts = {
            "precision": size(chosen),
            "recall": size(truly),
            "f1": size(truly | chosen),
            "roc_auc": min(size(truly), size(~truly)),
        }
        return counts[self.metric]

    def scorer(self, context: PolicyContext, changed: pd.DataFrame | None = None) -> RowsScorer:
        """Make the function that gives the metric, on the data or on a `changed` copy of it."""
        weights = context.audit.weights
        score = self._members_scorer(context, changed)
        return lambda rows: score(Members(rows, None if weights is None else weights[rows]))

    def _members_scorer(self, context: PolicyContext, changed: pd.DataFrame | None) -> _Scorer:
        answers = context.answers
        if self.metric == "roc_auc":
            positive = self.positive(context)
            by_class = context.scores if changed is None else context.scores_for(changed)
            scores = by_class[:, positive].sum(axis=1)
            is_positive = np.isin(answers.labels, positive)
            return partial(_auroc, is_positive, scores)
        predicted = answers.predicted if changed is None else context.predicted_for(changed)
        if self.metric == "accuracy":
            return partial(_rate, Metric(answers.labels == predicted))
        truly = np.isin(answers.labels, self.positive(context))
        chosen = np.isin(predicted, self.positive(context))
        if self.metric == "precision":
            return partial(_rate, Metric(truly, counted=chosen))
        if self.metric == "recall":
            return partial(_rate, Metric(chosen, counted=truly))
        return partial(_f1, truly, chosen)

    def overall(self, context: PolicyContext, scorer: RowsScorer) -> Fraction:
        score = scorer(np.flatnonzero(context.answers.labels >= 0))
        if score is None:
            raise NotEvaluableError(f"{self.metric} is undefined, because a class never occurs")
        return score


class MinimumAccuracyTest(_MetricTest):
    """The metric reaches the limit, over all rows."""

    title = "Overall performance"

    threshold: MinShare = Field(0.85, title="Lowest value allowed", description="From 0 to 1.")

    def measure(self, context: PolicyContext, judgement: Judgement) -> None:
        score = self.overall(context, self.scorer(context))
        judgement.at_least(
            self.metric,
            score,
            self.threshold,
            f"{self.metric} = {float(score):.4f} < threshold {self.threshold}",
        )


class GroupPerformanceTest(_MetricTest):
    """The metric reaches the limit in every group."""

    title = "Performance in every group"

    threshold: MinShare = Field(0.8, title="Lowest value allowed", description="From 0 to 1.")
    group_col: Name = Field(
        "gender", title="Groups to measure", description="A grouping of the audit, or any column."
    )
    min_n: Annotated[int, Field(ge=0)] = Field(
        0,
        title="Fewest rows in a group",
        description="Groups with fewer rows than this are left out.",
    )

    def measure(self, context: PolicyContext, judgement: Judgement) -> None:
        scorer = self.scorer(context)
        labelled = context.answers.labels >= 0
        groups = members_by_group(context, context.answers, self.group_col, self.min_n, judgement)
        if not groups.keys() - {MISSING}:
            judgement.cannot_tell("there is no known group to measure")
        for label, members in groups.items():
            if reason := self.unlabelled_side(context, members.rows):
                judgement.cannot_tell(f"in '{label}', {reason}")
                continue
            score = scorer(members.where(labelled).rows)
            if score is None:
                judgement.cannot_tell(f"{self.metric} is undefined in group {label!r}")
                continue
            failure = (
                f"group {label!r}: {self.metric} = {float(score):.4f} < threshold {self.threshold}"
            )
            judgement.at_least(f"{self.metric} in {label}", score, self.threshold, failure)


class ConfidenceThresholdTest(_MetricTest):
    """The metric's bootstrap interval clears the limit."""

    title = "Performance with confidence"

    threshold: Limit = Field(0.85, title="Limit to clear", description="From 0 to 1.")
    n_boot: Annotated[int, Field(ge=1, le=100_000)] = Field(1000, title="Resamples")
    alpha: Annotated[float, Field(gt=0, lt=1)] = Field(
        0.05, title="Significance level", description="0.05 gives a 95% interval."
    )
    bound: Literal["lower", "upper"] = Field(
        "lower",
        title="End of the interval",
        description="The lower end must be at least the limit, or the upper end at most the limit.",
    )
    random_state: Annotated[int, Field(ge=0)] = Field(0, title="Random seed")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        require_reachable = above_zero if self.bound == "lower" else below_one
        try:
            require_reachable(self.threshold)
        except ValueError as error:
            raise InputError(str(error), setting=("threshold",)) from None
        return self

    def measure(self, context: PolicyContext, judgement: Judgement) -> None:
        scorer = self.scorer(context)
        rows = np.flatnonzero(context.answers.labels >= 0)
        estimate = float(self.overall(context, scorer))
        rng = np.random.default_rng(self.random_state)
        draws = (scorer(rng.choice(rows, len(rows))) for _ in range(self.n_boot))
        scores = [float(score) for score in draws if score is not None]
        if len(scores) < self.n_boot * (1 - self.alpha / 2):
            raise NotEvaluableError(f"{self.metric} is undefined in too many resamples")
        lower, upper = np.percentile(scores, [50 * self.alpha, 100 - 50 * self.alpha]).tolist()
        judgement.values = {"estimate": estimate, "lower": lower, "upper": upper}
        is_lower = self.bound == "lower"
        hold = judgement.at_least if is_lower else judgement.at_most
        sign = ">=" if is_lower else "<="
        failure = (
            f"{self.metric}: est={estimate:.4f} CI=[{lower:.4f}, {upper:.4f}] "
            f"({1 - self.alpha:.0%}); {self.bound} CI bound {sign} threshold {self.threshold}"
        )
        hold(
            f"{self.bound} limit of {self.metric}",
            judgement.values[self.bound],
            self.threshold,
            failure,
        )
        if judgement.failure is None:
            self._check_interval(context, judgement)

    def _check_interval(self, context: PolicyContext, judgement: Judgement) -> None:
        """Bar a pass that comes from an interval too narrow to be believed."""
        if self.n_boot * self.alpha < 1:
            judgement.cannot_tell(
                f"{count(self.n_boot, 'resample')} cannot give a {1 - self.alpha:.0%} interval"
            )
        # Resamples of a few rows that are all right are all right too. This is Clopper and
        # Pearson's limit for such rows.
        cases = self.cases(context)
        reach = (self.alpha / 2) ** (1 / cases)
        needed = self.threshold if self.bound == "lower" else 1 - self.threshold
        if reach < needed:
            judgement.cannot_tell(
                f"{self.metric} rests on {count(cases, 'row')}, too few to clear "
                f"{self.threshold} with confidence"
            )


class RobustnessTest(_MetricTest):
    """Noise added to the numbers lowers the metric by no more than the limit."""

    title = "Performance under noise"

    noise_std: Annotated[float, Field(ge=0)] = Field(
        0.05,
        title="Size of the noise",
        description="Its standard deviation, in each column's own units.",
    )
    max_drop: MaxShare = Field(
        0.05, title="Largest drop allowed", description="Such as 0.05 for 5 points."
    )
    seed: Annotated[int, Field(ge=0)] = Field(42, title="Random seed")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.noise_std == 0:
            raise InputError(
                "The test cannot fail, since a noise_std of 0 changes nothing.",
                setting=("noise_std",),
                in_form="The test cannot fail, since noise of size 0 changes nothing.",
            )
        return self

    def measure(self, context: PolicyContext, judgement: Judgement) -> None:
        frame = context.frame
        categories = context.inputs.structure.categories
        numbers = [
            str(name)
            for name in frame[list(context.model.inputs)].select_dtypes("number")
            if name not in categories
        ]
        self._check_reach(context, numbers, judgement)
        noise = np.random.default_rng(self.seed).normal(
            0, self.noise_std, (len(frame), len(numbers))
        )
        changed = frame.assign(
            **{name: frame[name] + noise[:, index] for index, name in enumerate(numbers)}
        )
        # Out-of-fold predictions come from other models than the one that gets the noisy rows.
        unchanged = frame if context.definition.out_of_fold else None
        clean = self.overall(context, self.scorer(context, unchanged))
        noisy = self.overall(context, self.scorer(context, changed))
        judgement.values = {"clean": float(clean), "noisy": float(noisy)}
        failure = (
            f"metric dropped by {float(clean - noisy):.4f} (clean {float(clean):.4f} -> "
            f"noisy {float(noisy):.4f}) > max_drop {self.max_drop}"
        )
        judgement.at_most(f"drop in {self.metric}", clean - noisy, self.max_drop, failure)

    def _check_reach(
        self, context: PolicyContext, numbers: list[str], judgement: Judgement
    ) -> None:
        """Name the inputs that the noise leaves as they are."""
        noisy = [name for name in context.columns_read if name in numbers]
        if not noisy:
            raise NotEvaluableError("the model has no numeric input to add noise to")
        if others := [name for name in context.columns_read if name not in noisy]:
            judgement.notes.append(f"These inputs got no noise: {listing(others, limit=20)}.")
        spreads = context.frame[noisy].astype(float).std()
        if faint := [name for name in noisy if self.noise_std < _FAINT_NOISE * spreads[name]]:
            judgement.notes.append(
                f"The noise is under {_FAINT_NOISE:.0%} of the standard deviation of "
                f"{listing(faint, limit=20)}, so it hardly tests them."
            )


def _rate(metric: Metric, members: Members) -> Fraction | None:
    rate = observe(metric, members)
    return rate.exact if rate.rows else None


def _f1(truly: Bools, chosen: Bools, members: Members) -> Fraction | None:
    """Return F1, from the share of the true or chosen rows that are both."""
    overlap = _rate(Metric(truly & chosen, counted=truly | chosen), members)
    return None if overlap is None else 2 * overlap / (1 + overlap)


def _auroc(truly: Bools, scores: Floats, members: Members) -> Fraction | None:
    """Return the AUROC. Without weights it is an exact fraction, in which a tie is half a pair."""
    is_positive = truly[members.rows]
    halves = 2 * int(is_positive.sum()) * int((~is_positive).sum())
    if halves == 0:
        return None
    area = binary_auroc(is_positive, scores[members.rows], members.weights)
    return Fraction(round(area * halves), halves) if members.weights is None else as_fraction(area)
