"""A policy test's numbers in words."""

import shlex

import numpy as np

from evenhand.analyses.policy.results import Measure, PolicyResult, SuiteResult
from evenhand.definition import Definition
from evenhand.text.safe_text import shortened
from evenhand.text.wording import spell

STATUSES = {
    "passed": "Passed",
    "failed": "Failed",
    "not_evaluable": "Not evaluable",
    "error": "Error",
}
DEFINITION_FILE = "audit.yaml"


def figure(measure: Measure) -> str:
    """The measured value, with as many digits as keep it on its own side of the limit."""
    side = np.sign(measure.value - measure.limit)
    for digits in range(3, 18):
        text = f"{measure.value:.{digits}g}"
        if np.sign(float(text) - measure.limit) == side:
            break
    return f"{measure.value:,.0f}" if "e+" in text else text


def against_limit(measure: Measure) -> str:
    """The measure's name and value, and what its limit asks."""
    return f"{measure.name}: {figure(measure)} (must be {measure.bound} {spell(measure.limit)})"


def supporting_lines(result: PolicyResult) -> list[str]:
    """What stands behind a test's status: its measures, their figures and its notes."""
    lines = [against_limit(measure) for measure in result.measures]
    if result.values:
        lines.append("; ".join(f"{name} {value:.4g}" for name, value in result.values.items()))
    return [*lines, *result.notes]


def tally(suite: SuiteResult) -> str:
    """How many tests ended in each status, such as '3 passed, 1 failed'."""
    statuses: list[str] = [result.status for result in suite.results]
    return ", ".join(
        f"{statuses.count(status)} {word.lower()}"
        for status, word in STATUSES.items()
        if status in statuses or status == "passed"
    )


def validate_command(definition: Definition) -> str | None:
    """The command that gives an audit's verdict again; None if it was not made from files."""
    if not definition.suite or not definition.data:
        return None
    words = ["evenhand", "validate", "--settings", DEFINITION_FILE]
    files = {"--suite": definition.suite, "--model": definition.model, "--data": definition.data}
    for option, name in files.items():
        # A name that cannot be shown as it is stays in the definition, which has it too.
        if name and shortened(name) == name:
            words += [option, name]
    return shlex.join(words)
