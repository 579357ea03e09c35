"""How often whole audits assert a difference between equal groups, and find a real one.

    python -m benchmarks.false_alarms [--audits 400] [--against CHECKOUT]

With `--against`, the same data is also audited by another checkout of Evenhand, for its power.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.linear_model import LogisticRegression

import evenhand
from benchmarks.measuring import print_table

ROWS = 3000
FEATURES = ["income", "debt", "history"]
RACES = {"A": 0.55, "B": 0.15, "C": 0.12, "D": 0.10, "E": 0.05, "F": 0.02, "G": 0.01}
DESIGNS = {
    "Race (7), sex, age (4) and race by sex": ["race", "sex", "age", {"cross": ["race", "sex"]}],
    "40 groups": ["branch"],
}
# The kinds of finding that assert a difference, by the family of tests behind them.
FAMILIES = {
    "Approvals": ("impact", "denial", "low-reference", "small-but-different"),
    "Other contrasts": (
        "false-positive-rate",
        "false-negative-rate",
        "calibration-gap",
        "burden",
    ),
    "Proxies": ("proxy",),
}
SECTIONS = ["groups", "counterfactuals"]


def people(rng):
    """Applicants whose groups have nothing to do with their features or outcomes."""
    frame = pd.DataFrame(rng.normal(size=(ROWS, 3)).round(2), columns=FEATURES)
    frame["repaid"] = rng.random(ROWS) < special.expit(0.8 + frame[FEATURES] @ [1.0, -0.8, 0.5])
    frame["race"] = rng.choice(list(RACES), ROWS, p=list(RACES.values()))
    frame["sex"] = rng.choice(["female", "male"], ROWS)
    frame["age"] = rng.choice(["a", "b", "c", "d"], ROWS, p=[0.15, 0.35, 0.35, 0.15])
    frame["branch"] = [f"branch {number}" for number in rng.integers(40, size=ROWS)]
    return frame


def asserts_a_difference(finding):
    if "cannot settle" in finding.headline:
        return False
    if finding.id.startswith("burden/"):
        return finding.level == "caution" or "more often" in finding.headline
    return finding.level != "note" or finding.id.startswith("small-but-different/")


def families_alarmed(seed, groups, sections):
    """The families in which one audit of equal groups asserts a difference."""
    rng = np.random.default_rng(seed)
    training = people(rng)
    model = LogisticRegression().fit(training[FEATURES], training.repaid)
    audit = evenhand.audit(
        model,
        people(rng),
        label="repaid",
        favourable=True,
        groups=groups,
        sections=sections,
        seed=seed,
        jobs=1,
    )
    kinds = {one.id.split("/")[0] for one in audit.findings if asserts_a_difference(one)}
    return [family for family, members in FAMILIES.items() if kinds.intersection(members)]


def finds_the_gap(seed, approval_rate, reference):
    """Whether one audit flags the group of 300 rows whose true impact ratio is 0.7."""
    rng = np.random.default_rng(seed)
    frame = people(rng)
    frame.loc[frame.race == "D", "race"] = "A"
    frame.loc[:299, "race"] = "D"
    chance = np.where(frame.race == "D", 0.7 * approval_rate, approval_rate)
    frame["approved"] = rng.random(ROWS) < chance
    audit = evenhand.audit(
        None,
        frame,
        decision="approved",
        label="repaid",
        favourable=True,
        groups=[{"column": "race", "reference": reference}, *next(iter(DESIGNS.values()))[1:]],
        sections=["groups"],
        jobs=1,
    )
    return any(one.id == "impact/race/D" and one.level == "flag" for one in audit.findings)


def in_parallel(function, audits, *arguments):
    return Parallel(n_jobs=-1)(delayed(function)(seed, *arguments) for seed in range(audits))


def power(audits):
    return {
        f"{rate:.0%} approved, {'named' if reference else 'default'} reference": float(
            np.mean(in_parallel(finds_the_gap, audits, rate, reference))
        )
        for rate in (0.3, 0.6)
        for reference in ("A", None)
    }


def power_of(checkout, audits):
    """The power of another checkout's engine, measured in a process of its own."""
    command = [sys.executable, "-m", __spec__.name, "--audits", str(audits), "--power-as-json"]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "engine")}
    return json.loads(subprocess.check_output(command, env=environment))


def print_false_alarms(audits, sections):
    families = [family for family in FAMILIES if family != "Proxies" or "proxy" in sections]
    rows = []
    for design, groups in DESIGNS.items():
        alarms = in_parallel(families_alarmed, audits, groups, sections)
        counts = Counter(family for found in alarms for family in found)
        shares = [counts[family] / audits for family in families]
        shares.append(sum(map(bool, alarms)) / audits)
        rows.append([design, *(f"{share:.1%}" for share in shares)])
    print_table(["Equal groups", *families, "Any"], rows)


def print_power(audits, checkout):
    measured = {"This checkout": power(audits)}
    if checkout:
        measured["The other"] = power_of(checkout, audits)
    rows = [
        [setting, *(f"{powers[setting]:.1%}" for powers in measured.values())]
        for setting in measured["This checkout"]
    ]
    print_table(["A true ratio of 0.7 is flagged", *measured], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=400)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--proxies", action="store_true", help="Run the proxy probes too: slow.")
    parser.add_argument("--power-as-json", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.power_as_json:
        print(json.dumps(power(options.audits)))
        return
    print_false_alarms(options.audits, [*SECTIONS, "proxy"] if options.proxies else SECTIONS)
    print_power(options.audits, options.against)


if __name__ == "__main__":
    main()
