"""Suites as modeltest's YAML. A type is only ever looked up in the table here, never imported."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import yaml
from pydantic import Field

from evenhand.analyses.policy import (
    audit_limits,
    data_quality,
    drift,
    fairness,
    like_for_like,
    no_worse,
    performance,
    proved_rules,
    reliance,
    score_limits,
)
from evenhand.analyses.policy.base import PolicyTest
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.results import SuiteResult
from evenhand.errors import InputError, suggestion
from evenhand.settings.field_types import Name, Settings
from evenhand.storage.yaml_files import parse_yaml, validated

TYPES: dict[str, type[PolicyTest]] = {
    "statistical_parity": fairness.StatisticalParityTest,
    "equal_opportunity": fairness.EqualOpportunityTest,
    "equalized_odds": fairness.EqualizedOddsTest,
    "no_flagged_group": audit_limits.NoFlaggedGroupTest,
    "no_group_worse": no_worse.NoGroupWorseTest,
    "adjusted_gap": like_for_like.AdjustedGapTest,
    "within_strata_gap": like_for_like.WithinStrataGapTest,
    "amount_gap": like_for_like.AmountGapTest,
    "proxy_auroc": audit_limits.ProxyAurocTest,
    "excluded_no_effect": reliance.ExcludedNoEffectTest,
    "burden_fairness": score_limits.BurdenFairnessTest,
    "robustness_score": score_limits.RobustnessScoreTest,
    "explainability_score": score_limits.ExplainabilityScoreTest,
    "specs_proved": proved_rules.SpecsProvedTest,
    "minimum_accuracy": performance.MinimumAccuracyTest,
    "group_performance": performance.GroupPerformanceTest,
    "confidence_threshold": performance.ConfidenceThresholdTest,
    "robustness": performance.RobustnessTest,
    "feature_dominance": reliance.FeatureDominanceTest,
    "top_features": reliance.TopFeaturesTest,
    "data_invariant": data_quality.DataInvariantTest,
    "no_null": data_quality.NoNullTest,
    "data_drift": drift.DataDriftTest,
    "ks": drift.KSTest,
}
_ALIASES = {
    "protected": "protected_col",
    "group": "group_col",
    "features": "feature_cols",
    "columns": "feature_cols",
}


class _Entry(Settings):
    type: Name
    params: dict[str, Any] = Field(default_factory=dict)


class _Body(Settings):
    name: Name = "suite"
    tests: Annotated[tuple[Any, ...], Field(max_length=1000)] = ()


@dataclass(frozen=True)
class Suite:
    name: str
    tests: tuple[PolicyTest, ...]

    @property
    def needs_training_data(self) -> bool:
        return any(isinstance(test, drift.DriftTest) for test in self.tests)

    def run(self, context: PolicyContext) -> SuiteResult:
        results = []
        for done, test in enumerate(self.tests):
            context.executor.progress("Running policy tests", done, len(self.tests))
            results.append(test.result(context))
        return SuiteResult(name=self.name, results=tuple(results))

    def to_yaml(self) -> str:
        names = {kind: name for name, kind in TYPES.items()}
        tests = [
            {"type": names[type(test)], "params": test.model_dump(mode="json", exclude_unset=True)}
            for test in self.tests
        ]
        return yaml.safe_dump(
            {"suite": {"name": self.name, "tests": tests}}, sort_keys=False, allow_unicode=True
        )


def read_suite(content: bytes, name: str) -> Suite:
    """Read a list of tests, which may stand alone, under 'tests', or under 'suite: tests'."""
    if name.endswith(".py"):
        raise InputError(f"{name} is a program, and a suite never runs code. Write it as YAML.")
    document = parse_yaml(content, name) or {}
    if isinstance(document, dict) and "suite" in document:
        if "tests" in document:
            raise InputError(
                f"{name} has 'tests' beside 'suite', where they would not run. Indent them."
            )
        document = document["suite"] or {}
    if isinstance(document, list):
        document = {"tests": document}
    body = validated(_Body, document, name)
    if not body.tests:
        raise InputError(
            f"{name} has no tests, so it cannot pass. List some under 'suite: tests:'."
        )
    tests = [
        build_test(entry, f"{name}, test {number}")
        for number, entry in enumerate(body.tests, start=1)
    ]
    return Suite(body.name, tuple(tests))


def build_test(content: object, where: str) -> PolicyTest:
    """Make a test from one entry of a suite. `where` names the entry in errors."""
    entry = validated(_Entry, content, where)
    if entry.type not in TYPES:
        never = " A suite never imports code." if re.search("[:.]", entry.type) else ""
        raise InputError(
            f"{where}: there is no type '{entry.type}'.{never} {suggestion(entry.type, TYPES)}"
        )
    kind = TYPES[entry.type]
    where = f"{where} ({entry.type})"
    return validated(kind, _resolve_aliases(entry.params, kind, where), where)


def _resolve_aliases(params: dict[str, Any], kind: type[PolicyTest], where: str) -> dict[str, Any]:
    """Rename parameters to the test's fields. An unknown one stays as typed, for its error."""
    resolved: dict[str, Any] = {}
    for typed, value in params.items():
        key = _ALIASES.get(typed, typed)
        if key == "feature_cols" and "columns" in kind.model_fields:
            key = "columns"
        if key in resolved:
            raise InputError(f"{where}: '{key}' is given twice, once as '{typed}'.")
        if key in kind.model_fields:
            resolved[key] = value
        else:
            resolved[typed] = value
    return resolved
