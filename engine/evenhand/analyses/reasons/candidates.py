"""The reasons that could be given: one for each feature, or for the features under one text."""

from dataclasses import dataclass

import numpy as np

from evenhand.records import Floats
from evenhand.subject.subject import Subject


@dataclass(frozen=True)
class Candidate:
    # The text from `reason_texts`, or else the feature's name.
    name: str
    # The positions of its features in the schema.
    indices: tuple[int, ...]


def candidates_of(subject: Subject) -> list[Candidate]:
    """List the possible reasons, in the order of their first features."""
    texts = subject.definition.reason_texts
    text_of = {column: text for text, columns in texts.items() for column in columns}
    indices: dict[str, list[int]] = {}
    for index, name in enumerate(subject.schema.names):
        indices.setdefault(text_of.get(name, name), []).append(index)
    return [Candidate(name, tuple(own)) for name, own in indices.items()]


def contributions(candidates: list[Candidate], attributions: Floats) -> Floats:
    """Add up each row's attributions by candidate."""
    sums = [attributions[:, candidate.indices].sum(axis=1) for candidate in candidates]
    return np.column_stack(sums)
