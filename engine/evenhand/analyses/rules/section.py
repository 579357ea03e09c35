"""Tables of the rules' verdicts, counterexamples and domain."""

from evenhand.analyses.rules.findings import evidence, verdict_in_words
from evenhand.analyses.rules.results import RuleResult, SecondRow, Verification
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Cell, Section, Table
from evenhand.text.wording import count, series

MEANING = (
    "Proved: no input in the domain breaks the rule. Violated: one that does was found. "
    "Unknown: neither could be shown."
)
# Enough significant digits to tell any two floats apart.
_FLOAT_DIGITS = 17


def verdict_table(verification: Verification) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(text=result.name, detail=result.rule),
            verdict_in_words(result),
            evidence(result),
        ]
        for result in verification.results
    ]
    return blocks.table(
        "Verdicts", ["Rule", "Verdict", "Evidence"], rows, wide=(0, 2), note=MEANING
    )


def origin_in_words(result: RuleResult) -> str:
    """Say where a counterexample comes from, and what its second row changes if it has one."""
    if result.row is None:
        text = "This input was made up by the search."
    elif result.features_changed:
        features = count(result.features_changed, "feature")
        text = f"This is row {result.row} of the data, with {features} changed."
    else:
        text = f"This is row {result.row} of the data."
    if result.second_row:
        text += f" {_second_row_in_words(result.second_row)}"
    return text


def _second_row_in_words(second: SecondRow) -> str:
    changes = [f"{name} to {wording.cell(value)}" for name, value in second.changes.items()]
    effect = "changes the decision"
    if second.scores:
        before, after = second.scores
        digits = _digits_to_tell_apart(before, after)
        effect = f"takes the score from {before:.{digits}g} to {after:.{digits}g}"
    return f"Changing {series(changes)} {effect}."


def _digits_to_tell_apart(first: float, second: float) -> int:
    """The fewest significant digits, from three up, at which two numbers read differently."""
    for digits in range(3, _FLOAT_DIGITS):
        if f"{first:.{digits}g}" != f"{second:.{digits}g}":
            return digits
    return _FLOAT_DIGITS


def counterexample_table(result: RuleResult) -> Table:
    rows = [[name, wording.cell(value)] for name, value in (result.counterexample or {}).items()]
    return blocks.table(
        f"Counterexample to '{result.name}'",
        ["Feature", "Value"],
        rows,
        wide=(0, 1),
        note=origin_in_words(result),
    )


def domain_table(verification: Verification) -> Table:
    rows = [list(entry) for entry in verification.ranges.items()]
    return blocks.table("Domain", ["Feature", "Values"], rows, wide=(1,), note=verification.domain)


def rules_section(audit: Audit) -> Section | None:
    if audit.verification is None:
        return None
    broken = [result for result in audit.verification.results if result.counterexample]
    content = (
        verdict_table(audit.verification),
        *map(counterexample_table, broken),
        domain_table(audit.verification),
    )
    return Section(key="verification", title="Rules", blocks=content)
