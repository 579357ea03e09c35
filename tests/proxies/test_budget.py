"""Probes of many rows or features: their budget, and their progress."""

from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.analyses.proxies import analysis, probes
from evenhand.definition import definition_from
from evenhand.runner import run_audit
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs


def probed(progress=lambda *report: None):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)), columns=["x", "y"]).assign(
        decision=rng.choice(["yes", "no"], 300), race=rng.choice(list("abc"), 300), alone="all"
    )
    frame["sex"] = np.where(frame.x + rng.normal(size=300) > 0, "f", "m")
    keys = {"decision": "decision", "favourable": "yes", "inputs": ["x", "y"]}
    definition = definition_from(keys | {"groups": ["sex", "alone", "race"], "sections": ["proxy"]})
    inputs = load_inputs(definition, Path(), None, frame)
    return run_audit(definition, inputs, Executor(1, progress=progress)).proxy


def test_long_probes_report_each_fold_and_give_the_same(monkeypatch):
    whole = probed()
    monkeypatch.setattr(analysis, "SPREAD_FROM_ROWS", 0)
    reports = []
    assert probed(lambda *report: reports.append(report)) == whole
    steps = [(done, total) for stage, done, total in reports if stage == "Looking for proxies"]
    assert steps == [(done, 10) for done in range(11)]


def test_an_attribute_with_more_classes_gets_fewer_rows(monkeypatch):
    monkeypatch.setattr(probes, "MAX_WORK", 1200)
    monkeypatch.setattr(probes, "FEWEST_ROWS", 50)
    sex, _, race = probed()
    assert (sex.rows, sex.is_sampled) == (300, False)
    assert (race.rows, race.is_sampled) == (200, True)
