"""Tables of the rules' verdicts, counterexamples and domain."""

from evenhand.analyses.rules.findings import evidence, verdict_in_words
from evenhand.analyses.rules.results import RuleResult, SecondRow, Verification
from evenhand.result import Audit, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Mark, Point, Section, Table
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, count, row_in_words, series

MEANING = (
    "Proved: no case in the domain, which is the range of values listed, breaks the rule. "
    "Violated: one that does was found. Unknown: neither could be shown."
)
# Enough significant digits to tell any two floats apart.
_FLOAT_DIGITS = 17
_MARKS: dict[str, Mark] = {"proved": "plain", "violated": "flag", "unknown": "caution"}


def name_of(result: RuleResult, words: Words) -> str:
    return capital(words.value(result.name))


def breach_chart(verification: Verification, words: Words) -> Chart | None:
    """The share of people for whom each rule is broken; None if none is broken for anyone."""
    if not any(result.rows_breaking for result in verification.results):
        return None
    points = []
    for result in verification.results:
        text = capital(verdict_in_words(result))
        share = None
        if result.rows_checked:
            share = (result.rows_breaking or 0) / result.rows_checked
            text += f": {result.rows_breaking:,} of {result.rows_checked:,}"
        label = name_of(result, words)
        points.append(Point(label=label, text=text, value=share, mark=_MARKS[result.verdict]))
    caption = (
        f"The share of the {words.terms.people} checked for whom the model breaks the rule. A rule "
        "can hold for all of them and still be broken for someone else."
    )
    return blocks.chart("How often each rule is broken", caption, points, as_percent=True)


def verdict_table(verification: Verification, words: Words) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(text=name_of(result, words), detail=retold(result.rule, words)),
            capital(verdict_in_words(result)),
            retold(evidence(result), words),
        ]
        for result in verification.results
    ]
    return blocks.table(
        "Verdicts", ["Rule", "Verdict", "Evidence"], rows, wide=(0, 2), note=MEANING
    )


def origin_in_words(result: RuleResult, words: Words | None = None) -> str:
    """Say where a counterexample comes from, and what its second row changes if it has one.

    Without `words`, columns have the data's own names.
    """
    if result.row is None:
        text = "This case was made up by the search."
    elif result.features_changed:
        inputs = count(result.features_changed, "input")
        text = f"This is {row_in_words(result.row, result.id)} of the data, with {inputs} changed."
    else:
        text = f"This is {row_in_words(result.row, result.id)} of the data."
    if result.second_row:
        text += f" {_second_row_in_words(result.second_row, words)}"
    return text


def _second_row_in_words(second: SecondRow, words: Words | None) -> str:
    changes = []
    for name, value in second.changes.items():
        cell = wording.cell(value)
        changes.append(
            f"{words.column(name)} to {words.value(cell)}" if words else f"{name} to {cell}"
        )
    effect = "changes the decision"
    if second.scores:
        digits = _digits_to_tell_apart(*second.scores)
        before, after = (wording.significant(score, digits) for score in second.scores)
        effect = f"takes the score from {before} to {after}"
    return f"Changing {series(changes)} {effect}."


def _digits_to_tell_apart(first: float, second: float) -> int:
    """The fewest significant digits, from three up, at which two numbers read differently."""
    for digits in range(3, _FLOAT_DIGITS):
        if f"{first:.{digits}g}" != f"{second:.{digits}g}":
            return digits
    return _FLOAT_DIGITS


def counterexample_table(result: RuleResult, words: Words) -> Table:
    rows = [
        [capital(words.column(name)), words.value(wording.cell(value))]
        for name, value in (result.counterexample or {}).items()
    ]
    return blocks.table(
        f"{name_of(result, words)}: a case that breaks the rule",
        ["Input", "Value"],
        rows,
        wide=(0, 1),
        note=origin_in_words(result, words),
    )


def domain_table(verification: Verification, words: Words) -> Table:
    rows = [
        [capital(words.column(name)), retold(values, words)]
        for name, values in verification.ranges.items()
    ]
    note = retold(verification.domain, words)
    return blocks.table("Domain", ["Input", "Values"], rows, wide=(1,), note=note)


def rules_section(audit: Audit) -> Section | None:
    verification = audit.verification
    if verification is None:
        return None
    words = words_of(audit)
    content: list[Block] = []
    if chart := breach_chart(verification, words):
        content.append(chart)
    content.append(verdict_table(verification, words))
    broken = [result for result in verification.results if result.counterexample]
    content += [counterexample_table(result, words) for result in broken]
    content.append(domain_table(verification, words))
    return Section(key="verification", title="Rules", blocks=tuple(content))
