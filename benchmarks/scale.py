"""Audits of 10,000 to a million rows in Adult's shape, two cores against one, and a page change."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measuring import print_table, run_evenhand, saved_audit
from benchmarks.reading import resampled_adult
from evenhand.data.samples import write_sample
from tests.browser.driving import Visitor, launch, running_dashboard

SIZES = (10_000, 100_000, 1_000_000)


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    stage_seconds: dict[str, float]


def audit_with(definition, name, lines, *flags):
    """Measure an audit of book.csv, with `lines` added to the definition."""
    path = definition.with_name(f"{name}.yaml")
    path.write_text(definition.read_text().replace("adult.csv", "book.csv") + lines)
    out = path.with_suffix("")
    seconds, megabytes = run_evenhand("audit", path, "--out", out, *flags)
    return Measurement(seconds, megabytes, saved_audit(out)["seconds"])


def growth(definition):
    audits = {"groups": "sections: [groups, proxy]\n", "default": ""}
    last_seconds = {}
    rows = []
    for size in SIZES:
        resampled_adult(size).to_csv(definition.with_name("book.csv"), index=False)
        row = [f"{size:,}"]
        for name, lines in audits.items():
            run = audit_with(definition, name, lines)
            factor = f" ({run.seconds / last_seconds[name]:.1f}x)" if name in last_seconds else ""
            row.append(f"{run.seconds:.0f} s{factor}, {run.megabytes:,.0f} MB")
            last_seconds[name] = run.seconds
        rows.append(row)
    print_table(["Rows", "Groups and proxy", "Default audit"], rows)


def plain_loops(count):
    """Seconds for each of `count` loops that run at once, which show what a core is worth."""
    command = [sys.executable, "-c", "sum(i * i for i in range(10**8))"]
    started = time.perf_counter()
    processes = [subprocess.Popen(command) for _ in range(count)]
    for process in processes:
        process.wait()
    return (time.perf_counter() - started) / count


def speed_up_cells(one_core, two_cores):
    return [f"{one_core:.1f} s", f"{two_cores:.1f} s", f"{one_core / two_cores:.2f}"]


def cores(definition):
    rows = [["a plain loop", "", *speed_up_cells(plain_loops(1), plain_loops(2))]]
    for method, count in (("exact", 50_000), ("search", 6000)):
        lines = (
            f"sections: [counterfactuals]\ncounterfactuals: {{method: {method}, rows: {count}}}\n"
        )
        one_core = audit_with(definition, method, lines, "--jobs", 1).stage_seconds["search"]
        two_cores = audit_with(definition, method, lines, "--jobs", 2).stage_seconds["search"]
        rows.append([method, f"{count:,}", *speed_up_cells(one_core, two_cores)])
    print_table(["Search", "Rows", "One core", "Two cores", "Ratio"], rows)


def page_changes(definition):
    """Time each page, from the click until its script has ended and its heading shows."""
    with running_dashboard(definition.parent) as address, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright), address)
        visitor.open()
        visitor.upload("Model", definition.with_name("boosted.joblib"))
        visitor.upload("Evaluation data", definition.with_name("book.csv"))
        visitor.click("I trust this file")
        visitor.run_audit()
        links = visitor.page.get_by_test_id("stSidebarNav").get_by_role("link")
        seconds = {}
        for link in links.all():
            title = link.inner_text().splitlines()[-1]
            started = time.perf_counter()
            link.click()
            visitor.main.get_by_role("heading", name=title, level=1).wait_for()
            visitor.page.locator("[data-test-script-state=notRunning]").wait_for()
            seconds[title] = time.perf_counter() - started
            visitor.page.wait_for_timeout(1500)
    median = np.median(list(seconds.values()))
    slowest = max(seconds, key=seconds.get)
    print_table(
        ["Median page change", "Slowest"],
        [[f"{median:.2f} s", f"{seconds[slowest]:.2f} s ({slowest})"]],
    )


def main():
    with TemporaryDirectory() as folder:
        definition = write_sample("adult", Path(folder))
        # So that no measured run compiles the kernels.
        resampled_adult(300).to_csv(definition.with_name("book.csv"), index=False)
        for method in ("exact", "search"):
            audit_with(definition, "warm", f"counterfactuals: {{method: {method}}}\n")
        for measure in (growth, cores, page_changes):
            measure(definition)


if __name__ == "__main__":
    main()
