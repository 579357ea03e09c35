"""The reasons that could be given, and their order for a row."""

from dataclasses import dataclass

import numpy as np

from evenhand.records import Floats, Ints
from evenhand.subject.subject import Subject

MAX_REASONS = 4
NO_REASON = -1
# Attributions this near to 0 are rounding, and no reason.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Candidate:
    """A reason that could be given: a feature, or the features under one text."""

    # The text from `reason_texts`, or else the feature's name.
    name: str
    # The positions of its features in the schema.
    indices: tuple[int, ...]


@dataclass(frozen=True)
class Ranking:
    """Turns attributions into principal reasons."""

    # In the order of their first features.
    candidates: tuple[Candidate, ...]
    # 1 if a higher score is better, and else -1.
    direction: int

    def contributions(self, attributions: Floats) -> Floats:
        """Add up attributions by candidate, along their last axis."""
        sums = [attributions[..., one.indices].sum(axis=-1) for one in self.candidates]
        return np.stack(sums, axis=-1)

    def principal_reasons(self, attributions: Floats) -> Ints:
        """Rank by row the candidates that count most against it, and then NO_REASON."""
        helpfulness = (self.contributions(attributions) * self.direction).round(9)
        order = np.argsort(helpfulness, axis=1, kind="stable")[:, :MAX_REASONS]
        counts_against = np.take_along_axis(helpfulness, order, axis=1) < -NEGLIGIBLE
        return np.where(counts_against, order, NO_REASON)


def ranking_of(subject: Subject) -> Ranking:
    texts = subject.definition.reason_texts
    text_of = {column: text for text, columns in texts.items() for column in columns}
    indices: dict[str, list[int]] = {}
    for index, name in enumerate(subject.schema.names):
        indices.setdefault(text_of.get(name, name), []).append(index)
    candidates = tuple(Candidate(name, tuple(own)) for name, own in indices.items())
    return Ranking(candidates, subject.rule.better_direction or 1)
