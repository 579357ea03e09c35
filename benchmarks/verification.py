"""Rules decided by Evenhand, Veritas and plain z3, and how the time grows with the trees."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds, print_table, run_evenhand
from benchmarks.provers import veritas_prover, z3_prover
from benchmarks.rules import as_text, rules_for
from benchmarks.setups import TREE_SETUPS, build
from evenhand.analyses.rules.binding import bind_claims
from evenhand.analyses.rules.budget import SearchBudget
from evenhand.analyses.rules.formulas import Specification
from evenhand.analyses.rules.in_trees import compile_search
from evenhand.analyses.rules.proof_context import proof_context_for
from evenhand.analyses.rules.prover import counterexample
from evenhand.analyses.rules.rule_files import write_specs
from evenhand.analyses.rules.typed import parse_rule
from evenhand.definition import definition_from
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare


def evenhand_prover(setup):
    """Held to the proof alone, as the peers are: no row of the data may settle a rule."""
    definition = definition_from({})
    subject = prepare(definition, load_inputs(definition, Path(), setup.model, setup.frame))
    setting = proof_context_for(subject, [])
    assert setting.lowered
    assert setting.readings
    compile_search()

    def verdict(rule):
        spec = Specification("rule", "1", parse_rule(as_text(rule), "rule"))
        ((_, claim),) = bind_claims([spec], setting)
        hunt = SearchBudget(time.monotonic() + 600, lambda row: claim.breaks(row[None, :])[0])
        row = counterexample(claim, setting.lowered, hunt)
        return "violated" if row is not None else "unknown" if hunt.doubt else "proved"

    return verdict


def timed(make_prover, setup, rules):
    """Verdicts, seconds for all the rules, and seconds to ready the model."""
    prover, readying = cpu_seconds(lambda: make_prover(setup))
    return *cpu_seconds(lambda: [prover(rule) for rule in rules]), readying


def whole_command(setup, rules):
    with TemporaryDirectory() as name:
        folder = Path(name)
        joblib.dump(setup.model, folder / "model.joblib")
        setup.frame.to_csv(folder / "data.csv", index=False)
        (folder / "rules.json").write_text(
            write_specs(
                [Specification("rule", "1", parse_rule(as_text(rule), "")) for rule in rules]
            )
        )
        seconds, memory = run_evenhand(
            "verify", folder / "model.joblib", folder / "rules.json", "--data", folder / "data.csv"
        )
    return f"{seconds:.1f} s, {memory:.0f} MB"


def compare():
    rows, totals = [], np.zeros(3)
    for setup in (build(*names) for names in TREE_SETUPS):
        rules = rules_for(setup, evenhand_prover(setup))
        runs = [
            timed(prover, setup, rules) for prover in (evenhand_prover, veritas_prover, z3_prover)
        ]
        ours, cells = runs[0][0], []
        for verdicts, seconds, readying in runs:
            assert all(
                theirs in (mine, "unknown") for mine, theirs in zip(ours, verdicts, strict=True)
            ), (ours, verdicts)
            undecided = f", {verdicts.count('unknown')} undecided" if "unknown" in verdicts else ""
            cells.append(f"{seconds:.2f} s (+{readying:.2f}){undecided}")
        totals += [run[1] for run in runs]
        rows.append(
            [
                setup.name,
                f"{ours.count('proved')} / {ours.count('violated')}",
                *cells,
                whole_command(setup, rules),
            ]
        )
    rows.append(
        ["Total", "", *(f"{total:.2f} s ({total / totals[0]:.0f}x)" for total in totals), ""]
    )
    print_table(
        ["Model", "True / false", "Evenhand", "Veritas", "Plain z3", "`evenhand verify`"], rows
    )


def growth(sizes=(100, 300, 1000)):
    rows = []
    for names in TREE_SETUPS:
        setups = [build(*names, size) for size in sizes]
        runs = [timed(evenhand_prover, one, rules_for(one, evenhand_prover(one))) for one in setups]
        rows.append(
            [
                setups[0].name,
                *(
                    f"{seconds:.2f} s (+{readying:.1f})" + ", undecided" * ("unknown" in verdicts)
                    for verdicts, seconds, readying in runs
                ),
            ]
        )
    print_table(["Model", *(f"{size:,} trees" for size in sizes)], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        compare()
        growth()
