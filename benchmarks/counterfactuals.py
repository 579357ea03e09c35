"""Both searches beside DiCE, NICE and OCEAN, and then every row of Adult."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table, run_evenhand, saved_audit
from benchmarks.peers import run_dice, run_nice, run_ocean
from benchmarks.searching import run_search
from benchmarks.setups import build
from evenhand.data.samples import write_sample

ROWS = 200
DICE_ROWS = 20
NICE_ROWS = 20
OCEAN_ROWS = {"boosted": 40, "forest": 3}


def cell(run, optimum=None):
    """A run's time and mean distance, the latter also as a multiple of the optimum's."""
    decimals = 2 if run.seconds < 0.01 else 0
    distance = np.nanmean(run.distances)
    text = f"{1000 * run.seconds:,.{decimals}f} ms / {distance:.3f}"
    if optimum is not None:
        least_distance = optimum.distances[: len(run.distances)].mean()
        text += f" ({distance / least_distance:.3f}x)"
    if run.valid != 1:
        text += f", {run.valid:.0%} valid"
    return text


def exact_row(setup, exact, ocean_rows):
    """The row that sets a run of the exact search beside OCEAN."""
    by_mad = run_search(setup, ROWS, "exact", "mad")
    ocean = run_ocean(setup, ocean_rows)
    proved = ~np.isnan(ocean.distances)
    gaps = np.abs(ocean.distances - exact.distances[: len(proved)])[proved]
    return [
        setup.name,
        f"{1000 * exact.searching:.2f} ms ({1000 * exact.seconds:.2f})",
        f"{exact.proved:.0%}",
        f"{by_mad.proved:.0%}, {1000 * by_mad.seconds:.1f} ms",
        f"{min(exact.valid, by_mad.valid):.0%}",
        f"{ocean.seconds:.2f} s",
        f"{(gaps < 1e-6).sum()} of {proved.sum()} proved, of {len(proved)}",
        f"{ocean.seconds / exact.searching:,.0f} ({ocean.seconds / exact.seconds:,.0f})",
    ]


def genetic_row(setup, optimum):
    """The row that sets the genetic search beside DiCE and NICE."""
    genetic = run_search(setup, ROWS, "search")
    dice = run_dice(setup, DICE_ROWS)
    nice = run_nice(setup, NICE_ROWS)
    cells = [cell(run, optimum) for run in (genetic, dice, nice)]
    return [setup.name, *cells, f"{dice.seconds / genetic.seconds:.0f}"]


def compare_with_peers():
    exact_rows = []
    genetic_rows = []
    for data, kind in product(("german", "adult"), ("boosted", "forest", "network")):
        setup = build(data, kind)
        optimum = None
        if kind != "network":
            optimum = run_search(setup, ROWS, "exact")
            exact_rows.append(exact_row(setup, optimum, OCEAN_ROWS[kind]))
        genetic_rows.append(genetic_row(setup, optimum))
    print_table(
        ["Model", "Exact", "Proved", "With `mad`", "Valid", "OCEAN", "Same optimum", "Times less"],
        exact_rows,
    )
    print_table(["Model", "Genetic", "DiCE genetic", "NICE", "Times less than DiCE"], genetic_rows)


def every_row_of_adult():
    with TemporaryDirectory() as folder:
        path = write_sample("adult", Path(folder))
        settings = "sections: [counterfactuals]\ncounterfactuals: {rows: all}\n"
        path.write_text(path.read_text() + settings)
        seconds, memory = run_evenhand("audit", path, "--out", Path(folder, "out"))
        statuses = saved_audit(Path(folder, "out"))["search"]["statuses"]
    print_table(
        ["Adult, every row", "Time", "Memory"], [[statuses, f"{seconds:.0f} s", f"{memory:.0f} MB"]]
    )


def main():
    with threadpool_limits(1):
        compare_with_peers()
    every_row_of_adult()


if __name__ == "__main__":
    main()
