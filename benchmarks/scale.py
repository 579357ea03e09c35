"""Audits of 10,000 to a million rows in Adult's shape, two cores against one, and a page change."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measuring import print_table, run_evenhand
from benchmarks.reading import million_rows
from evenhand.data.samples import write_sample
from tests.browser.driving import Visitor, launch, running_dashboard

SIZES = (10_000, 100_000, 1_000_000)


def audit_with(definition, name, lines, *flags):
    path = definition.with_name(f"{name}.yaml")
    path.write_text(definition.read_text().replace("adult.csv", "book.csv") + lines)
    seconds, memory = run_evenhand("audit", path, "--out", path.with_suffix(""), *flags)
    return seconds, memory, json.loads((path.with_suffix("") / "audit.json").read_text())["seconds"]


def growth(definition):
    rows, before = [], None
    for size in SIZES:
        million_rows(size).to_csv(definition.with_name("book.csv"), index=False)
        runs = [
            audit_with(definition, "groups", "sections: [groups, proxy]\n"),
            audit_with(definition, "default", ""),
        ]
        steps = (
            [f" ({run[0] / last[0]:.1f}x)" for run, last in zip(runs, before, strict=True)]
            if before
            else ["", ""]
        )
        rows.append(
            [
                f"{size:,}",
                *(
                    f"{run[0]:.0f} s{step}, {run[1]:,.0f} MB"
                    for run, step in zip(runs, steps, strict=True)
                ),
            ]
        )
        before = runs
    print_table(["Rows", "Groups and proxy", "Default audit"], rows)


def plain_loops(count):
    """Two of them beside one show what this machine's second core is worth."""
    started, command = (
        time.perf_counter(),
        [sys.executable, "-c", "sum(i * i for i in range(10**8))"],
    )
    for process in [subprocess.Popen(command) for _ in range(count)]:
        process.wait()
    return (time.perf_counter() - started) / count


def cores(definition):
    one, two = plain_loops(1), plain_loops(2)
    rows = [["a plain loop", "", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"]]
    for method, count in (("exact", 50_000), ("search", 6000)):
        lines = (
            f"sections: [counterfactuals]\ncounterfactuals: {{method: {method}, rows: {count}}}\n"
        )
        one, two = (
            audit_with(definition, method, lines, "--jobs", jobs)[2]["search"] for jobs in (1, 2)
        )
        rows.append([method, f"{count:,}", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"])
    print_table(["Search", "Rows", "One core", "Two cores", "Ratio"], rows)


def page_changes(definition):
    """From the click until the page's script has ended and its heading shows."""
    with running_dashboard(definition.parent) as address, sync_playwright() as playwright:
        visitor, seconds = Visitor(launch(playwright), address), {}
        visitor.open()
        visitor.upload("Model", definition.with_name("boosted.joblib"))
        visitor.upload("Evaluation data", definition.with_name("book.csv"))
        visitor.click("I trust this file")
        visitor.run_audit()
        links = visitor.page.get_by_test_id("stSidebarNav").get_by_role("link")
        for link in links.all():
            title, started = link.inner_text().splitlines()[-1], time.perf_counter()
            link.click()
            visitor.main.get_by_role("heading", name=title, level=1).wait_for()
            visitor.page.locator("[data-test-script-state=notRunning]").wait_for()
            seconds[title] = time.perf_counter() - started
            visitor.page.wait_for_timeout(1500)
    slowest = max(seconds, key=seconds.get)
    print_table(
        ["Median page change", "Slowest"],
        [[f"{np.median(list(seconds.values())):.2f} s", f"{seconds[slowest]:.2f} s ({slowest})"]],
    )


def main():
    with TemporaryDirectory() as folder:
        definition = write_sample("adult", Path(folder))
        # So that no measured run compiles the kernels.
        million_rows(300).to_csv(definition.with_name("book.csv"), index=False)
        for method in ("exact", "search"):
            audit_with(definition, "warm", f"counterfactuals: {{method: {method}}}\n")
        for measure in (growth, cores, page_changes):
            measure(definition)


if __name__ == "__main__":
    main()
