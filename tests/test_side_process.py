"""Work that is begun in the side process gives the audit that it would have given in its turn."""

import os

import pytest

from evenhand.analyses.counterfactuals import compiling
from evenhand.analyses.counterfactuals.nearest_in_sums import search_each
from evenhand.analyses.proxies import learners
from evenhand.definition import definition_from
from evenhand.runner import audit_in_stages
from evenhand.runtime import watchdog
from evenhand.runtime.execution import Executor
from evenhand.runtime.kernels import is_on_disk
from evenhand.runtime.side_process import side_process
from evenhand.subject.inputs import load_inputs
from tests.helpers import applicants, fitted

pytestmark = pytest.mark.slow

KEYS = {"sections": ["groups", "proxy", "drivers"], "groups": ["sex"], "favourable": "good"}


@pytest.fixture
def side(monkeypatch):
    monkeypatch.setattr(watchdog, "is_armed", lambda: True)
    with side_process("evenhand.analyses.proxies.probes", jobs=2) as process:
        monkeypatch.undo()
        yield process


def stages(folder, executor, **keys):
    definition = definition_from(KEYS | keys)
    frame = applicants(300)
    inputs = load_inputs(definition, folder, fitted(frame), frame)
    return list(audit_in_stages(definition, inputs, executor))


def test_the_side_process_does_the_probes_and_leaves_no_trace(tmp_path, side, monkeypatch):
    *_, usual = stages(tmp_path, Executor(1))
    # This process can now fit no probe.
    monkeypatch.delattr(learners, "logistic_scores")
    *_, before_last, beside = stages(tmp_path, Executor(1, tmp_path, side=side))
    assert before_last.analyses == ("groups", "drivers")
    assert beside.proxy[0].auroc is not None
    assert beside.report_number == usual.report_number


@pytest.mark.parametrize("is_known_lost", [False, True])
def test_a_lost_side_process_costs_only_time(tmp_path, side, is_known_lost):
    side.begin("ending", os._exit, 1)
    if is_known_lost:
        side.wait_for("ending")
    *_, beside = stages(tmp_path, Executor(1, tmp_path, side=side))
    *_, usual = stages(tmp_path, Executor(1))
    assert beside.report_number == usual.report_number


def test_a_first_audit_has_its_search_compiled_there(tmp_path, side, monkeypatch):
    keys = {"sections": [*KEYS["sections"], "counterfactuals"]}
    *_, usual = stages(tmp_path, Executor(1), **keys)
    assert is_on_disk(search_each)
    monkeypatch.setattr(compiling, "is_on_disk", lambda kernel: False)
    *_, before_last, beside = stages(tmp_path, Executor(1, tmp_path, side=side), **keys)
    assert before_last.analyses == ("groups", "proxy", "drivers")
    assert beside.report_number == usual.report_number
    # With arguments of other types, the work would be wasted.
    compiling.compile_sums()
    assert len(search_each.signatures) == 1
