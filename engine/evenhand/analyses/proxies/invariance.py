"""Give an excluded attribute its other values, and count what changes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evenhand.analyses.proxies.notes import near_copy_reason
from evenhand.analyses.proxies.results import Invariance
from evenhand.data.schema import Feature
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions, decide
from evenhand.records import Floats, Ints
from evenhand.subject.dependence import MISSING_LEVEL
from evenhand.subject.subject import Subject

# A number with more distinct values than this is tried at this many, spread over its range.
MAX_VALUES = 100
MAX_CATEGORIES = 300


def check_invariance(subject: Subject, attribute: str, rows: Ints) -> Invariance:
    """Ask the real model about the rows under each value, even where it seems not to read it."""
    model = subject.model
    assert model is not None
    bands = subject.definition.score_bands
    columns = subject.attributes.columns(attribute)
    namesakes = tuple(_read(subject, subject.attributes.namesakes(attribute)))
    finer = tuple(_read(subject, subject.attributes.finer_inputs(attribute)))
    near_copies = tuple(_read(subject, subject.attributes.near_copies(attribute)))
    if not columns:
        return Invariance(
            attribute=attribute,
            is_input=False,
            rows=len(rows),
            bands_changed=0 if bands else None,
            not_evaluable=_why_unknown(subject, attribute, near_copies, is_read=False),
            not_varied=namesakes,
            given_away_by=finer,
            near_copies=near_copies,
        )

    unchanged = subject.attributes.given(rows, {})
    before = decide(model, subject.rule, unchanged)
    own_scores = _scores(model, before, unchanged)
    scores, decisions, banded = np.zeros((3, len(rows)), dtype=bool)
    sources = source_rows(subject, attribute)
    tried = 0
    for changed in variations(subject, attribute, rows, sources):
        tried += 1
        after = decide(model, subject.rule, changed)
        other_scores = _scores(model, after, changed)
        if own_scores is not None and other_scores is not None:
            # The tolerance is for sums that a library adds in another order on another call.
            scores |= ~np.isclose(own_scores, other_scores, rtol=1e-9, atol=1e-12).all(axis=1)
        if bands and before.banded_score is not None and after.banded_score is not None:
            banded |= np.digitize(before.banded_score, bands) != np.digitize(
                after.banded_score, bands
            )
        if before.outcome is not None:
            decisions |= before.outcome != after.outcome

    read = _read(subject, columns)
    has_effect = bool(scores.any() or decisions.any())
    is_input = has_effect or bool(read)
    return Invariance(
        attribute=attribute,
        is_input=is_input,
        rows=len(rows),
        values_tried=tried,
        bands_changed=int(banded.sum()) if bands and before.banded_score is not None else None,
        scores_changed=None if own_scores is None else int(scores.sum()),
        decisions_changed=None if before.outcome is None else int(decisions.sum()),
        varied=tuple(columns),
        not_varied=namesakes,
        given_away_by=finer,
        near_copies=near_copies,
        is_unread_by_trial=not is_input and not all(map(model.is_unread_by_construction, columns)),
        values_untried=len(_first_rows(subject, attribute)) - len(sources),
        not_evaluable=None
        if has_effect
        else _why_unknown(subject, attribute, near_copies, bool(read)),
    )


def variations(
    subject: Subject, attribute: str, rows: Ints, sources: Ints
) -> Iterator[pd.DataFrame]:
    """The rows with each source row's value, and with each that only the model knows of."""
    for source in sources:
        yield subject.attributes.given(rows, {attribute: int(source)})
    for feature, code in _unseen_values(subject, attribute):
        cells = feature.decode(np.full(len(rows), float(code)))
        yield subject.attributes.given(rows, {}).assign(**cells)


def source_rows(subject: Subject, attribute: str) -> Ints:
    """A row for each value of the attribute that is to be tried."""
    attributes = subject.attributes
    levels = attributes.levels(attribute)
    firsts = _first_rows(subject, attribute)
    if len(firsts) <= (MAX_VALUES if levels.is_ordered else MAX_CATEGORIES):
        return firsts

    known = firsts[levels.codes[firsts] != MISSING_LEVEL]
    chosen = [firsts[:1], known[np.linspace(0, len(known) - 1, MAX_VALUES).astype(int)]]
    if levels.is_ordered and (edges := attributes.edges(attribute)):
        above = np.searchsorted(subject.frame[attribute].iloc[known].to_numpy(float), edges)
        above = above.clip(1, len(known) - 1)
        chosen += [known[above], known[above - 1]]
    # An even spread could step over a narrow range that an input marks.
    for stand_in in attributes.stand_ins(attribute):
        distinct = ~subject.frame[stand_in.column].iloc[firsts].duplicated().to_numpy()
        if distinct.sum() <= MAX_VALUES:
            chosen.append(firsts[distinct])
    return firsts[np.isin(firsts, np.concatenate(chosen))]


def _scores(model: Model, decisions: Decisions, frame: pd.DataFrame) -> Floats | None:
    """The model's continuous output, which is its margin where it gives no probabilities."""
    if decisions.score is None and model.has_margins:
        return model.margins(frame)[:, None]
    return decisions.score


def _read(subject: Subject, columns: Sequence[str]) -> list[str]:
    """Those of the columns that the model reads."""
    read = {column for feature in subject.schema.features for column in feature.dtypes}
    return [column for column in columns if column in read]


def _first_rows(subject: Subject, attribute: str) -> Ints:
    """The first row with each value of the attribute, in the order of the values."""
    return np.unique(subject.attributes.levels(attribute).codes, return_index=True)[1]


def _unseen_values(subject: Subject, attribute: str) -> list[tuple[Feature, int]]:
    """The categories of the attribute's own features that no row of the data has."""
    unseen = []
    for place in sorted(subject.attributes.declared_indices(attribute)):
        feature = subject.schema.features[place]
        absent = np.setdiff1d(np.arange(len(feature.categories)), subject.matrix[:, place])
        unseen += [(feature, int(code)) for code in absent]
    return unseen


def _why_unknown(
    subject: Subject, attribute: str, near_copies: Sequence[str], is_read: bool
) -> str | None:
    """Why finding no change says nothing, if that is so."""
    if near_copies:
        return near_copy_reason(near_copies)
    suspects = _read(subject, subject.attributes.namesakes(attribute))
    has_one_value = len(_first_rows(subject, attribute)) == 1
    if has_one_value and not _unseen_values(subject, attribute):
        if is_read:
            return "the model reads it, and the data has only one value of it"
        suspects += _read(subject, subject.attributes.inputs)
    for column in suspects:
        if subject.frame[column].nunique(dropna=False) == 1:
            return f"the input '{column}' may stand for it, and the data has only one value of that"
    return None
