"""The cut-offs that would close the flagged gaps, as a table and as sentences."""

from evenhand.analyses.cut_offs.closing import closing_cut_off, was_searched
from evenhand.analyses.cut_offs.results import ClosingCutOff, CutOffCurves
from evenhand.analyses.cut_offs.words import cut_off_text, rule_in_words
from evenhand.analyses.groups.results import Group, flags
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.text import blocks
from evenhand.text.blocks import Cell, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, amount, beside, capital, count, percent, series

_MOST_NAMED = 6


def _closings(audit: Audit) -> list[tuple[Group, ClosingCutOff]]:
    """Each flagged group whose gap some cut-off closes, with that cut-off."""
    return [
        (group, closing)
        for group in flags(audit.groups)
        if (closing := closing_cut_off(audit, group.grouping, group.group))
    ]


def closing_table(audit: Audit, curves: CutOffCurves) -> Table | None:
    """The cut-off that closes each flagged gap, and its price. None where there is none."""
    found = _closings(audit)
    if not found:
        return None
    words = words_of(audit)
    terms = words.terms
    screen = float(exact(definition_of(audit).screen))
    columns = ["To close the gap for", "Cut-off", "Ratio there", f"All {terms.approved}"]
    note = (
        f"{capital(terms.people)} are {rule_in_words(audit, curves)} the cut-off. "
        f"Each is the nearest of those tried at which the ratio reaches {screen:g}. It was "
        "chosen on this data, and where its interval starts below that, the gap may remain."
    )
    if curves.costs:
        columns += ["Unfavourable outcomes", "Expected cost"]
        note += f" Unfavourable outcomes are a share of those {terms.approved}."
        note += f" Cost is for each {terms.person}, at the prices set for the two kinds of error."
    else:
        note += " What it would cost is unknown."
    in_use = "" if curves.own is None else f"now {cut_off_text(curves.own)}"
    rows = []
    for group, closing in found:
        row: list[Cell | str] = [
            capital(words.group(group.grouping, group.group)),
            Cell(text=cut_off_text(closing.cut_off, digits=15), detail=in_use),
            blocks.estimate_cell(closing.ratio, beside(screen)),
            _against_now(closing.approval_rate, closing.approval_rate_now, percent),
        ]
        if curves.costs:
            row.append(_against_now(closing.bad_rate, closing.bad_rate_now, percent))
            row.append(_against_now(closing.cost, closing.cost_now, amount))
        rows.append(row)
    return blocks.table("The cut-off that closes each flagged gap", columns, rows, note=note)


def _against_now(there: float | None, now: float | None, show: Format) -> Cell:
    text = "unknown" if there is None else show(there)
    return Cell(text=text, detail="" if now is None else f"now {show(now)}")


def unclosed_in_words(audit: Audit) -> list[str]:
    """Sentences on the flagged gaps that no cut-off closes, or of which the curves cannot tell."""
    words = words_of(audit)
    unclosed = []
    unknown = []
    for group in flags(audit.groups):
        if group.is_probable:
            continue
        if not was_searched(audit, group.grouping, group.group):
            unknown.append(group)
        elif closing_cut_off(audit, group.grouping, group.group) is None:
            unclosed.append(group)
    sentences = []
    if unclosed:
        sentences.append(
            f"None of the cut-offs tried closes the gap for {_named(words, unclosed)}, unless "
            f"nearly everyone or hardly anyone is {words.terms.approved}."
        )
    if unknown:
        sentences.append(
            f"It is unknown whether a cut-off would close the gap for {_named(words, unknown)}. "
            "None was looked for, as where a group is too small or the scores do not show its gap."
        )
    return sentences


def _named(words: Words, groups: list[Group]) -> str:
    phrases = [words.group(group.grouping, group.group) for group in groups[:_MOST_NAMED]]
    if others := len(groups) - len(phrases):
        phrases.append(count(others, "other flagged group"))
    return series(phrases, limit=len(phrases), conjunction="or")
