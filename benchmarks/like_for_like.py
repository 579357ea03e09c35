"""Adjusted gaps: the coverage of their intervals, false flags, and the cost at a million rows."""

import os
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from benchmarks.measuring import print_table, run_evenhand, saved_audit
from evenhand.analyses.amounts.analysis import measured_amounts
from evenhand.analyses.context import AuditContext
from evenhand.analyses.controls.analysis import CONTROLS, adjusted_gaps
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs

REPEATS = 400
AUDITS = 1500
KEYS = {"decision": "approved", "favourable": 1}
AMOUNT = {"amounts": {"column": "price", "better": "lower"}}


def context_of(frame, **keys):
    definition = definition_from(KEYS | keys)
    return AuditContext(definition, load_inputs(definition, Path(), None, frame), Executor(1))


def applicants(rng, sizes, level, penalty, by):
    """Groups that differ in score and in product. Only the factor `by` bears on the results.

    Every group but the first also has `penalty` less log-odds, and pays that much more.
    """
    group = np.repeat(np.arange(len(sizes)), sizes)
    is_other = group > 0
    rows = len(group)
    score = rng.normal(-0.6 * is_other, 1)
    kind = rng.binomial(3, np.where(is_other, 0.35, 0.6))
    merit = score if by == "controls" else 0.8 * (kind - 1.5)
    frame = pd.DataFrame({"group": group, "score": score, "kind": kind, "merit": merit})
    frame["debt"] = rng.lognormal(0, 0.5, rows)
    frame["approved"] = 1 * (rng.random(rows) < expit(level + merit - penalty * is_other))
    # Skewed, as prices are, with a mean of 0.
    noise = rng.gamma(2, 0.7, rows) - 1.4
    frame["price"] = 10 - merit + penalty * is_other + noise
    frame["claims"] = frame.price * rng.gamma(4, 0.25, rows)
    frame["weight"] = rng.lognormal(0, 0.5, rows)
    return frame


def odds(rate):
    return rate / (1 - rate)


def true_values(sizes, level, penalty, by):
    """Each figure's value, from the known chances of a very large sample."""
    factor = 400_000 // sum(sizes)
    frame = applicants(np.random.default_rng(0), np.multiply(sizes, factor), level, penalty, by)
    own, other = frame[frame.group == 1], frame[frame.group == 0]
    mix = frame if by == "controls" else own
    rate, reference_rate = (expit(level + mix.merit - less).mean() for less in (penalty, 0))
    raw_rates = expit(level + own.merit - penalty).mean(), expit(level + other.merit).mean()
    price = 10 - frame.merit.mean()
    raw_prices = 10 - own.merit.mean() + penalty, 10 - other.merit.mean()
    values = {
        ("approval", "raw", "difference"): raw_rates[0] - raw_rates[1],
        ("approval", "raw", "odds_ratio"): odds(raw_rates[0]) / odds(raw_rates[1]),
        ("approval", by, "difference"): rate - reference_rate,
        ("approval", by, "ratio"): rate / reference_rate,
        ("approval", by, "odds_ratio"): np.exp(-penalty),
        ("price", "raw", "difference"): raw_prices[0] - raw_prices[1],
        ("price", "raw", "ratio"): raw_prices[0] / raw_prices[1],
        ("price", "raw", "standardised"): (raw_prices[0] - raw_prices[1]) / frame.price.std(),
        ("price", "raw", "mean"): raw_prices[0],
        ("price", "raw", "actual_over_expected"): 1,
        ("price", by, "difference"): penalty,
        ("price", by, "ratio"): (price + penalty) / price,
        ("price", by, "standardised"): penalty / frame.price.std(),
    }
    if by == "controls":
        return values | {("approval", by, "coefficient"): 1, ("price", by, "coefficient"): -1}
    in_stratum = expit(level - 0.4 - penalty) / expit(level - 0.4)
    return values | {("approval", by, "one stratum's ratio"): in_stratum}


def estimates(frame, by, weight):
    """Each estimate of one audit, under the keys of `true_values`."""
    keys = {"controls": ["score", "debt"]} if by == "controls" else {"within": "kind"}
    keys |= {"groups": [{"column": "group", "reference": 0}], "weight": weight}
    approvals = CONTROLS.run(context_of(frame, **keys), AnalysisResults())
    priced = {"decision": None, "score": "price", "label": "claims", "favourable": "lower"}
    amounts = measured_amounts(context_of(frame, **keys | AMOUNT | priced))
    found = {}
    for gap in (*approvals.disparities, *amounts.disparities):
        for name in ("difference", "ratio", "odds_ratio", "standardised"):
            found[gap.outcome, gap.basis, name] = getattr(gap, name)
        for stratum in gap.strata:
            if stratum.stratum == "1":
                found[gap.outcome, gap.basis, "one stratum's ratio"] = stratum.ratio
    for fit in (*approvals.adjustments, *amounts.adjustments):
        if fit.coefficients:
            found[fit.outcome, fit.basis, "coefficient"] = fit.coefficients[0].estimate
    for name in ("mean", "actual_over_expected"):
        found["price", "raw", name] = getattr(amounts.amounts[0].groups[1], name)
    return found


def coverage():
    rng = np.random.default_rng(1)
    shares = defaultdict(list)
    designs = [((300, 40), None), ((600, 200), None), ((300, 60), "weight"), ((600, 200), "weight")]
    for (sizes, weight), level, by in product(designs, (-1, 2), ("controls", "within")):
        truth = true_values(sizes, level, 0.5, by)
        hits = defaultdict(list)
        for _ in range(REPEATS):
            found = estimates(applicants(rng, sizes, level, 0.5, by), by, weight)
            for key, value in truth.items():
                if estimate := found.get(key):
                    hits[key].append(estimate.low <= value <= estimate.high)
        for key, held in hits.items():
            if len(held) >= REPEATS / 2:
                shares[key].append(np.mean(held))
    rows = [
        [*key, len(values), f"{np.mean(values):.1%}", f"{min(values):.1%}"]
        for key, values in sorted(shares.items())
    ]
    print_table(["Outcome", "Basis", "Figure", "Settings", "Mean coverage", "Lowest"], rows)


def false_flags():
    """Count the audits with an adjusted flag, where one factor explains all of every gap."""
    rng = np.random.default_rng(2)
    rows = []
    designs = [
        ((1000, 300), 0, None),
        ((1000, 300), None, None),
        ((300, 40), 0, None),
        ((1000, 300), 0, "weight"),
        ((1500, 600, 300, 150, 80, 40), 0, None),
    ]
    for sizes, reference, weight in designs:
        row = [
            ", ".join(map(str, sizes)),
            "default" if reference is None else "named",
            weight or "",
        ]
        for by, keys in {"controls": ["score", "debt"], "within": "kind"}.items():
            groups = [{"column": "group", "reference": reference}]
            flags = []
            for _ in range(AUDITS):
                frame = applicants(rng, sizes, 1, 0, by)
                context = context_of(frame, groups=groups, weight=weight, **{by: keys}, **AMOUNT)
                prices = [gap for gap in measured_amounts(context).disparities if gap.basis == by]
                flags.append(
                    [
                        any(gap.verdict == "flagged" for gap in adjusted_gaps(context)),
                        any(gap.verdict == "flagged" or gap.is_reversed for gap in prices),
                    ]
                )
            row += [f"{share:.1%}" for share in np.mean(flags, axis=0)]
        rows.append(row)
    outcomes = ["Controls: approvals", "amounts", "Within: approvals", "amounts"]
    print_table(["Groups' rows", "Reference", "Weights", *outcomes], rows)


def book(rows):
    """Applications in six groups, with eight numbers and two categories as controls."""
    rng = np.random.default_rng(3)
    group = rng.choice(6, rows, p=[0.5, 0.2, 0.12, 0.1, 0.05, 0.03])
    numbers = rng.normal(-0.05 * group[:, None], 1, (rows, 8)).round(3)
    frame = pd.DataFrame(numbers, columns=[f"factor{index}" for index in range(8)])
    merit = numbers @ np.linspace(0.8, 0.1, 8)
    for name, levels in {"housing": "abc", "purpose": "defgh"}.items():
        codes = rng.integers(len(levels), size=rows)
        frame[name] = np.array(list(levels))[codes]
        merit += 0.15 * codes
    controls = list(frame.columns)
    approved = 1 * (rng.random(rows) < expit(merit - 0.1 * group))
    return frame.assign(group=group, approved=approved), controls


def scale():
    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        keys = KEYS | {"data": "book.csv", "groups": [{"column": "group", "reference": 0}]}
        # The first, small run compiles the search for pairs.
        for size, has_controls in ((2000, True), (1_000_000, False), (1_000_000, True)):
            frame, controls = book(size)
            frame.to_csv(folder / "book.csv", index=False)
            definition = folder / "audit.yaml"
            definition.write_text(yaml.safe_dump(keys | {"controls": controls * has_controls}))
            out = folder / f"out{len(rows)}"
            before = os.times()
            seconds, megabytes = run_evenhand("audit", definition, "--out", out)
            after = os.times()
            busy = after.children_user + after.children_system
            busy -= before.children_user + before.children_system
            matched = sum(count["matched"] for count in saved_audit(out)["pair_counts"])
            label = "Ten controls and matched pairs" if has_controls else "No controls"
            rows.append(
                [label, f"{seconds:.0f} s", f"{busy:.0f} s", f"{megabytes:,.0f} MB", f"{matched:,}"]
            )
    print_table(
        ["A million rows, six groups", "Time", "Processor time", "Memory", "Rows matched"], rows[1:]
    )


def main():
    parts = {part.__name__: part for part in (coverage, false_flags, scale)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
