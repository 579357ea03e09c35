"""Tables of the rules' verdicts, counterexamples and domain."""

from evenhand.analyses.rules.findings import evidence, verdict_in_words
from evenhand.analyses.rules.results import RuleResult, Verification
from evenhand.result import Audit
from evenhand.text import blocks, wording
from evenhand.text.blocks import Cell, Section, Table
from evenhand.text.wording import count, series

MEANING = (
    "Proved: no input in the domain breaks the rule. Violated: here is one that does. "
    "Unknown: neither could be shown."
)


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
    text = "This input was made up by the search."
    if result.row is not None:
        changes = (
            f", with {count(result.features_changed, 'feature')} changed"
            if result.features_changed
            else ""
        )
        text = f"This is row {result.row} of the data{changes}."
    if second := result.second_row:
        change = series(
            [f"{name} to {wording.cell(value)}" for name, value in second.changes.items()]
        )
        effect = "changes the decision"
        if second.scores:
            digits = next(
                n for n in range(3, 18) if len({f"{v:.{n}g}" for v in second.scores}) > 1 or n == 17
            )
            effect = "takes the score from {:.{n}g} to {:.{n}g}".format(*second.scores, n=digits)
        text += f" Changing {change} {effect}."
    return text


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
