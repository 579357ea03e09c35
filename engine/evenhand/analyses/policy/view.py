"""How the policy tests are shown and exported."""

from evenhand.analyses.policy.results import Measure
from evenhand.analyses.policy.section import HOW_TO_REPEAT, command_for, policy_section
from evenhand.analyses.views import CsvTable, Rows, View
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    paragraphs = [
        "Each test holds a measured number against a limit from the policy, using the audit's own "
        "decisions. Rates are compared in exact fractions, so a value on its limit passes. A test "
        "takes no account of chance unless it says so."
    ]
    if audit.suite and any(result.about for result in audit.suite.results):
        paragraphs[0] += (
            " Every group counts however small, unless the policy leaves it out; small groups are "
            "named."
        )
    if command := command_for(audit):
        paragraphs.append(f"{HOW_TO_REPEAT} {command}")
    return paragraphs


def _policy(audit: Audit) -> Rows:
    for result in audit.suite.results if audit.suite else ():
        row = {"test": result.name} | result.model_dump(include={"about", "status", "detail"})
        measures = [measure.model_dump() for measure in result.measures]
        for measure in measures or [dict.fromkeys(Measure.model_fields)]:
            yield row | measure | {"notes": " ".join(result.notes)}


POLICY_VIEW = View(
    name="suite",
    page="policy",
    title="Policy tests",
    section=policy_section,
    methods=_methods,
    tables=(CsvTable("policy.csv", _policy, lambda definition: definition.suite is not None),),
    needs_known_groups=False,
    weighting="Each test says whether it is weighted by {weight}.",
)
