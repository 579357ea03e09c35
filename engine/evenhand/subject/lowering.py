"""The subject's model in its lowered form, made once for all the analyses that use it."""

from collections.abc import Sequence

import numpy as np

from evenhand.exact.form import Domain, Lowered, UnsupportedError
from evenhand.exact.lower import domains_of, lower
from evenhand.records import Floats
from evenhand.subject.subject import Subject


def lowered_model(subject: Subject, further_rows: Floats) -> Lowered:
    """Restate the model for the data's rows and `further_rows`, or raise UnsupportedError."""
    rows = np.vstack([subject.matrix, further_rows])
    return lowered_over(subject, rows, domains_of(subject.schema, rows))


def lowered_over(subject: Subject, rows: Floats, domains: Sequence[Domain]) -> Lowered:
    """Restate the model over these domains, unless that was the last form made."""
    assert subject.model is not None
    domains = tuple(domains)
    kept = subject.last_lowering
    if domains not in kept:
        # A large model's form takes hundreds of megabytes, so only the last one is kept.
        kept.clear()
        try:
            kept[domains] = lower(subject.model, subject.schema, rows, domains)
        except UnsupportedError as error:
            kept[domains] = str(error)
    lowered: Lowered | str = kept[domains]
    if isinstance(lowered, str):
        raise UnsupportedError(lowered)
    return lowered
