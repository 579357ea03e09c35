"""Runs the analyses that a definition asks for, in order, and gathers them into an Audit."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any, TypeAlias

from evenhand.analyses.alternatives.analysis import search_alternatives
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.assembly import with_findings
from evenhand.analyses.comparison.analysis import Contender, compare_models
from evenhand.analyses.comparison.rivals import prepare_rival
from evenhand.analyses.counterfactuals.analysis import (
    CounterfactualAnalysis,
    analyse_counterfactuals,
)
from evenhand.analyses.counterfactuals.burden import burden_contrasts
from evenhand.analyses.counterfactuals.planning import constraints_of
from evenhand.analyses.cut_offs.analysis import analyse_cut_offs
from evenhand.analyses.drivers.analysis import analyse_drivers
from evenhand.analyses.forecast import duration_in_words
from evenhand.analyses.groups.analysis import analyse_groups
from evenhand.analyses.groups.contrasts import adjust
from evenhand.analyses.groups.results import Contrast, Group, GroupAnalysis
from evenhand.analyses.policy.context import Context, EnclosingAudit
from evenhand.analyses.policy.suite_files import read_suite
from evenhand.analyses.proxies.analysis import (
    SPREAD_FROM_ROWS,
    analyse_invariance,
    analyse_proxies,
    with_effects,
)
from evenhand.analyses.reasons.analysis import analyse_reasons, with_reasons
from evenhand.analyses.reconciliation.overrides import override_contrasts, reconcile
from evenhand.analyses.rules.binding import bind_claims
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.rule_files import read_specs
from evenhand.analyses.rules.verifier import verify
from evenhand.attribution.rows import AttributedRows
from evenhand.definition import Definition
from evenhand.errors import UnavailableError
from evenhand.result import Audit
from evenhand.runtime.execution import Executor
from evenhand.settings.model_options import without_secrets
from evenhand.subject.grouping import build_groupings
from evenhand.subject.input_findings import input_findings
from evenhand.subject.inputs import Inputs
from evenhand.subject.population import Population
from evenhand.subject.recorded_findings import recorded_findings
from evenhand.subject.scope import describe_scope
from evenhand.subject.subject import group_decisions, prepare

# An analysis returns the fields of the Audit that it fills.
_Fields: TypeAlias = dict[str, Any]


def run_audit(definition: Definition, inputs: Inputs, executor: Executor) -> Audit:
    return deque(audit_in_stages(definition, inputs, executor), maxlen=1)[0]


def audit_in_stages(definition: Definition, inputs: Inputs, executor: Executor) -> Iterator[Audit]:
    """The audit so far: after every check of the inputs, and then after each analysis."""
    executor.progress("Checking the model and the data", 0, 1)
    with executor.waking_helpers(_needs_helpers(definition, inputs)):
        run = _Run(definition, inputs, executor)
    about_inputs = [*input_findings(run.subject, inputs), *recorded_findings(run.subject)]
    yield with_findings(run.audit, about_inputs)
    for section, analyse in run.analyses():
        started, audit = perf_counter(), run.audit
        try:
            fields = analyse()
        except UnavailableError as error:
            fields = {"unavailable": audit.unavailable | {section: str(error)}}
        seconds = audit.seconds | {section: perf_counter() - started} | fields.pop("seconds", {})
        run.audit = audit.model_copy(
            update=fields | {"seconds": seconds, "analyses": (*audit.analyses, section)}
        )
        yield with_findings(run.audit, about_inputs)


def _needs_helpers(definition: Definition, inputs: Inputs) -> bool:
    """The exact search alone does not, since it runs in threads."""
    is_genetic = (
        "counterfactuals" in definition.sections and definition.counterfactuals.method == "search"
    )
    is_probed = "proxy" in definition.sections and len(definition.groups) > 1
    return len(inputs.table.frame) >= SPREAD_FROM_ROWS and (is_genetic or is_probed)


class _Run:
    """Making one checks every input, so that a mistake stops the audit now and not later."""

    def __init__(self, definition: Definition, inputs: Inputs, executor: Executor) -> None:
        self.definition, self.inputs, self.executor = definition, inputs, executor
        specs = (
            read_specs(*inputs.sources.read("specs", definition.specs)) if definition.specs else ()
        )
        self.suite = (
            read_suite(*inputs.sources.read("suite", definition.suite))
            if definition.suite
            else None
        )
        self.subject = subject = prepare(definition, inputs)
        self.groupings = build_groupings(subject.frame, definition.groups)
        self.population = Population(
            len(subject.frame), self.groupings, subject.truth, definition.small_n
        )
        self.searches = "counterfactuals" in definition.sections and subject.model is not None
        if self.searches:
            constraints_of(subject)
        self.claims = bind_claims(specs, proof_context_for(subject, specs)) if specs else []
        self.rivals = [
            (without_secrets(name), prepare_rival(subject, inputs, name))
            for name in dict.fromkeys(definition.compare)
        ]
        if subject.model is not None and executor.is_watched:
            duration = duration_in_words(subject.model, subject.frame, definition, executor.jobs)
            executor.progress(f"Pre-flight passed. The audit should take {duration}", 0, 1)
        self.decisions = group_decisions(subject, executor)
        # Those of the model, for the analyses that change it or its cut-off.
        self.model_decisions = self.decisions
        reconciliation = None
        if subject.record is not None:
            self.model_decisions = subject.decisions
            reconciliation = reconcile(subject.record, subject.decisions, self.groupings)
        self.attributed = AttributedRows(subject, self.population, executor)
        self.search: CounterfactualAnalysis | None = None
        scope = describe_scope(subject, inputs, self.groupings, self.decisions)
        self.audit = Audit(
            title=definition.title,
            definition=definition.as_public_keys(),
            scope=scope,
            reconciliation=reconciliation,
        )

    def analyses(self) -> list[tuple[str, Callable[[], _Fields]]]:
        """The quick ones come first, and the policy tests last, since they read the others."""
        asked: dict[str, bool] = {
            **dict.fromkeys(map(str, self.definition.sections), True),
            "counterfactuals": self.searches,
            "verification": bool(self.claims),
            "alternatives": self.definition.alternatives is not None,
            "comparison": bool(self.rivals),
            "suite": self.suite is not None,
        }
        order = (
            "groups",
            "cut_offs",
            "proxy",
            "counterfactuals",
            "drivers",
            "reasons",
            "verification",
            "alternatives",
            "comparison",
            "suite",
        )
        return [(section, getattr(self, f"_{section}")) for section in order if asked.get(section)]

    @cached_property
    def group_analysis(self) -> GroupAnalysis:
        self.executor.progress("Measuring groups", 0, 1)
        subject = self.subject
        return analyse_groups(self.population, subject.rule, self.decisions, self.definition)

    def _groups(self) -> _Fields:
        analysis = self.group_analysis
        contrasts = list(analysis.contrasts)
        if self.audit.reconciliation is not None:
            contrasts += override_contrasts(self.audit.reconciliation, analysis)
        return dict(analysis) | {"contrasts": self._with_contrasts(contrasts)}

    def _with_contrasts(self, more: list[Contrast]) -> tuple[Contrast, ...]:
        """The audit's contrasts so far and some more, adjusted as one family."""
        return adjust([*self.audit.contrasts, *more], self.group_analysis.groupings)

    def _cut_offs(self) -> _Fields:
        subject = self.subject
        decisions = self.model_decisions
        if (record := subject.record) is not None and record.definition.score:
            # The cut-off that the user can move is the one on the recorded score.
            subject = replace(subject, definition=record.definition, rule=record.rule)
            decisions = record.decisions
        curves = analyse_cut_offs(subject, decisions, self.population, self.group_analysis)
        if curves is None:
            raise UnavailableError(
                "there is no probability, score column or one-way prediction to set a cut-off on"
            )
        return {"cut_offs": curves}

    def _proxy(self) -> _Fields:
        proxies = analyse_proxies(self.subject, self.groupings, self.executor)
        checks = list(analyse_invariance(self.subject, self.executor, self.definition.protected))
        if any(check.has_effect for check in checks):
            summaries = self.group_analysis.groupings
            checks = [with_effects(one, self.subject, self.groupings, summaries) for one in checks]
        return {"proxy": proxies, "invariance": tuple(checks)}

    def _counterfactuals(self) -> _Fields:
        self.search = found = analyse_counterfactuals(self.subject, self.population, self.executor)
        burdens = {(entry.grouping, entry.group): entry.burden for entry in found.summary.burdens}

        def with_burden(group: Group) -> Group:
            metrics = group.metrics.model_copy(
                update={"burden": burdens.get((group.grouping, group.group))}
            )
            return group.model_copy(update={"metrics": metrics})

        contrasts = []
        for summary in self.group_analysis.groupings:
            contrasts += burden_contrasts(
                found.summary.burdens, found.by_row.declined_distances, self.population, summary
            )
        return {
            "contrasts": self._with_contrasts(contrasts),
            "groups": tuple(map(with_burden, self.audit.groups)),
            "scores": found.scores,
            "search": found.summary,
            "counterfactuals": found.counterfactuals,
            "explained": found.explained,
            "seconds": {"search": found.search_seconds},
        }

    def _drivers(self) -> _Fields:
        if self.subject.model is None:
            raise UnavailableError("there is no model to ask")
        gaps, drivers = analyse_drivers(self.attributed, self.group_analysis)
        return {"score_gaps": gaps, "drivers": drivers}

    def _reasons(self) -> _Fields:
        approved = self.subject.decisions.approved
        if self.subject.model is None:
            raise UnavailableError("there is no model to ask")
        if approved is None or approved.all():
            raise UnavailableError(
                "no outcome counts as approval" if approved is None else "no one is declined"
            )
        summary, reasons = analyse_reasons(self.attributed)
        checks = tuple(with_reasons(check, self.attributed) for check in self.audit.invariance)
        return {"reason_summary": summary, "reasons": reasons, "invariance": checks}

    def _verification(self) -> _Fields:
        return {"verification": verify(self.claims, self.executor)}

    def _alternatives(self) -> _Fields:
        return {
            "alternatives": search_alternatives(
                self.attributed,
                self.group_analysis,
                self.model_decisions,
                self.definition.alternatives or AlternativeSettings(),
            )
        }

    def _comparison(self) -> _Fields:
        # Two models decline different rows, so searches of those alone cannot be paired.
        search = self.search if self.search and self.search.summary.scope != "declined" else None
        own, found = Contender(self.subject, self.model_decisions, search), []
        names = [Path(name).name for name, _ in self.rivals]
        for name, rival in self.rivals:
            theirs = (
                analyse_counterfactuals(rival, self.population, self.executor, like=search)
                if search
                else None
            )
            other = Contender(rival, group_decisions(rival, self.executor), theirs)
            found.append(
                compare_models(
                    name if names.count(Path(name).name) > 1 else Path(name).name,
                    own,
                    other,
                    self.population,
                    self.group_analysis,
                )
            )
        return {"comparisons": tuple(found)}

    def _suite(self) -> _Fields:
        assert self.suite is not None

        def again(definition: Definition) -> Audit:
            return run_audit(definition, self.inputs, self.executor)

        enclosing = EnclosingAudit(self.subject, self.decisions, self.audit)
        context = Context(self.definition, self.inputs, self.executor, again, enclosing)
        return {"suite": self.suite.run(context)}
