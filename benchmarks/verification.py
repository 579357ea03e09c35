"""Rules decided by Evenhand, Veritas and plain z3, and how the time grows with the trees."""

import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds, print_table, run_evenhand
from benchmarks.provers import veritas_prover, z3_prover
from benchmarks.rules import as_text, random_rules, rules_for
from benchmarks.setups import TREE_SETUPS, build
from evenhand.analyses.rules.binding import bind_rules
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.formulas import OutcomeRule
from evenhand.analyses.rules.in_trees import compile_search
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.prover import counterexample
from evenhand.analyses.rules.rule_files import write_specs
from evenhand.analyses.rules.typed import parse_rule
from evenhand.definition import definition_from
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare


@dataclass(frozen=True)
class Timing:
    verdicts: list[str]
    # Processor seconds for all the rules, and to make the model ready for them.
    seconds: float
    readying: float


def as_spec(rule):
    return OutcomeRule("rule", "1", parse_rule(as_text(rule), "rule"))


def evenhand_prover(setup):
    """Evenhand's prover alone, as for the peers: no row of the data may settle a rule."""
    definition = definition_from({})
    subject = prepare(definition, load_inputs(definition, Path(), setup.model, setup.frame))
    context = proof_context_for(subject, [])
    assert context.lowered
    assert context.readings
    compile_search()

    def verdict(rule):
        (bound,) = bind_rules([as_spec(rule)], context)
        budget = SearchBudget(time.monotonic() + 600, lambda row: bound.breaks(row[None, :])[0])
        row = counterexample(bound, context.lowered, budget)
        if row is not None:
            return "violated"
        return "unknown" if budget.doubt else "proved"

    return verdict


def timed(make_prover, setup, rules):
    prover, readying = cpu_seconds(lambda: make_prover(setup))
    verdicts, seconds = cpu_seconds(lambda: [prover(rule) for rule in rules])
    return Timing(verdicts, seconds, readying)


def whole_command(setup, rules):
    """The time and memory of `evenhand verify` on these rules."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        joblib.dump(setup.model, folder / "model.joblib")
        setup.frame.to_csv(folder / "data.csv", index=False)
        specs = [as_spec(rule) for rule in rules]
        (folder / "rules.json").write_text(write_specs(specs))
        seconds, memory = run_evenhand(
            "verify", folder / "model.joblib", folder / "rules.json", "--data", folder / "data.csv"
        )
    return f"{seconds:.1f} s, {memory:.0f} MB"


def comparison_cell(timing, ours):
    cell = f"{timing.seconds:.2f} s (+{timing.readying:.2f})"
    if timing is not ours:
        alone = timing.seconds / ours.seconds
        in_all = (timing.seconds + timing.readying) / (ours.seconds + ours.readying)
        cell += f": {alone:.1f}x ({in_all:.1f}x)"
    if undecided := timing.verdicts.count("unknown"):
        cell += f", {undecided} undecided"
    return cell


def compare():
    provers = (evenhand_prover, veritas_prover, z3_prover)
    totals = np.zeros(len(provers))
    rows = []
    for data, kind in TREE_SETUPS:
        setup = build(data, kind)
        rules = rules_for(setup, evenhand_prover(setup))
        timings = [timed(prover, setup, rules) for prover in provers]
        ours = timings[0].verdicts
        for timing in timings:
            for our_verdict, verdict in zip(ours, timing.verdicts, strict=True):
                assert verdict in (our_verdict, "unknown"), (ours, timing.verdicts)
        totals += [timing.seconds for timing in timings]
        tally = f"{ours.count('proved')} / {ours.count('violated')}"
        cells = [comparison_cell(timing, timings[0]) for timing in timings]
        rows.append([setup.name, tally, *cells, whole_command(setup, rules)])
    total_cells = [f"{total:.2f} s ({total / totals[0]:.0f}x)" for total in totals]
    rows.append(["Total", "", *total_cells, ""])
    print_table(
        ["Model", "True / false", "Evenhand", "Veritas", "Plain z3", "`evenhand verify`"], rows
    )


def agreement(trees=8, count=60):
    """Compare verdicts on a forest so small that its votes often tie."""
    setup = build("german", "forest", trees)
    provers = [prover(setup) for prover in (evenhand_prover, veritas_prover, z3_prover)]
    rules = [*rules_for(setup, provers[0]), *random_rules(setup, count)]
    verdicts = [{prover(rule) for prover in provers} for rule in rules]
    agreed = sum(len(given) == 1 for given in verdicts)
    print(f"With {trees} trees, all three agree on {agreed} of {len(rules)} rules.")


def growth_cell(setup):
    rules = rules_for(setup, evenhand_prover(setup))
    timing = timed(evenhand_prover, setup, rules)
    cell = f"{timing.seconds:.2f} s (+{timing.readying:.1f})"
    if "unknown" in timing.verdicts:
        cell += ", undecided"
    return cell


def growth(sizes=(100, 300, 1000)):
    rows = []
    for data, kind in TREE_SETUPS:
        setups = [build(data, kind, size) for size in sizes]
        rows.append([setups[0].name, *map(growth_cell, setups)])
    print_table(["Model", *(f"{size:,} trees" for size in sizes)], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        agreement()
        compare()
        growth()
