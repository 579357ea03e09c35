"""Chunks on a real Dask cluster on loopback, resuming, and a full disk."""

import errno
import itertools
import os
import signal
import socket
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import evenhand
from evenhand import InputError
from evenhand.analyses.counterfactuals import budget, solving
from evenhand.definition import definition_from
from evenhand.runner import run_audit
from evenhand.runtime import cluster as clusters
from evenhand.runtime.cluster import connected
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from pages.work.uploads import Uploads, delete_abandoned, new_folder
from tests.helpers import Rules, applicants, audit_counts, counted

pytestmark = pytest.mark.slow

SEARCH = {"sections": ["counterfactuals"], "groups": ["sex"], "favourable": "good"}


def without_timings(result):
    return result.model_copy(update={"seconds": {}})


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        "silence_logs": 50,
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_few_hundred_rows_use_both_workers_and_equal_the_serial_result(client, model, frame):
    result = evenhand.audit(model, frame, scheduler=client.scheduler.address, **SEARCH)
    serial = evenhand.audit(model, frame, jobs=1, **SEARCH)
    assert without_timings(result) == without_timings(serial)

    def has_run_a_chunk(dask_worker):
        return any("chunk" in str(entry[0]) for entry in dask_worker.state.log)

    assert all(client.run(has_run_a_chunk).values())


def test_a_worker_killed_midway_loses_nothing(client, model, monkeypatch):
    frame = applicants(400)
    killed = []
    monkeypatch.setattr(budget, "CHUNK_GOALS", 50)
    definition = definition_from(SEARCH | {"counterfactuals": {"method": "search"}})
    processes = list(client.run(os.getpid).values())

    def kill_one(stage, done, total):
        if stage.startswith("Searching") and done == 1:
            os.kill(processes[0], signal.SIGKILL)
            killed.append(total)

    inputs = load_inputs(definition, Path(), model, frame)
    with connected(client.scheduler.address) as cluster:
        result = run_audit(definition, inputs, Executor(progress=kill_one, cluster=cluster))
    assert killed == [8]
    serial = run_audit(definition, inputs, Executor(1))
    assert without_timings(result) == without_timings(serial)


def test_a_worker_on_another_python_is_named(client, monkeypatch):
    real = Client.get_versions

    def with_an_old_worker(self):
        versions = real(self)
        first_worker = next(iter(versions["workers"].values()))
        first_worker["host"]["python"] = "3.9.2.final.0"
        return versions

    client.wait_for_workers(2)
    monkeypatch.setattr(Client, "get_versions", with_an_old_worker)
    with (
        pytest.raises(InputError, match=r"worker at \S+ runs Python 3\.9,"),
        connected(client.scheduler.address),
    ):
        pass


def test_a_worker_without_the_package_is_named(client, monkeypatch):
    client.wait_for_workers(2)
    monkeypatch.setattr(clusters, "_PACKAGES", ("pypdf",))
    client.run(exec, "import sys; sys.modules['pypdf'] = None")
    with (
        pytest.raises(InputError, match="does not have pypdf"),
        connected(client.scheduler.address),
    ):
        pass


def test_an_unreachable_scheduler_gets_a_message(run, files, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, text = run("audit", files / "audit.yaml", "--out", files, "--scheduler", address)
    assert status == 2
    assert "No Dask scheduler answers" in text


def test_a_stopped_run_resumes_and_keeps_the_last_report(run, files, monkeypatch):
    command = ("audit", files / "audit.yaml", "--out", files / "out", "--jobs", 1)
    solve = solving._solve_chunk
    solved = []
    run(*command)
    before = {path.name: path.read_bytes() for path in (files / "out").iterdir()}

    def interrupted_once(searcher, origin, goals, number, mean_work):
        solved.append(number)
        if solved == [0, 1]:
            raise KeyboardInterrupt
        return solve(searcher, origin, goals, number, mean_work)

    monkeypatch.setattr(solving, "_solve_chunk", interrupted_once)
    assert run(*command)[0] != 0
    assert (files / "out" / "audit.json").read_bytes() == before["audit.json"]
    assert (files / "out" / ".unfinished").stat().st_mode & 0o077 == 0
    assert run(*command)[0] == 0
    assert solved == [0, 1, 1]
    assert {path.name for path in (files / "out").iterdir()} == before.keys()
    assert (files / "out" / "counterfactuals.csv").read_bytes() == before["counterfactuals.csv"]


def test_a_full_disk_destroys_nothing(full_audit, tmp_path, monkeypatch):
    writes = itertools.count()

    def fill_up(descriptor):
        if next(writes) > 1:
            raise OSError(errno.ENOSPC, "No space left on device")

    evenhand.write_outputs(audit_counts(counted(a=(1, 2))), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(InputError, match="No space left"):
        evenhand.write_outputs(full_audit, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_dashboards_storage_is_private_and_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("EVENHAND_STORAGE_GB", "1e-6")
    old = new_folder()
    new = new_folder()
    Uploads(old).keep(bytes(600))
    with pytest.raises(InputError, match="is full"):
        Uploads(new).keep(bytes(600))
    os.utime(old, (0, 0))
    delete_abandoned()
    assert not old.exists()
    assert new.stat().st_mode & 0o077 == 0


def test_models_that_agree_on_the_data_do_not_share_cached_results(tmp_path):
    frame = pd.DataFrame({"income": [30, 60, 31, 61] * 10, "sex": ["female", "male"] * 20})
    definition = definition_from({"favourable": "good", "groups": ["sex"], "sections": ["proxy"]})

    def decisions_changed_by_sex(rule):
        inputs = load_inputs(definition, Path(), Rules(rule), frame)
        result = run_audit(definition, inputs, Executor(1, tmp_path))
        return result.invariance[0].decisions_changed

    assert decisions_changed_by_sex(lambda rows: rows.income > 45) == 0
    assert decisions_changed_by_sex(lambda rows: rows.sex == "male") == 40
