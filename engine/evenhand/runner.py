"""Runs the analyses that a definition asks for, in order, and gathers them into an Audit."""

from collections.abc import Iterator, Sequence
from functools import partial
from time import perf_counter
from typing import Any

from evenhand.counterfactuals.analysis import analyse_counterfactuals
from evenhand.counterfactuals.planning import constraints_of
from evenhand.definition import Definition
from evenhand.execution import Executor
from evenhand.findings.assembly import with_findings
from evenhand.findings.inputs import input_findings
from evenhand.forecast import duration_in_words
from evenhand.groups.analysis import analyse_groups
from evenhand.groups.grouping import Grouping, build_groupings
from evenhand.groups.results import Group
from evenhand.inputs import Inputs
from evenhand.models.decisions import Decisions, SavedDecisions
from evenhand.models.refitting import out_of_fold
from evenhand.proxy.analysis import analyse_invariance, analyse_proxies
from evenhand.result import Audit
from evenhand.scope import describe_scope
from evenhand.subject import Subject, prepare
from evenhand.suites.context import Context
from evenhand.suites.suite_files import read_suite
from evenhand.verification.claims import bind_claims
from evenhand.verification.setting import setting_for
from evenhand.verification.spec_files import read_specs
from evenhand.verification.verifier import verify


def run_audit(definition: Definition, inputs: Inputs, executor: Executor) -> Audit:
    *_, finished = audit_in_stages(definition, inputs, executor)
    return finished


def audit_in_stages(definition: Definition, inputs: Inputs, executor: Executor) -> Iterator[Audit]:
    """The audit so far, after each analysis. The quick ones come first."""
    executor.progress("Checking the model and the data", 0, 1)
    specs = read_specs(*inputs.sources.read("specs", definition.specs)) if definition.specs else ()
    suite = (
        read_suite(*inputs.sources.read("suite", definition.suite)) if definition.suite else None
    )
    subject = prepare(definition, inputs)
    groupings = build_groupings(subject.frame, definition.groups)
    searches = "counterfactuals" in definition.sections and subject.model is not None
    if searches:
        # A contradiction in the constraints should stop the audit now, not minutes from now.
        constraints_of(subject)

    claims = bind_claims(specs, setting_for(subject, specs)) if specs else []
    if subject.model is not None and executor.is_watched:
        duration = duration_in_words(subject.model, subject.frame, definition, executor.jobs)
        executor.progress(f"Pre-flight passed. The audit should take {duration}", 0, 1)
    decisions = _group_decisions(subject, executor)
    audit = Audit(
        title=definition.title,
        definition=definition.as_public_keys(),
        scope=describe_scope(subject, inputs, groupings, decisions),
    )
    warnings, started = input_findings(subject, inputs), perf_counter()

    def finish(section: str, **results: Any) -> Audit:
        nonlocal audit, started
        seconds = audit.seconds | {section: perf_counter() - started} | results.pop("seconds", {})
        audit = with_findings(audit.model_copy(update=results | {"seconds": seconds}), warnings)
        started = perf_counter()
        return audit

    yield with_findings(audit, warnings)
    if "groups" in definition.sections:
        executor.progress("Measuring groups", 0, 1)
        found = analyse_groups(groupings, subject.rule, decisions, subject.truth, definition)
        yield finish("groups", groupings=found.groupings, groups=found.groups)
    if "proxy" in definition.sections:
        proxies = analyse_proxies(subject, groupings, executor)
        yield finish(
            "proxy",
            proxy=proxies,
            invariance=analyse_invariance(subject, executor, definition.protected),
        )
    if searches:
        yield finish("counterfactuals", **_search(subject, groupings, audit.groups, executor))
    if claims:
        yield finish("verification", verification=verify(claims, executor))
    if suite is not None:
        again = partial(run_audit, inputs=inputs, executor=executor)
        context = Context(definition, inputs, executor, again, within=(subject, decisions, audit))
        yield finish("suite", suite=suite.run(context))


def _group_decisions(subject: Subject, executor: Executor) -> Decisions:
    folds, model, truth = subject.definition.out_of_fold, subject.model, subject.truth
    if not folds or model is None or truth is None:
        return subject.decisions
    executor.progress("Refitting the model in each fold", 0, 1)
    seed = subject.definition.seed
    return executor.cached(
        (subject.fingerprint, subject.definition.label, folds, seed),
        SavedDecisions,
        lambda: SavedDecisions.of(
            out_of_fold(model, subject.rule, subject.frame, truth, folds, seed)
        ),
    ).restore()


def _search(
    subject: Subject, groupings: Sequence[Grouping], groups: Sequence[Group], executor: Executor
) -> dict[str, Any]:
    found = analyse_counterfactuals(subject, groupings, executor)
    burdens = {(entry.grouping, entry.group): entry.burden for entry in found.summary.burdens}

    def with_burden(group: Group) -> Group:
        burden = burdens.get((group.grouping, group.group))
        return group.model_copy(
            update={"metrics": group.metrics.model_copy(update={"burden": burden})}
        )

    return {
        "groups": tuple(map(with_burden, groups)),
        "scores": found.scores,
        "search": found.summary,
        "counterfactuals": found.counterfactuals,
        "explained": found.explained,
        "seconds": {"search": found.search_seconds},
    }
