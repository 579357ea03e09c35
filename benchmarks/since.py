"""How often a quiet quarter is called worse, a real fall is found, and its cause is named.

python -m benchmarks.since [--audits 1000] [--causes 40]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import evenhand
from benchmarks.measuring import cpu_seconds, print_table
from evenhand.analyses.context import AuditContext
from evenhand.analyses.groups.results import Group, GroupingSummary
from evenhand.analyses.history.results import History, Period, PeriodRate
from evenhand.analyses.history.slides import slides_in
from evenhand.analyses.since.comparing import grouping_tests, judged, shared_reference
from evenhand.analyses.since.snapshot import take_snapshot
from evenhand.definition import definition_from
from evenhand.runner import run_audit
from evenhand.runtime.execution import Executor
from evenhand.stats.ratio_change import Rate, ratio_estimate
from evenhand.subject.inputs import load_inputs

UNEVEN = [5000, 2000, 1000, 1000, 500, 300, 200, 100, 100, 50, 40, 30]
# The sizes of the groups, their approval rate, and whether the first is named as the reference.
QUIET = {
    "1,000 each, half approved": ([1000] * 12, 0.5, True),
    "The same, with no reference named": ([1000] * 12, 0.5, False),
    "30 to 5,000, 85% approved": (UNEVEN, 0.85, True),
    "30 to 5,000, 20% approved, no reference named": (UNEVEN, 0.2, False),
}
REFERENCE_RATE = 0.5 / 0.95
ROWS = 20_000
KEYS = {
    "favourable": ["good"],
    "groups": [{"column": "group", "reference": "A"}],
    "sections": ["groups"],
}


def statuses(rng, sizes, rates_before, rates_now, is_named):
    """Draw both quarters' approvals, and compare them as an audit does."""
    twins = [
        tuple(
            Group(
                grouping="group",
                group=str(index),
                n=size,
                approved=rng.binomial(size, rates[index]),
                verdict="inconclusive",
            )
            for rates in (rates_before, rates_now)
        )
        for index, size in enumerate(sizes)
    ]
    best = [
        max(side, key=lambda group: group.approvals.value).group
        for side in zip(*twins, strict=True)
    ]
    reference = shared_reference(twins, ["0"] if is_named else best[::-1])
    if reference is None:
        return {}
    summary = GroupingSummary(name="group", reference=reference[1].group, reference_named=is_named)
    changes = judged(*grouping_tests(summary, twins, reference))
    return {change.group: change.status for change in changes}


def quiet_quarters(rng, audits):
    rows = []
    for name, (sizes, rate, is_named) in QUIET.items():
        rates = [rate] * len(sizes)
        found = [statuses(rng, sizes, rates, rates, is_named) for _ in range(audits)]
        rows.append([name, f"{np.mean(['worse' in one.values() for one in found]):.1%}"])
    print_table(["12 groups, unchanged", "Audits with any group worse"], rows)


def slides(rng, audits):
    """Draw eight audits of 12 groups of 1,000, of which one may lose some of its ratio in each."""
    summaries = [GroupingSummary(name="group", reference="0", reference_named=True)]
    rows = []
    for step in (0, 0.03, 0.05):
        found = []
        for _ in range(audits):
            periods = [period(rng, number, 0.5 * (1 - step * number)) for number in range(8)]
            history = History(basis="audits", periods=periods, references={"group": "0"})
            found.append(bool(slides_in(history, summaries)))
        rows.append([step, f"{np.mean(found):.1%}"])
    print_table(["One ratio's fall in each audit", "Eighth audits that tell of a slide"], rows)


def period(rng, number, last_rate):
    rates = rng.binomial(1000, [0.5] * 11 + [last_rate]) / 1000
    drawn = [
        PeriodRate(
            grouping="group",
            group=str(index),
            n=1000,
            rate=rate,
            effective_n=1000,
            ratio=ratio_estimate(Rate(rate, 1000), Rate(rates[0], 1000)) if index else None,
        )
        for index, rate in enumerate(rates)
    ]
    return Period(label=str(number), date="", rates=drawn)


def falls(rng, audits):
    rows = []
    for groups in (2, 12):
        shares = []
        for reference_size in (1000, 3000, 5000):
            sizes = [reference_size] + [1000] * (groups - 1)
            before = [REFERENCE_RATE] + [0.95 * REFERENCE_RATE] * (groups - 1)
            now = [*before[:1], 0.75 * REFERENCE_RATE, *before[2:]]
            found = [statuses(rng, sizes, before, now, True)["1"] for _ in range(audits)]
            shares.append(f"{found.count('worse') / audits:.1%}")
        rows.append([groups, *shares])
    print_table(["Groups", "Reference of 1,000", "3,000", "5,000"], rows)


class Lender:
    """A model that may hold the district against an applicant."""

    classes_ = np.array(["bad", "good"])
    feature_names_in_ = np.array(["income", "debt", "south"])

    def __init__(self, penalty):
        self.penalty = penalty

    def predict_proba(self, frame):
        good = expit((frame.income - frame.debt - self.penalty * frame.south).to_numpy(float))
        return np.column_stack([1 - good, good])

    def predict(self, frame):
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]


def applicants(rng, more_debt=0.0, rows=ROWS):
    is_b = rng.random(rows) < 0.3
    return pd.DataFrame(
        {
            "income": rng.normal(size=rows),
            "debt": rng.normal(more_debt * is_b),
            "south": (rng.random(rows) < 0.15 + 0.6 * is_b).astype(int),
            "group": np.where(is_b, "B", "A"),
        }
    )


def causes(rng, audits, folder):
    """Run whole audits, with a fall of about 0.2 that has one cause."""
    pd.to_pickle(Lender(0), folder / "old.pkl")
    planted = {"The model": (0.6, 0.0), "The applicants": (0.0, 0.36)}
    splits = {name: [] for name in planted}
    for _ in range(audits):
        earlier = evenhand.audit(Lender(0), applicants(rng), jobs=1, **KEYS)
        (folder / "last.json").write_text(earlier.to_json())
        files = {"previous": folder / "last.json", "previous_model": folder / "old.pkl"}
        for name, (penalty, more_debt) in planted.items():
            frame = applicants(rng, more_debt)
            [change] = evenhand.audit(Lender(penalty), frame, jobs=1, **KEYS, **files).since.groups
            part = change.split.model.value if penalty else change.split.applicants
            splits[name].append((part, change.change.value))
    rows = []
    for name, pairs in splits.items():
        parts, changes = np.array(pairs).T
        shares = parts / changes
        overall = f"{parts.sum() / changes.sum():.0%}"
        spread = f"{shares.min():.0%} to {shares.max():.0%}"
        rows.append(
            [name, f"{changes.mean():.2f}", overall, spread, f"{(shares >= 0.9).mean():.0%}"]
        )
    columns = ["Planted in", "Mean change", "Put down to it", "In single audits", "90% or more in"]
    print_table(columns, rows)


def cost(rng):
    """The snapshot beside the smallest audit that there is: that of the groups alone."""
    rows = []
    definition = definition_from(KEYS)
    for size in (10_000, 1_000_000):
        inputs = load_inputs(definition, Path(), Lender(0), applicants(rng, rows=size))
        _, whole = cpu_seconds(lambda inputs=inputs: run_audit(definition, inputs, Executor(1)))
        context = AuditContext(definition, inputs, Executor(1))
        _ = context.population, context.decisions
        snapshot, own = cpu_seconds(lambda context=context: take_snapshot(context))
        kilobytes = len(snapshot.model_dump_json(indent=1)) / 1000
        rows.append([f"{size:,}", f"{own:.3f} s", f"{own / whole:.0%}", f"{kilobytes:.1f} kB"])
    print_table(["Rows", "Snapshot", "Share of an audit of groups alone", "Size"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--causes", type=int, default=40)
    arguments = parser.parse_args()
    quiet_quarters(np.random.default_rng(0), arguments.audits)
    falls(np.random.default_rng(1), arguments.audits)
    slides(np.random.default_rng(4), arguments.audits)
    with tempfile.TemporaryDirectory() as name:
        causes(np.random.default_rng(2), arguments.causes, Path(name))
    cost(np.random.default_rng(3))
