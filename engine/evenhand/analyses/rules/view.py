"""How the rules are shown and exported."""

import json

from evenhand.analyses.rules.section import rules_section
from evenhand.analyses.views import CsvTable, Rows, View
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    return [
        "A tree or additive model is restated over the data's own columns and checked against the "
        "real model. Branch and bound over its trees, and the z3 solver for arithmetic, then cover "
        "every input in the domain, at the audit's cut-off. Any other model is only searched for a "
        "violation, and finding none is no proof. Arithmetic is exact in decimals. A comparison "
        "that divides by zero or reads a missing value is false."
    ]


def _rules(audit: Audit) -> Rows:
    if audit.verification is None:
        return
    for result in audit.verification.results:
        row = result.model_dump()
        for key in ("counterexample", "second_row"):
            if row[key]:
                row[key] = json.dumps(row[key], ensure_ascii=False)
        yield row


RULES_VIEW = View(
    name="verification",
    page="rules",
    title="Rules",
    section=rules_section,
    methods=_methods,
    tables=(CsvTable("rules.csv", _rules, lambda definition: definition.specs is not None),),
)
