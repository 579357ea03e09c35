"""How the rules are shown and exported."""

import json

from evenhand.analyses.rules.findings import qualifier
from evenhand.analyses.rules.section import rules_section
from evenhand.analyses.views import CsvTable, Rows, View, id_column
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    results = audit.verification.results if audit.verification else ()
    sentences = []
    if any(result.verdict == "proved" and not qualifier(result) for result in results):
        sentences.append(
            "For a proof, the model is restated over the data's own columns and checked against "
            "the real model. Branch and bound over any trees, and the z3 solver for arithmetic, "
            "then cover every case in the domain, at the audit's cut-off."
        )
    if any(qualifier(result) for result in results):
        sentences.append(
            "A proof that is marked as vacuous, or as true of the domain alone, says nothing of "
            "how the model treats anyone."
        )
    if any(result.verdict == "violated" for result in results):
        sentences.append(
            "A case that breaks a rule is put to the real model before it is reported."
        )
    if any(result.tries is not None for result in results):
        sentences.append(
            "A rule that could not be proved was only searched for a violation, and finding none "
            "is no proof."
        )
    sentences.append(
        "Arithmetic is exact in decimals. A comparison that divides by zero or reads a missing "
        "value is false."
    )
    return [" ".join(sentences)]


def _rules(audit: Audit) -> Rows:
    if audit.verification is None:
        return
    for result in audit.verification.results:
        row = result.model_dump(exclude={"id"}) | id_column(audit, result.id)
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
    needs_known_groups=False,
    weighting="A rule holds or fails for any {person}, so {weight} plays no part here.",
)
