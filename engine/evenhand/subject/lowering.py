"""The subject's model in its lowered form, made once for all the analyses that use it."""

import numpy as np

from evenhand.exact.form import Lowered, UnsupportedError
from evenhand.exact.lower import domains_of, lower
from evenhand.records import Floats
from evenhand.subject.subject import Subject


def lowered_model(subject: Subject, further_rows: Floats) -> Lowered:
    """Restate the model for the data's rows and `further_rows`, or raise UnsupportedError."""
    assert subject.model is not None
    rows = np.vstack([subject.matrix, further_rows])
    domains = tuple(domains_of(subject.schema, rows))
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
