"""The weak spots analysis: split the rows, put both questions, and report what is confirmed."""

from collections.abc import Sequence

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import OUTCOMES, Analysis
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.stored import AnalysisResults
from evenhand.analyses.weak_spots.beam import SearchTable
from evenhand.analyses.weak_spots.binning import BinnedFeature
from evenhand.analyses.weak_spots.columns import repeats_outcome, segment_features
from evenhand.analyses.weak_spots.errors import ErrorQuestion, error_question
from evenhand.analyses.weak_spots.findings import unsearched, weak_spot_findings
from evenhand.analyses.weak_spots.gaps import GapQuestion
from evenhand.analyses.weak_spots.leads import Confirmed, Lead, confirmed, leads_of, merged
from evenhand.analyses.weak_spots.misranking import Ranking
from evenhand.analyses.weak_spots.questions import Halves, Question
from evenhand.analyses.weak_spots.results import (
    MOST_SPOTS,
    Misranking,
    Searched,
    WeakSpot,
    WeakSpotSearch,
)
from evenhand.analyses.weak_spots.words import segment_in_words
from evenhand.data.schema import Feature
from evenhand.errors import UnavailableError
from evenhand.records import Bools
from evenhand.settings.people import MISSING
from evenhand.settings.words import words_for
from evenhand.stats.randomness import stream
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.repeated_rows import repeated_rows
from evenhand.subject.subject import Subject
from evenhand.text.vocabulary import Words

_FEWEST_ROWS = 250
# Whatever `small_n` says, since the tests rest on the normal curve.
_FEWEST_IN_SEGMENT = 30
# The search takes at most this many values, of rows times features. All other rows confirm.
MOST_CELLS = 2_000_000
_LEAST_CAP_ON_ROWS = 5000
_MOST_GROUPS = 8


def _halves(context: AuditContext, feature_count: int, is_copy: Bools) -> Halves:
    """Split the rows. A copy is in neither half, or it would confirm its twin."""
    definition = context.definition
    rows = np.flatnonzero(~is_copy)
    cap = max(MOST_CELLS // feature_count, _LEAST_CAP_ON_ROWS)
    shuffled = stream(definition.seed, "weak spots", "halves").permutation(rows)
    searching = np.sort(shuffled[: min(len(rows) // 2, cap)])
    is_confirming = ~is_copy
    is_confirming[searching] = False
    return Halves(
        searching=searching,
        is_confirming=is_confirming,
        sample_weights=context.weights,
        weights=context.population.everyone.row_weights,
        fewest=max(definition.small_n.rows, _FEWEST_IN_SEGMENT),
        seed=definition.seed,
    )


def _search_table(
    subject: Subject, features: Sequence[Feature], halves: Halves
) -> tuple[SearchTable, list[str]]:
    """Bin the searching rows. Also returns the other columns that only repeat the outcome."""
    truth = subject.truth
    assert truth is not None
    rows = halves.searching
    frame = subject.frame.iloc[rows]
    is_known = truth.known[rows]
    kept = []
    columns = []
    copies = []
    for feature in features:
        values = feature.encode(frame)
        binned = BinnedFeature.of(feature, values)
        bins = binned.bins_of(values)
        is_suspect = not subject.schema.features and truth.good is not None
        if is_suspect and repeats_outcome(bins[is_known], np.asarray(truth.good)[rows][is_known]):
            copies.append(feature.name)
        elif np.ptp(bins) > 0:
            kept.append(binned)
            columns.append(bins)
    if not kept:
        raise UnavailableError("no other column divides the rows into segments")
    return SearchTable(kept, columns), copies


def _error_question(context: AuditContext, halves: Halves, is_labelled: Bools) -> ErrorQuestion:
    truth = context.subject.truth
    assert truth is not None
    searched = is_labelled[halves.searching].sum()
    if searched < 2 * halves.fewest:
        raise UnavailableError("too few of the rows that were searched have a known outcome")
    fewest_of_each = max(context.definition.small_n.per_outcome, 1)
    return error_question(halves, context.model_decisions, truth, is_labelled, fewest_of_each)


def _misranking(
    context: AuditContext, errors: ErrorQuestion, table: SearchTable
) -> Misranking | None:
    """Test the order of the scores, where outcomes are favourable or not."""
    subject = context.subject
    truth = subject.truth
    decisions = context.model_decisions
    assert truth is not None
    if truth.good is None or truth.value is not None or decisions.approved is None:
        return None
    if decisions.value is not None and subject.rule.cut_off is not None:
        scores = decisions.value
        badness = -subject.rule.cut_off.better_direction * scores
    elif decisions.risk is not None:
        scores = badness = decisions.risk.round(12)
    else:
        return None
    is_counted = errors.is_counted
    # Where every declined row is favourable, that was filled in, and says nothing of the order.
    if truth.good[is_counted & ~decisions.approved].all():
        is_counted = is_counted & decisions.approved
    if is_counted[errors.halves.searching].sum() < 2 * errors.halves.fewest:
        return None
    ranking = Ranking(errors.halves, is_counted, scores, badness, ~truth.good)
    return ranking.misranking(table, subject.frame)


def _gap_questions(context: AuditContext, halves: Halves) -> tuple[list[GapQuestion], int]:
    """Pair the largest groups with their references. Also returns how many were left out."""
    approved = context.decisions.approved
    plain = context.definition.plain_groupings
    if not plain:
        raise UnavailableError("no known groups were named")
    if approved is None:
        raise UnavailableError("no outcome counts as approval")
    measured = measured_groups(context)
    references = {summary.name: summary.reference for summary in measured.groupings}
    others = [
        group
        for group in measured.groups
        if group.grouping in plain and group.group not in (references[group.grouping], MISSING)
    ]
    questions = []
    for group in sorted(others, key=lambda group: -group.n):
        reference = references[group.grouping]
        if reference is None or not group.is_sufficient:
            continue
        grouping = context.population.grouping(group.grouping)
        sides = [halves.confirming(grouping.members(label)) for label in (group.group, reference)]
        # A group needs rows outside a segment too.
        if all(len(side) and side.effective_rows >= 2 * halves.fewest for side in sides):
            questions.append(GapQuestion(halves, approved, grouping, group.group, reference))
    if not questions:
        raise UnavailableError("no two groups are large enough to be divided into segments")
    questions = questions[:_MOST_GROUPS]
    return questions, len(others) - len(questions)


def _spot(found: Confirmed, words: Words) -> WeakSpot:
    lead = found.lead
    return WeakSpot(
        kind=lead.kind,
        features=tuple(condition.feature for condition in lead.conditions),
        description=segment_in_words(lead.conditions, words),
        conditions=lead.conditions,
        n=int(lead.is_inside.sum()),
        p_value=lead.trial.p_value,
        adjusted_p_value=found.adjusted_p_value,
        **lead.trial.figures or {},
    )


def _searched(
    question: Question, halves: Halves, leads: Sequence[Lead], held: Sequence[Confirmed]
) -> Searched:
    return Searched(
        searching_rows=int(question.is_counted[halves.searching].sum()),
        confirming_rows=int(question.is_counted[halves.is_confirming].sum()),
        candidates=sum(lead.question is question for lead in leads),
        confirmed=sum(found.lead.question is question for found in held),
        **question.subject,
    )


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    subject = context.subject
    truth = subject.truth
    assert truth is not None
    labelled = labelled_side(subject, context.model_decisions)
    is_labelled = truth.known if labelled is None else truth.known & labelled.rows
    repeats = repeated_rows(subject)
    is_labelled = is_labelled & ~repeats.is_copy
    with_outcomes = context.population.everyone.where(is_labelled)
    if len(with_outcomes) == 0 or with_outcomes.effective_rows < _FEWEST_ROWS:
        raise UnavailableError(
            "too few rows have a known outcome to both choose segments and confirm them, which "
            f"takes {_FEWEST_ROWS}"
        )
    features = segment_features(subject)
    if not features:
        raise UnavailableError("no other column divides the rows into segments")
    halves = _halves(context, len(features), repeats.is_copy)

    errors = None
    why_no_errors = None
    try:
        errors = _error_question(context, halves, is_labelled)
    except UnavailableError as error:
        why_no_errors = str(error)
    why_no_gaps = None
    try:
        gaps, groups_left_out = _gap_questions(context, halves)
    except UnavailableError as error:
        gaps = []
        groups_left_out = 0
        why_no_gaps = str(error)
    questions: list[Question] = [errors, *gaps] if errors else [*gaps]
    if not questions:
        raise UnavailableError(f"{why_no_errors}, and {why_no_gaps}")

    table, copies = _search_table(subject, features, halves)
    leads = [lead for one in questions for lead in leads_of(one, table, halves, subject.frame)]
    held = confirmed(leads)
    distinct = merged(held)
    search = WeakSpotSearch(
        features=tuple(binned.feature.name for binned in table.features),
        uses_other_columns=not subject.schema.features,
        outcome_copies=tuple(copies),
        is_amount=truth.value is not None,
        outcomes_known_for=None if labelled is None else labelled.side,
        searches=tuple(_searched(question, halves, leads, held) for question in questions),
        blind_spots=errors.blind_spots() if errors else (),
        why_no_errors=why_no_errors,
        why_no_gaps=why_no_gaps,
        groups_left_out=groups_left_out,
        further_spots=len(distinct[MOST_SPOTS:]),
        copies=int(repeats.is_copy.sum()),
        repeats_in_doubt=repeats.in_doubt,
        misranking=_misranking(context, errors, table) if errors else None,
    )
    words = words_for(context.definition, ())
    spots = tuple(_spot(found, words) for found in distinct[:MOST_SPOTS])
    return AnalysisResults(weak_spots=spots, weak_spot_search=search)


WEAK_SPOTS = Analysis(
    name="weak_spots",
    title="Weak spots",
    run=_run,
    findings=weak_spot_findings,
    not_assessed=unsearched,
    needs=(OUTCOMES,),
    is_missed=False,
)
