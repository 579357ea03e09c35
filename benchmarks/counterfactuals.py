"""Both searches beside DiCE, NICE and OCEAN, and then every row of Adult."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table, run_evenhand
from benchmarks.peers import run_dice, run_nice, run_ocean
from benchmarks.searching import run_search
from benchmarks.setups import build
from evenhand.data.samples import write_sample

ROWS, DICE_ROWS, NICE_ROWS = 200, 20, 20
OCEAN_ROWS = {"boosted": 40, "forest": 3}


def cell(run, optimum=None):
    count = len(run.distances)
    text = (
        f"{1000 * run.seconds:,.{2 if run.seconds < 0.01 else 0}f} ms / "
        f"{np.nanmean(run.distances):.3f}"
    )
    if optimum is not None:
        text += f" ({np.nanmean(run.distances) / optimum.distances[:count].mean():.3f}x)"
    return text + ("" if run.valid == 1 else f", {run.valid:.0%} valid")


def compare(data, kind):
    """A row for the table of the genetic search and, for trees, one for that of the exact one."""
    setup, exact, exact_row = build(data, kind), None, None
    if kind != "network":
        exact, by_mad = run_search(setup, ROWS, "exact"), run_search(setup, ROWS, "exact", "mad")
        ocean = run_ocean(setup, OCEAN_ROWS[kind])
        proved = ~np.isnan(ocean.distances)
        gaps = np.abs(ocean.distances - exact.distances[: len(proved)])[proved]
        exact_row = [
            setup.name,
            f"{1000 * exact.searching:.2f} ms ({1000 * exact.seconds:.2f})",
            f"{exact.proved:.0%}",
            f"{by_mad.proved:.0%}, {1000 * by_mad.seconds:.1f} ms",
            f"{min(exact.valid, by_mad.valid):.0%}",
            f"{ocean.seconds:.2f} s",
            f"{(gaps < 1e-6).sum()} of {proved.sum()} proved, of {len(proved)}",
            f"{ocean.seconds / exact.searching:,.0f} ({ocean.seconds / exact.seconds:,.0f})",
        ]
    genetic, dice, nice = (
        run_search(setup, ROWS, "search"),
        run_dice(setup, DICE_ROWS),
        run_nice(setup, NICE_ROWS),
    )
    cells = [cell(run, exact) for run in (genetic, dice, nice)]
    return exact_row, [setup.name, *cells, f"{dice.seconds / genetic.seconds:.0f}"]


def every_row_of_adult():
    with TemporaryDirectory() as folder:
        path = write_sample("adult", Path(folder))
        path.write_text(
            path.read_text() + "sections: [counterfactuals]\ncounterfactuals: {rows: all}\n"
        )
        seconds, memory = run_evenhand("audit", path, "--out", Path(folder, "out"))
        statuses = json.loads(Path(folder, "out", "audit.json").read_text())["search"]["statuses"]
    print_table(
        ["Adult, every row", "Time", "Memory"], [[statuses, f"{seconds:.0f} s", f"{memory:.0f} MB"]]
    )


def main():
    with threadpool_limits(1):
        rows = [
            compare(data, kind)
            for data in ("german", "adult")
            for kind in ("boosted", "forest", "network")
        ]
    print_table(
        ["Model", "Exact", "Proved", "With `mad`", "Valid", "OCEAN", "Same optimum", "Times less"],
        [exact for exact, _ in rows if exact],
    )
    print_table(
        ["Model", "Genetic", "DiCE genetic", "NICE", "Times less than DiCE"],
        [row for _, row in rows],
    )
    every_row_of_adult()


if __name__ == "__main__":
    main()
