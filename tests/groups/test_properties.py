"""What must hold of any input, tried on seeded random ones. `SEEDS=10` tries more."""

import os

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.analyses.groups.results import flags

SEEDS = range(12 * int(os.environ.get("SEEDS", "1")))


def random_decisions(seed):
    """Groups of awkward sizes and rates, with outcomes that may be rare or one-sided."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([5, 29, 30, 45, 80, 99, 100, 400], rng.integers(2, 7))
    codes = np.repeat(np.arange(len(sizes)), sizes)
    rates = rng.choice([0.2, 0.45, 0.55, 0.65, 0.8, 0.95], len(sizes))
    risk = rng.beta(2, 2, len(codes))
    is_approved = rng.random(len(codes)) < rates[codes]
    is_bad = rng.random(len(codes)) < rng.choice([0.03, 0.15, 0.5], len(sizes))[codes]
    is_known = rng.random(len(codes)) < np.where(is_approved, 1, rng.choice([0, 0.5, 1]))
    return pd.DataFrame(
        {
            "race": [f"r{code}" for code in codes],
            "sex": rng.choice(["f", "m", "x"], len(codes), p=[0.45, 0.45, 0.1]),
            "score": np.where(is_approved, risk / 2, 0.51 + risk / 3),
            "label": pd.Series(np.where(is_bad, "bad", "good")).where(is_known),
        }
    )


def audit(frame, reference="r0", label="label"):
    return evenhand.audit(
        None,
        frame,
        score="score",
        decline_above=0.5,
        label=label,
        favourable="good",
        groups=[{"column": "race", "reference": reference}, "sex", {"cross": ["race", "sex"]}],
        sections=["groups"],
    )


def conclusions(result, rename=lambda text: text):
    verdicts = {(group.grouping, rename(group.group), group.verdict) for group in result.groups}
    findings = {(rename(finding.id), finding.level) for finding in result.findings}
    return verdicts, findings


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_row_order_names_and_unused_columns_change_no_conclusion(seed):
    frame = random_decisions(seed)
    names = {f"r{code}": f"q{9 - code}" for code in range(6)}

    def rename(text):
        for old, new in names.items():
            text = text.replace(old, new)
        return text

    changed = frame.sample(frac=1, random_state=seed)
    changed = changed.assign(race=changed.race.map(names), unused=np.arange(len(frame)))
    assert conclusions(audit(changed, "q9")) == conclusions(audit(frame), rename)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_adding_outcomes_never_removes_a_flag(seed):
    frame = random_decisions(seed)

    def flagged(label):
        return {(group.grouping, group.group) for group in flags(audit(frame, label=label).groups)}

    assert flagged(label=None) <= flagged(label="label")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_flagged_group_has_one_flag_among_the_findings(seed):
    result = audit(random_decisions(seed))
    reported = [
        finding.id.split("/", 1)[1] for finding in result.findings if finding.level == "flag"
    ]
    flagged = [f"{group.grouping}/{group.group}" for group in flags(result.groups)]
    assert sorted(reported) == sorted(flagged)
