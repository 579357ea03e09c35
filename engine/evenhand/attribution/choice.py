"""Choosing between the exact and the sampled attribution."""

from evenhand.attribution.exact import exact_attributor
from evenhand.attribution.method import Attributor
from evenhand.attribution.sampled import SampledAttributor
from evenhand.attribution.scorer import scorer_of
from evenhand.exact.form import UnsupportedError
from evenhand.records import Floats
from evenhand.subject.lowering import lowered_model
from evenhand.subject.subject import Subject


def attributor_of(subject: Subject, further_rows: Floats | None = None) -> Attributor:
    """Choose a method that holds for the data's values, and for those of `further_rows`.

    By default they are the subject's own, for which the search lowers the model too.
    """
    if further_rows is None:
        further_rows = subject.further_rows
    try:
        lowered = lowered_model(subject, further_rows)
        return exact_attributor(lowered, scorer_of(subject), subject.matrix)
    except UnsupportedError as error:
        return SampledAttributor(subject, str(error))
