"""A policy test's numbers in words."""

import re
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


def title_of(result: PolicyResult) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", result.name.removesuffix("Test")).capitalize()
    return words.replace("auroc", "AUROC").replace("Ks", "KS") + (
        f" by {result.about}" if result.about else ""
    )


def figure(measure: Measure) -> str:
    """With as many digits as keep it on its own side of the limit."""
    texts = [f"{measure.value:.{digits}g}" for digits in range(3, 18)]
    shown = next(
        text
        for text in texts
        if np.sign(float(text) - measure.limit) == np.sign(measure.value - measure.limit)
    )
    return f"{measure.value:,.0f}" if "e+" in shown else shown


def against_limit(measure: Measure) -> str:
    return f"{measure.name}: {figure(measure)} (must be {measure.bound} {spell(measure.limit)})"


def supporting_lines(result: PolicyResult) -> list[str]:
    values = "; ".join(f"{name} {value:.4g}" for name, value in result.values.items())
    return [*map(against_limit, result.measures), *[values] * bool(values), *result.notes]


def tally(suite: SuiteResult) -> str:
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
