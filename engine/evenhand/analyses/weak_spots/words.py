"""Weak spots in a reviewer's words."""

from collections.abc import Sequence

from evenhand.analyses.performance.words import predictor
from evenhand.analyses.weak_spots.results import Condition, Misranking, WeakSpot, WeakSpotSearch
from evenhand.result import Audit, words_of
from evenhand.text.repeated_rows import repeats_in_words
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import (
    Format,
    amount,
    count,
    percent,
    series,
    significant,
    with_interval,
)

NO_PASS = (
    "That is not a pass: a weak spot can be too small or too mild for this data to confirm, or "
    "depend on something that was not searched."
)


def segment_in_words(conditions: Sequence[Condition], words: Words) -> str:
    """The people in a segment, as in `applicants whose income is under 40,000`."""
    clauses = [f"whose {condition_in_words(condition, words)}" for condition in conditions]
    return f"{words.terms.people} {series(clauses)}"


def condition_in_words(condition: Condition, words: Words) -> str:
    """A condition as in `region is North or East`."""
    name = words.column(condition.feature)
    low = condition.at_least
    high = condition.below
    if low is None and high is None:
        values = [*condition.values, *(["missing"] if condition.missing else [])]
        return f"{name} is {words.values(values, conjunction='or')}"
    ends = []
    if low is not None:
        ends.append(f"on or after {low}" if isinstance(low, str) else f"at least {_number(low)}")
    if high is not None:
        ends.append(f"before {high}" if isinstance(high, str) else f"under {_number(high)}")
    return f"{name} is {' but '.join(ends)}"


def _number(value: float) -> str:
    # Four digits may be a year, which takes no comma.
    return significant(value, 15, separator="," if abs(value) >= 10_000 else "")


def in_points(value: float) -> str:
    return f"{100 * value:z.1f} points"


def format_of(spot: WeakSpot, search: WeakSpotSearch) -> Format:
    """The format of a spot's observed and expected figures."""
    if spot.kind == "gap":
        return in_points
    return amount if search.is_amount else percent


def fault_in_words(spot: WeakSpot, search: WeakSpotSearch, audit: Audit) -> str:
    """What is amiss in a spot, as a clause."""
    words = words_of(audit)
    if spot.kind == "gap":
        group, other = _sides(spot, words)
        return f"{group} fall much further behind {other} than they do overall"
    who = predictor(audit)
    if spot.kind == "wrong" and search.is_amount:
        return f"{who} misses by more than for others with the same predictions"
    if spot.kind == "wrong":
        return f"{who} is wrong more often than for others with the same scores"
    if search.is_amount:
        side = "higher" if spot.kind == "understated" else "lower"
        return f"the {words.outcome} is {side} than for others with the same predictions"
    return f"they {_how_they_do(spot)}"


def _how_they_do(spot: WeakSpot) -> str:
    how = "worse" if spot.kind == "understated" else "better"
    return f"do {how} than others with the same scores"


def headline(spot: WeakSpot, search: WeakSpotSearch, audit: Audit) -> str:
    segment = segment_in_words(spot.conditions, words_of(audit))
    if spot.kind in ("understated", "overstated") and not search.is_amount:
        return sentence(f"{segment} {_how_they_do(spot)}")
    return sentence(f"among {segment}, {fault_in_words(spot, search, audit)}")


def measure_in_words(spot: WeakSpot, search: WeakSpotSearch, words: Words) -> str:
    """What a spot's figures measure, as a noun."""
    if spot.kind == "gap":
        return f"gap in {words.terms.approval} rates"
    if search.is_amount:
        return "average error" if spot.kind == "wrong" else f"average {words.outcome}"
    return "share of wrong decisions" if spot.kind == "wrong" else f"share {words.unfavourable}"


def evidence_in_words(spot: WeakSpot, search: WeakSpotSearch, audit: Audit) -> str:
    """How large a spot is, and how sure."""
    words = words_of(audit)
    show = format_of(spot, search)
    if spot.kind == "gap":
        group, other = _sides(spot, words)
        observed = with_interval(spot.observed, show)
        overall = show(abs(spot.expected)) + (" the other way" if spot.expected < 0 else "")
        figures = (
            f"There, {percent(spot.group_rate or 0)} of {group} are {words.terms.approved}, "
            f"against {percent(spot.compared_rate or 0)} of {other}: a gap of {observed}, where "
            f"the overall gap is {overall}."
        )
    else:
        alike = "predictions" if search.is_amount else "scores"
        excess = with_interval(spot.excess, amount if search.is_amount else in_points)
        figures = (
            f"There, the {measure_in_words(spot, search, words)} is "
            f"{show(spot.observed.value)}, against {show(spot.expected)} among all "
            f"{words.terms.people} with such {alike}: a difference of {excess}."
        )
    return (
        f"{' '.join([figures, *face_value_in_words(spot, audit)])} The segment holds "
        f"{words.people(spot.n)}. Its figures come from {spot.confirming_rows:,} of them "
        f"{how_sure(search)}"
    )


def face_value_in_words(spot: WeakSpot, audit: Audit) -> list[str]:
    """A sentence on predicted and observed risk, inside and outside. Empty without a risk."""
    risks = spot.face_value
    if risks is None:
        return []
    return [
        sentence(
            f"{predictor(audit)} predicts a risk of {percent(risks.predicted)} for them, where "
            f"{percent(spot.observed.value)} is observed, and of {percent(risks.rest_predicted)} "
            f"for everyone else, where {percent(risks.rest_observed)} is observed"
        )
    ]


def how_sure(search: WeakSpotSearch) -> str:
    """The end of a sentence on the people who confirmed a result, and what that rules out."""
    if search.repeats_in_doubt:
        return " ".join(["who were set aside.", *repeats_in_words(0, search.repeats_in_doubt)])
    return "whom the search never saw, and chance does not explain them."


def misranking_headline(found: Misranking, audit: Audit) -> str:
    words = words_of(audit)
    who = f"{words.terms.people} with {_range_in_words(found, audit)}"
    if found.conditions:
        who = segment_in_words(found.conditions, words)
    return sentence(f"{who} do worse than others who have worse scores")


def misranking_evidence(found: Misranking, search: WeakSpotSearch, audit: Audit) -> str:
    words = words_of(audit)
    described = ", and they are largely this segment" if found.conditions else ""
    return (
        f"Of those with a known outcome, {words.people(found.n)} have "
        f"{_range_in_words(found, audit)}{described}. Among them, the share {words.unfavourable} "
        f"is {percent(found.observed)}, against {percent(found.compared_rate)} among those with "
        f"the next worse scores. The figures come from {found.confirming_rows:,} and "
        f"{found.compared_rows:,} of them {how_sure(search)} The next step is to find how these "
        "scores were made, and whether they are a fallback."
    )


def _range_in_words(found: Misranking, audit: Audit) -> str:
    name = "a predicted risk" if audit.scope.model else "a score"
    lowest, highest = (significant(end, 4) for end in (found.lowest, found.highest))
    return f"{name} of {lowest}" if lowest == highest else f"{name} from {lowest} to {highest}"


def _sides(spot: WeakSpot, words: Words) -> tuple[str, str]:
    grouping = str(spot.grouping)
    return words.group(grouping, str(spot.group)), words.group(grouping, str(spot.compared_with))


def summary(audit: Audit, search: WeakSpotSearch) -> str:
    """What was confirmed, and what that does not show."""
    spots = _spots_in_words(audit, search)
    found = search.misranking
    if found is None:
        return spots
    evidence = misranking_evidence(found, search, audit)
    return f"{misranking_headline(found, audit)} {evidence} {spots}"


def _spots_in_words(audit: Audit, search: WeakSpotSearch) -> str:
    if not audit.weak_spots:
        return f"No {'other ' if search.misranking else ''}weak spot was confirmed. {NO_PASS}"
    total = len(audit.weak_spots) + search.further_spots
    text = f"The search confirmed {count(total, 'weak spot')}."
    if search.further_spots:
        text += f" The {len(audit.weak_spots)} strongest are shown."
    return f"{text} There may be others that this data cannot confirm."


def caveats(audit: Audit, search: WeakSpotSearch) -> list[str]:
    """What limits the search, beside the questions that it could not put."""
    words = words_of(audit)
    sentences = repeats_in_words(search.copies, search.repeats_in_doubt)
    if search.uses_other_columns:
        sentences.append(
            "No inputs were named, so segments are made of the data's other columns. One that was "
            "filled in after the decision can mark a segment that no model could have known."
        )
    if search.outcome_copies:
        sentences.append(
            f"The search left out {words.columns(search.outcome_copies)}, for all but repeating "
            "the outcome."
        )
    if search.outcomes_known_for and not search.why_no_errors:
        side = getattr(words.terms, search.outcomes_known_for)
        sentences.append(
            f"Only {side} {words.terms.people} have outcomes, so errors were sought only among "
            "them."
        )
    return sentences
