"""Give an excluded attribute its other values, and count what changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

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
# An attribute with more categories than this is also tried at only MAX_VALUES of them.
MAX_CATEGORIES = 300


@dataclass(frozen=True)
class _Effects:
    """How many rows changed under at least one value; None for an output that does not exist."""

    values_tried: int
    scores: int | None
    bands: int | None
    decisions: int | None


def check_invariance(subject: Subject, attribute: str, rows: Ints) -> Invariance:
    """Ask the real model about the rows under each value, even where it seems not to read it."""
    model = subject.model
    assert model is not None
    columns = subject.attributes.columns(attribute)
    namesakes = tuple(_read_by_model(subject, subject.attributes.namesakes(attribute)))
    finer = tuple(_read_by_model(subject, subject.attributes.finer_inputs(attribute)))
    near_copies = tuple(_read_by_model(subject, subject.attributes.near_copies(attribute)))
    if not columns:
        return Invariance(
            attribute=attribute,
            is_input=False,
            rows=len(rows),
            bands_changed=0 if subject.definition.score_bands else None,
            not_evaluable=_why_unknown(subject, attribute, near_copies, is_read=False),
            not_varied=namesakes,
            given_away_by=finer,
            near_copies=near_copies,
        )

    sources = source_rows(subject, attribute)
    unchanged = subject.attributes.given(rows, {})
    effects = _count_effects(subject, unchanged, variations(subject, attribute, rows, sources))
    has_effect = bool(effects.scores or effects.decisions)
    is_read = bool(_read_by_model(subject, columns))
    is_input = has_effect or is_read
    why_unknown = None if has_effect else _why_unknown(subject, attribute, near_copies, is_read)
    return Invariance(
        attribute=attribute,
        is_input=is_input,
        rows=len(rows),
        values_tried=effects.values_tried,
        bands_changed=effects.bands,
        scores_changed=effects.scores,
        decisions_changed=effects.decisions,
        varied=tuple(columns),
        not_varied=namesakes,
        given_away_by=finer,
        near_copies=near_copies,
        is_unread_by_trial=not is_input and not all(map(model.is_unread_by_construction, columns)),
        values_untried=len(_first_rows(subject, attribute)) - len(sources),
        not_evaluable=why_unknown,
    )


def _count_effects(
    subject: Subject, unchanged: pd.DataFrame, varied: Iterable[pd.DataFrame]
) -> _Effects:
    """Compare the model's answers for each varied frame with those for the unchanged one."""
    model = subject.model
    assert model is not None
    bands = subject.definition.score_bands
    before = decide(model, subject.rule, unchanged)
    scores_before = _scores(model, before, unchanged)
    bands_before = _band_numbers(before, bands)

    score_changed, band_changed, decision_changed = np.zeros((3, len(unchanged)), dtype=bool)
    tried = 0
    for frame in varied:
        tried += 1
        after = decide(model, subject.rule, frame)
        scores_after = _scores(model, after, frame)
        bands_after = _band_numbers(after, bands)
        if scores_before is not None and scores_after is not None:
            # The tolerance is for sums that a library adds in another order on another call.
            is_close = np.isclose(scores_before, scores_after, rtol=1e-9, atol=1e-12)
            score_changed |= ~is_close.all(axis=1)
        if bands_before is not None and bands_after is not None:
            band_changed |= bands_before != bands_after
        if before.outcome is not None:
            decision_changed |= before.outcome != after.outcome
    return _Effects(
        values_tried=tried,
        scores=None if scores_before is None else int(score_changed.sum()),
        bands=None if bands_before is None else int(band_changed.sum()),
        decisions=None if before.outcome is None else int(decision_changed.sum()),
    )


def _band_numbers(decisions: Decisions, bands: Sequence[float] | None) -> Ints | None:
    """The score band that each row falls in, if there are bands and a score to put in them."""
    if not bands or decisions.banded_score is None:
        return None
    return np.digitize(decisions.banded_score, bands)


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
    limit = MAX_VALUES if levels.is_ordered else MAX_CATEGORIES
    if len(firsts) <= limit:
        return firsts

    known = firsts[levels.codes[firsts] != MISSING_LEVEL]
    evenly_spread = np.linspace(0, len(known) - 1, MAX_VALUES).astype(int)
    # The first level is the missing value, if there is one.
    chosen = [firsts[:1], known[evenly_spread]]
    edges = attributes.edges(attribute) if levels.is_ordered else None
    if edges:
        # Try the values on both sides of each edge between groups.
        values = subject.frame[attribute].iloc[known].to_numpy(float)
        above = np.searchsorted(values, edges).clip(1, len(known) - 1)
        chosen += [known[above], known[above - 1]]
    # An even spread could step over a narrow range that an input marks.
    for stand_in in attributes.stand_ins(attribute):
        cells = subject.frame[stand_in.column].iloc[firsts]
        is_first = ~cells.duplicated().to_numpy()
        if is_first.sum() <= MAX_VALUES:
            chosen.append(firsts[is_first])
    return firsts[np.isin(firsts, np.concatenate(chosen))]


def _scores(model: Model, decisions: Decisions, frame: pd.DataFrame) -> Floats | None:
    """The model's continuous output, which is its margin where it gives no probabilities."""
    if decisions.score is None and model.has_margins:
        return model.margins(frame)[:, None]
    return decisions.score


def _read_by_model(subject: Subject, columns: Sequence[str]) -> list[str]:
    """The given columns that the model reads."""
    read = {column for feature in subject.schema.features for column in feature.dtypes}
    return [column for column in columns if column in read]


def _first_rows(subject: Subject, attribute: str) -> Ints:
    """The first row with each value of the attribute, in the order of the values."""
    codes = subject.attributes.levels(attribute).codes
    _, firsts = np.unique(codes, return_index=True)
    return firsts


def _unseen_values(subject: Subject, attribute: str) -> list[tuple[Feature, int]]:
    """The categories of the attribute's own features that no row of the data has."""
    unseen = []
    for index in sorted(subject.attributes.declared_indices(attribute)):
        feature = subject.schema.features[index]
        absent = np.setdiff1d(np.arange(len(feature.categories)), subject.matrix[:, index])
        unseen += [(feature, int(code)) for code in absent]
    return unseen


def _why_unknown(
    subject: Subject, attribute: str, near_copies: Sequence[str], is_read: bool
) -> str | None:
    """Why finding no change says nothing, if that is so."""
    if near_copies:
        return near_copy_reason(near_copies)
    suspects = _read_by_model(subject, subject.attributes.namesakes(attribute))
    has_one_value = len(_first_rows(subject, attribute)) == 1
    if has_one_value and not _unseen_values(subject, attribute):
        if is_read:
            return "the model reads it, and the data has only one value of it"
        suspects += _read_by_model(subject, subject.attributes.inputs)
    for column in suspects:
        if subject.frame[column].nunique(dropna=False) == 1:
            return f"the input '{column}' may stand for it, and the data has only one value of that"
    return None
