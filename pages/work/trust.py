"""What a draft would run or call, which the visitor must agree to first."""

import json
from dataclasses import dataclass
from typing import Literal, TypeAlias

from evenhand.models.loading import may_run_code
from evenhand.settings.model_options import is_address, without_secrets
from pages.work.draft import Draft

Ability: TypeAlias = Literal["pickle", "hosted", "python"]


@dataclass(frozen=True)
class Risk:
    ability: Ability
    # What is agreed to: a file's hash, an address with its headers, or a program's path.
    identity: str
    warning: str


def risks_of(draft: Draft) -> list[Risk]:
    """List all that reading this draft's files would run or call."""
    answers = draft.answers
    names = [answers.get("model"), *answers.get("modules", ()), *answers.get("compare", ())]
    names.append(answers.get("previous_model"))
    risks = []
    for name in filter(None, names):
        if is_address(name):
            risks.append(_address_risk(draft, name))
        elif name in draft.files and may_run_code(name):
            warning = f"Loading {name} runs the code inside it, with your permissions."
            risks.append(Risk("pickle", draft.files[name], warning))
    if python := answers.get("python"):
        risks.append(
            Risk("python", f"python {python}", f"The model is run by the program {python}.")
        )
    return risks


def untrusted(draft: Draft) -> list[Risk]:
    return [risk for risk in risks_of(draft) if risk.identity not in draft.trusted]


def header_variables(draft: Draft) -> list[str]:
    """List the environment variables whose values would be sent to a hosted model."""
    return sorted(draft.answers.get("hosted", {}).get("headers", {}).values())


def trusting_what_is_new(draft: Draft, before: Draft) -> Draft:
    """Copy a draft, agreeing to the risks that the visitor has just added with their own hands."""
    earlier = risks_of(before)
    return draft.trusting(*(risk.identity for risk in risks_of(draft) if risk not in earlier))


def _address_risk(draft: Draft, address: str) -> Risk:
    variables = header_variables(draft)
    warning = f"Your data's rows are sent to {without_secrets(address)}"
    if variables:
        warning += f", with the value of {' and '.join(variables)} from this machine"
    return Risk("hosted", json.dumps([address, variables]), f"{warning}.")
