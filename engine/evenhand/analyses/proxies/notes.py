"""Sentences on what the proxy audit and the invariance check could not look at."""

from collections.abc import Sequence

from evenhand.analyses.proxies.results import Invariance, Proxy
from evenhand.text.wording import count, series


def left_out_notes(proxy: Proxy) -> list[str]:
    """Sentences on the rows and groups that the probes could not judge."""
    notes = []
    if proxy.left_out:
        names = series(_quoted(proxy.left_out))
        notes.append(f"For {proxy.attribute}, {names} had too few rows to take part.")
    if proxy.not_singled_out:
        names = series(_quoted(proxy.not_singled_out))
        notes.append(f"For {proxy.attribute}, {names} had too few rows to be judged alone.")
    if proxy.missing_rows:
        rows = count(proxy.missing_rows, "row")
        notes.append(f"For {proxy.attribute}, {rows} with no value took no part.")
    return notes


def untried_notes(check: Invariance) -> list[str]:
    """Sentences on what was varied together, and on what was not tried."""
    notes = []
    has_stand_ins = any(column != check.attribute for column in check.varied)
    if check.is_input and has_stand_ins:
        notes.append(f"Varied together for {check.attribute}: {series(check.varied, 20)}.")
    if check.not_varied:
        pronoun = "it" if len(check.not_varied) == 1 else "them"
        notes.append(
            f"Not varied, since {check.attribute} does not determine {pronoun}: "
            f"{series(check.not_varied, 20)}."
        )
    if check.given_away_by:
        notes.append(
            f"Not varied, though {check.attribute} can be read off in full from each: "
            f"{series(check.given_away_by, 20)}."
        )
    near_copies = [column for column in check.near_copies if column not in check.given_away_by]
    # With no effect, they are named as the reason why the check is not evaluable.
    if near_copies and check.has_effect:
        notes.append(
            f"Not varied, though each all but gives {check.attribute} away or is made from it: "
            f"{series(near_copies, 20)}."
        )
    if check.values_untried and (check.is_input or check.is_unread_by_trial):
        notes.append(
            f"Not tried: {count(check.values_untried, 'more value')} of {check.attribute}."
        )
    return notes


def near_copy_reason(near_copies: Sequence[str]) -> str:
    """Why finding no change says nothing when the model reads these, and what to do about it."""
    names = series(_quoted(near_copies), 20)
    which = "which" if len(near_copies) == 1 else "each of which"
    return (
        f"the model reads {names}, {which} all but gives it away or is made from it, and was not "
        "varied (list such an input as excluded to see what it changes, or refit without it)"
    )


def _quoted(names: Sequence[str]) -> list[str]:
    return [f"'{name}'" for name in names]
