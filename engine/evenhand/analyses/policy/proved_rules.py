"""The test that a model's rules are proved."""

from pathlib import Path

from pydantic import Field

from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.rules.analysis import read_rules, verified_rules
from evenhand.analyses.rules.results import Verification
from evenhand.analyses.rules.verifier import verify
from evenhand.errors import listing, with_remedy
from evenhand.settings.field_types import Name


class SpecsProvedTest(PolicyTest):
    """Every rule of the audit is proved, or every rule in a file that the test names."""

    title = "All rules proved"

    specs: Name | None = Field(
        None, title="File of rules", description="By default the audit's rules."
    )

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        results = self._verification(context).results
        for one in results:
            if one.is_vacuous:
                judgement.notes.append(f"The proof of the rule '{one.name}' is vacuous.")
            if one.verdict == "proved" and one.reason:
                judgement.notes.append(f"The rule '{one.name}' says little: {one.reason}.")
        if unknown := [one.name for one in results if one.verdict == "unknown"]:
            judgement.cannot_tell(f"{listing(unknown)} could not be decided")
        broken = [one.name for one in results if one.verdict == "violated"]
        judgement.at_most("rules violated", len(broken), 0, f"Rules violated: {listing(broken)}")

    def _verification(self, context: PolicyContext) -> Verification:
        definition = context.definition
        if not self.specs and not definition.specs:
            raise with_remedy(
                "There are no rules to prove.",
                "Name their file with 'specs'.",
                in_form="Add some on the Rules page.",
            )
        if context.subject.model is None:
            raise NotEvaluableError("it needs a model to ask")
        if not self.specs:
            return verified_rules(context.audit)
        beside_the_suite = Path(definition.suite or "").parent / self.specs
        return verify(read_rules(context.audit, beside_the_suite), context.executor)
