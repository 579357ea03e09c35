"""Timing, memory and tables for the benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path


def cpu_seconds(work):
    """The result of `work()`, and the processor time that it took in this process."""
    started = time.process_time()
    result = work()
    return result, time.process_time() - started


def run_evenhand(*arguments, env=None):
    """Seconds on the clock, and the peak megabytes of the command and its helpers together."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "evenhand", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | (env or {}), **quiet) as process:
        while process.poll() is None:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.1)
    if process.returncode > 1:
        raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}")
    return time.perf_counter() - started, peak


def _megabytes(pid):
    """Proportional set size from Linux's /proc, which counts shared pages once."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1000
        lists = [task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return own + sum(map(_megabytes, " ".join(lists).split()))


def print_table(columns, rows):
    for row in [columns, ["---"] * len(columns), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
