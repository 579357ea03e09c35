"""Findings about the policy tests."""

from collections import Counter
from collections.abc import Iterator

from evenhand.analyses.policy.results import PolicyResult
from evenhand.analyses.policy.words import against_limit, tally, title_of
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.result import Audit
from evenhand.text.wording import series

SECTION = "suite"
_HEADLINES = {
    "failed": "failed",
    "not_evaluable": "could not be evaluated",
    "error": "could not be run",
}


def policy_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    suite = audit.suite
    if suite is None:
        return
    seen = Counter[str]()
    for result in suite.results:
        identity = f"policy/{result.name}/{result.about}"
        seen[identity] += 1
        if not result.passed:
            yield _missed_test_finding(result, f"{identity}/{seen[identity]}")
    yield Finding(
        id="policy",
        level="note",
        section=SECTION,
        headline=f"Policy tests: {tally(suite)}.",
        detail=f"The limits are those of the suite '{suite.name}'. A pass says only that they were "
        "kept on this data.",
    )


def _missed_test_finding(result: PolicyResult, identity: str) -> Finding:
    missed = [against_limit(measure) for measure in result.measures if not measure.is_met]
    reason = f"{series(missed, limit=3)}." if missed else result.detail
    return Finding(
        id=identity,
        level="flag" if result.status == "failed" else "caution",
        section=SECTION,
        headline=f"The policy test '{title_of(result)}' {_HEADLINES[result.status]}.",
        detail=" ".join([reason, *result.notes]),
    )
