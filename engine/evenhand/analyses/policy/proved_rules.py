"""The test that a model's rules are proved."""

from pathlib import Path

from evenhand.analyses.policy.base import Judgement, PolicyTest
from evenhand.analyses.policy.context import Context
from evenhand.analyses.rules.binding import bind_claims
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.results import Verification
from evenhand.analyses.rules.rule_files import read_specs
from evenhand.analyses.rules.verifier import verify
from evenhand.errors import InputError, listing
from evenhand.settings.field_types import Name


class SpecsProvedTest(PolicyTest):
    """Every rule is proved: those of the audit, or those in the file that specs names."""

    specs: Name | None = None

    def judge(self, context: Context, judgement: Judgement) -> None:
        results = self._verification(context).results
        for one in results:
            if one.is_vacuous:
                judgement.notes.append(f"The proof of '{one.name}' is vacuous.")
            if one.verdict == "proved" and one.reason:
                judgement.notes.append(f"'{one.name}' says little: {one.reason}.")
        if unknown := [one.name for one in results if one.verdict == "unknown"]:
            judgement.cannot_tell(f"{listing(unknown)} could not be decided")
        broken = [one.name for one in results if one.verdict == "violated"]
        judgement.at_most("rules violated", len(broken), 0, f"Rules violated: {listing(broken)}")

    def _verification(self, context: Context) -> Verification:
        definition = context.definition
        if self.specs:
            path = Path(definition.suite or "").parent / self.specs
        elif context.enclosing and context.enclosing.results.verification:
            return context.enclosing.results.verification
        elif definition.specs:
            path = Path(definition.specs)
        else:
            raise InputError("There are no rules to prove. Name their file with 'specs'.")
        specs = read_specs(*context.inputs.sources.read("specs", path))
        setting = proof_context_for(context.subject_with_model, specs)
        return verify(bind_claims(specs, setting), context.executor)
