"""How long the German credit audit takes, against the time to import the libraries that it needs.

It takes about six minutes. Its times are the clock's, so they need an idle machine.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from playwright.sync_api import sync_playwright

from benchmarks.measuring import print_table, saved_audit
from evenhand.data.samples import write_sample
from tests.browser.driving import CHROMIUM, Visitor, launch, running_dashboard

TURNS = 7
FIRST_RUNS = 3
IMPORTS = ("-c", "import pandas, numba, scipy, sklearn")


class Timing(NamedTuple):
    clock: float
    # With all the command's processes.
    processor: float


def timed(*arguments):
    """Run Python with these arguments."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    clock = time.perf_counter() - started
    if done.returncode > 1 or "Traceback" in done.stderr:
        raise SystemExit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Timing(clock, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def audit(definition):
    out = definition.parent / f"{definition.stem}-report"
    timing = timed("-m", "evenhand", "audit", definition, "--out", out)
    found = saved_audit(out)["counterfactuals"]
    assert all(row["distance"] == row["lower_bound"] for row in found), "Some rows were not proved."
    return timing


def first_run(definition):
    """Audit with no kernel compiled."""
    with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        return audit(definition)


def medians(timings):
    return Timing(*map(median, zip(*timings, strict=True)))


def definitions_in(folder):
    """Write the sample, and return the definition of each audit by its name."""
    logistic = write_sample("german_credit", folder)
    lines = logistic.read_text().replace("model: logistic", "model: forest").splitlines()
    forest = folder / "forest.yaml"
    forest.write_text("\n".join(lines))
    without_rules = folder / "no-rules.yaml"
    without_rules.write_text("\n".join(line for line in lines if not line.startswith("specs:")))
    return {"Logistic": logistic, "Forest": forest, "Forest, without its rules": without_rules}


def time_commands(folder):
    definitions = definitions_in(folder / "sample")
    # An installer compiles the Python files, but not the kernels.
    timed("-m", "compileall", Path(sys.modules["evenhand"].__file__).parent)
    for definition in definitions.values():
        audit(definition)

    # All take turns, in case the machine's speed drifts.
    imports = []
    timings = {name: [] for name in definitions}
    first_runs = {"Logistic": [], "Forest": []}
    for turn in range(TURNS):
        for name, definition in definitions.items():
            imports.append(timed(*IMPORTS))
            timings[name].append(audit(definition))
            if name in first_runs and turn < FIRST_RUNS:
                first_runs[name].append(first_run(definition))

    unit = medians(imports)
    rows = [["The imports", f"{unit.clock:.2f} s", f"{unit.processor:.2f} s", ""]]
    for name, own in timings.items():
        usual = medians(own)
        cells = [
            f"{seconds:.1f} s, {seconds / base:.1f}x"
            for seconds, base in zip(usual, unit, strict=True)
        ]
        more = ""
        if name in first_runs:
            first = medians(first_runs[name])
            more = f"{first.clock - usual.clock:.1f} s ({first.processor - usual.processor:.1f} s)"
        rows.append([name, *cells, more])
    print_table(["Command to PDF", "Clock", "Processor", "First run adds (processor)"], rows)


def seconds_to_first_finding(browser, address):
    """Open the sample as a new visitor, and time the click on Run."""
    visitor = Visitor(browser, address)
    visitor.open()
    visitor.click("German credit")
    run = visitor.button("Run the audit")
    run.scroll_into_view_if_needed()
    visitor.settle()
    started = time.perf_counter()
    run.click()
    visitor.page.wait_for_function("document.body.innerText.includes('aged under 25 are approved')")
    seconds = time.perf_counter() - started
    visitor.wait_for_job()
    visitor.leave()
    return seconds


def time_dashboard(folder):
    with running_dashboard(folder) as address, sync_playwright() as playwright:
        browser = launch(playwright)
        turns = [seconds_to_first_finding(browser, address) for _ in range(TURNS)]
    each = ", ".join(f"{seconds:.1f}" for seconds in turns)
    print(f"Run to first finding in the dashboard: {median(turns):.1f} s, the median of {each}.")


def main():
    print(f"Load average at the start: {os.getloadavg()[0]:.1f}")
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        time_commands(folder)
        if CHROMIUM:
            time_dashboard(folder)


if __name__ == "__main__":
    main()
