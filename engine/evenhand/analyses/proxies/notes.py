"""Sentences on what the proxy audit and the invariance check could not look at."""

from collections.abc import Sequence

from evenhand.analyses.proxies.results import Invariance, Proxy
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import count, series

_MOST_COLUMNS = 20


def left_out_notes(proxy: Proxy, words: Words) -> list[str]:
    """Sentences on the people and groups that the probes could not judge."""
    notes = []
    if proxy.left_out:
        groups = words.groups(proxy.attribute, proxy.left_out, limit=6)
        notes.append(sentence(f"{groups} were too few to take part"))
    if proxy.not_singled_out:
        groups = words.groups(proxy.attribute, proxy.not_singled_out, limit=6)
        notes.append(sentence(f"{groups} were too few to be judged alone"))
    if proxy.missing_rows:
        people = words.people(proxy.missing_rows)
        notes.append(
            f"It leaves out {people} whose {words.grouping(proxy.attribute)} is not known."
        )
    return notes


def untried_notes(check: Invariance, words: Words) -> list[str]:
    """Sentences on what was varied together, and on what was not tried."""
    attribute = words.column(check.attribute)
    notes = []
    has_stand_ins = any(column != check.attribute for column in check.varied)
    if check.is_input and has_stand_ins:
        varied = words.columns(check.varied, _MOST_COLUMNS)
        notes.append(f"To change {attribute}, the trial varied {varied}.")
    if check.not_varied:
        pronoun = "it" if len(check.not_varied) == 1 else "them"
        notes.append(
            f"{_not_varied(check.not_varied, words)}, since {attribute} does not determine "
            f"{pronoun}."
        )
    if check.given_away_by:
        notes.append(
            f"{_not_varied(check.given_away_by, words)}, though {attribute} can be read off in "
            f"full from {_it_or_each(check.given_away_by)}."
        )
    near_copies = [column for column in check.near_copies if column not in check.given_away_by]
    # With no effect, they are named as the reason why the check is not evaluable.
    if near_copies and check.has_effect:
        notes.append(
            f"{_not_varied(near_copies, words)}, though {_it_or_each(near_copies)} all but gives "
            f"{attribute} away or is made from it."
        )
    if check.values_untried and (check.is_input or check.is_unread_by_trial):
        untried = count(check.values_untried, "more value")
        notes.append(f"The trial left out {untried} of {attribute}.")
    return notes


def near_copy_reason(near_copies: Sequence[str]) -> str:
    """Why finding no change says nothing when the model reads these, and what to do about it."""
    names = series([f"'{name}'" for name in near_copies], _MOST_COLUMNS)
    which = "which" if len(near_copies) == 1 else "each of which"
    return (
        f"the model reads {names}, {which} all but gives it away or is made from it, and was not "
        "varied (list such an input as excluded to see what it changes, or refit without it)"
    )


def _not_varied(columns: Sequence[str], words: Words) -> str:
    return f"The trial did not vary {words.columns(columns, _MOST_COLUMNS, 'or')}"


def _it_or_each(columns: Sequence[str]) -> str:
    return "it" if len(columns) == 1 else "each"
