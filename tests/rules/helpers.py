"""Writing rules for tests, and putting them to a model."""

import json
from dataclasses import replace
from pathlib import Path

import joblib

from evenhand.analyses.rules.binding import bind_rules
from evenhand.analyses.rules.formulas import OutcomeRule
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.analyses.rules.standalone import standalone_proof_context
from evenhand.analyses.rules.typed import parse_rule
from evenhand.analyses.rules.verifier import verify
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare


def typed(text, outcome="good"):
    """A typed rule, as a list of one JSON entry."""
    rule = OutcomeRule("rule", outcome, parse_rule(text, "rule"))
    return json.loads(write_specs([rule]))


def change(feature, never, outcome="1"):
    """A pair rule, as a list of one JSON entry."""
    return [{"feature": feature, "never": never, "outcome": outcome}]


def write_rules(path, outcome, *texts):
    """Write typed rules to a file, each named by its text, and return the path."""
    rules = [OutcomeRule(text, outcome, parse_rule(text, text)) for text in texts]
    path.write_text(write_specs(rules))
    return path


def rules_from(entries):
    return read_specs(json.dumps(entries).encode(), "specs.json")


def context_of(model, frame, rules=(), **keys):
    if isinstance(model, Path):
        keys["model"] = model
        model = None
    definition = definition_from(keys)
    inputs = load_inputs(definition, Path(), model, frame)
    return proof_context_for(prepare(definition, inputs), rules)


def verdicts(model, frame, entries, uses_rows=False, **keys):
    """The result for each rule, in the frame's domain.

    By default the rows are not tried, since they would settle most false rules before the prover.
    """
    rules = rules_from(entries)
    context = replace(context_of(model, frame, rules, **keys), has_data=uses_rows)
    return verify(bind_rules(rules, context), Executor(1)).results


def verdicts_without_data(folder, model, entries, **keys):
    """The result for each rule, in the domain that the model itself knows."""
    path = folder / "model.joblib"
    joblib.dump(model, path)
    rules = rules_from(entries)
    context, _ = standalone_proof_context(definition_from(keys | {"model": path}), rules)
    return verify(bind_rules(rules, context), Executor(1)).results
