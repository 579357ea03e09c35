"""Timing, memory and tables for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path


def cpu_seconds(work):
    """The result of `work()`, and the processor time that it took in this process."""
    started = time.process_time()
    result = work()
    return result, time.process_time() - started


def run_evenhand(*arguments, env=None, errors=subprocess.DEVNULL):
    """Run a command. Return its seconds on the clock, and its peak megabytes with helpers."""
    started = time.perf_counter()
    peak = 0
    command = [sys.executable, "-m", "evenhand", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": errors}
    with subprocess.Popen(command, env=os.environ | (env or {}), **quiet) as process:
        while process.poll() is None:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.1)
    if process.returncode > 1:
        raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}")
    return time.perf_counter() - started, peak


def saved_audit(folder):
    """The content of the audit.json in an output folder."""
    return json.loads((folder / "audit.json").read_text())


def _megabytes(pid):
    """The proportional set size of a process and its descendants, which counts shared pages once.

    It comes from Linux's /proc.
    """
    children = []
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += listing.read_text().split()
    except OSError:
        return 0
    kilobytes = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return kilobytes / 1000 + sum(map(_megabytes, children))


def print_table(columns, rows):
    """Print a Markdown table, each row as soon as it is made."""
    for row in chain([columns, ["---"] * len(columns)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_coverage(shares):
    """Print each interval's mean and lowest coverage, from its share of hits in each setting."""
    rows = [
        [name, len(own), f"{sum(own) / len(own):.1%}", f"{min(own):.1%}"]
        for name, own in shares.items()
    ]
    print_table(["95% interval of", "Settings", "Mean coverage", "Lowest"], rows)
