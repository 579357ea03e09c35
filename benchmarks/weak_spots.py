"""Weak spots: how often a planted one is found and a false one reported, and the search's cost."""

import argparse
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.measuring import cpu_seconds, print_table
from tests.weak_spots.simulated import (
    PLANTED_FEATURES,
    in_planted,
    overlap,
    rows_of,
    scored,
    searched,
    with_outcomes,
)

ROWS = 20_000
MEMORY_CAP = 8_000_000_000
PLANTED = {
    "Risk 30 points higher": lambda risk: risk + 0.3,
    "Risk 20 points higher": lambda risk: risk + 0.2,
    "Outcomes reversed": lambda risk: 1 - risk,
}


def is_planted(spot, frame):
    return overlap(rows_of(spot, frame), in_planted(frame)) >= 0.5


def print_power(audits):
    rows = []
    for name, change in PLANTED.items():
        found = 0
        exact = 0
        for seed in range(audits):
            frame = scored(ROWS, seed)
            risk = np.where(in_planted(frame), change(frame.risk), frame.risk)
            spots = searched(with_outcomes(frame, risk, seed), seed=seed).weak_spots
            matches = [spot for spot in spots if is_planted(spot, frame)]
            found += bool(matches)
            exact += any(set(spot.features) == PLANTED_FEATURES for spot in matches)
        rows.append([name, audits, f"{found / audits:.0%}", f"{exact / audits:.0%}"])
    print_table(["Planted", "Audits", "Found", "With exactly its three features"], rows)


def right_model(rows, seed):
    frame = scored(rows, seed)
    return with_outcomes(frame, frame.risk, seed), {}


def class_weighted(rows, seed):
    frame, _ = right_model(rows, seed)
    return frame.assign(risk=expit(2 * logit(frame.risk) + 1.5)), {}


def weighted_and_rare(rows, seed):
    frame = scored(rows, seed)
    frame["risk"] = expit(logit(frame.risk) - 2.5)
    frame["weight"] = np.random.default_rng([seed, 2]).lognormal(0, 0.8, rows)
    return with_outcomes(frame, frame.risk, seed), {"weight": "weight", "decline_above": 0.05}


def print_false_spots(audits):
    settings = [
        ("True risks", right_model, 2000),
        ("True risks", right_model, ROWS),
        ("Right order, wrong scale", class_weighted, 5000),
        ("Rare outcomes, sample weights", weighted_and_rare, 5000),
    ]
    rows = []
    for name, make, size in settings:
        reported = 0
        for seed in range(audits):
            frame, keys = make(size, seed)
            findings = searched(frame, seed=seed, **keys).findings
            reported += any(finding.id.startswith("weak-spot/") for finding in findings)
        rows.append([name, f"{size:,}", audits, f"{reported / audits:.1%}"])
    print_table(["Scores", "Rows", "Audits", "With any weak spot"], rows)


def by_evenhand(frame):
    """The whole audit, with both questions. Returns the rows of its first spot."""
    return rows_of(searched(frame).weak_spots[0], frame)


def by_sliceline(frame):
    """SliceLine on log losses, with numbers cut into ten bins. Returns its first slice's rows."""
    from sliceline.slicefinder import Slicefinder

    features = frame.drop(columns=["sex", "risk", "outcome"])
    codes = [
        pd.qcut(column, 10, labels=False) if column.dtype.kind in "if" else column.factorize()[0]
        for _, column in features.items()
    ]
    matrix = np.column_stack(codes)
    losses = -np.log(np.where(frame.outcome == "defaulted", frame.risk, 1 - frame.risk))
    # A lower alpha favours size so much that no slice is found.
    finder = Slicefinder(alpha=0.99, k=5, max_l=3, min_sup=len(frame) // 50, verbose=False)
    finder.fit(matrix, losses)
    if len(finder.top_slices_) == 0:
        return np.zeros(len(frame), dtype=bool)
    return finder.transform(matrix)[:, 0].astype(bool)


def measure(find):
    """Run a search in this process, after a small one that loads and compiles what it needs."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    for rows, features in [(10_000, 4), (50_000, 30)]:
        frame = scored(rows, features=features)
        frame = with_outcomes(frame, frame.risk + 0.3 * in_planted(frame))
        found, seconds = cpu_seconds(lambda frame=frame: find(frame))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return [f"{seconds:.2f}", f"{megabytes:,.0f}", f"{overlap(found, in_planted(frame)):.0%}"]


def print_cost():
    rows = []
    for name, find in [("Evenhand", by_evenhand), ("SliceLine", by_sliceline)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows.append([name, *pool.submit(measure, find).result()])
    print_table(["Search", "CPU seconds", "Peak MB", "Overlap with the planted spot"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=100)
    audits = parser.parse_args().audits
    print_cost()
    print_power(audits)
    print_false_spots(audits)
