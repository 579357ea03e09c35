"""Models that run outside the dashboard's worker: hosted, in another Python, or on a cluster."""

import io
import sys
import zipfile

import pytest
import yaml
from distributed import Client, LocalCluster

from tests.browser.driving import SMALL_AUDIT, running_dashboard
from tests.helpers import INPUTS, audit
from tests.models.hosting import SECRET, hosting

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def approvals(result):
    return {group.group: group.approved for group in result.groups}


def true_approvals(model, frame):
    return frame.sex[model.predict(frame) == "good"].value_counts().to_dict()


def start_with_data(visitor, files):
    (files / "audit.yaml").write_text(yaml.safe_dump(SMALL_AUDIT))
    visitor.open()
    visitor.take_settings(files / "audit.yaml")
    visitor.upload("Evaluation data", files / "applicants.csv")


def test_a_hosted_model_is_set_up_in_the_form(visitor, files, model, frame):
    start_with_data(visitor, files)
    with hosting(model) as host:
        visitor.click("Hosted model")
        visitor.field("Address").fill(f"http://127.0.0.1:{host.server_port}/predict?key={SECRET}")
        visitor.field("A header to send").fill("Authorization")
        visitor.field("The environment variable").fill("MODEL_KEY")
        visitor.field("Rows in a request").fill("120")
        visitor.click("Use this model")
        visitor.page.keyboard.press("Escape")
        for name in INPUTS:
            visitor.select("The model's columns, in order", name)
        assert SECRET not in visitor.main.inner_text()
        visitor.run_audit()
    assert max(host.sizes) == 120
    assert approvals(visitor.downloaded_audit()) == true_approvals(model, frame)
    with zipfile.ZipFile(io.BytesIO(visitor.saved_work())) as saved:
        assert "saved-audit.json" in saved.namelist()
        assert [name for name in saved.namelist() if SECRET.encode() in saved.read(name)] == []


def test_another_python_is_set_up_in_the_form(visitor, files, model, frame):
    python = files / "other-python"
    python.write_text(f'#!/bin/sh\ntouch "$0.ran"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o700)
    start_with_data(visitor, files)
    visitor.upload("Model", files / "model.joblib")
    visitor.click("Another Python")
    visitor.type("Full path of the interpreter", str(files / "mistyped"))
    visitor.page.keyboard.press("Escape")
    visitor.click("I trust this file")
    visitor.sees("cannot be started")
    visitor.click("Another Python")
    visitor.type("Full path of the interpreter", str(python))
    visitor.page.keyboard.press("Escape")
    visitor.run_audit()
    result = visitor.downloaded_audit()
    assert result.definition["python"] == str(python)
    assert (files / "other-python.ran").exists()
    assert approvals(result) == true_approvals(model, frame)


@pytest.fixture
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        "silence_logs": 50,
    }
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_an_audit_is_sent_to_the_operators_cluster(new_visitor, cluster, files, model, frame):
    def has_run_a_chunk(dask_worker):
        return any("chunk" in str(entry[0]) for entry in dask_worker.state.log)

    keys = {"sections": ["counterfactuals"], "counterfactuals": {"rows": 100}}
    env = {"EVENHAND_SCHEDULER": cluster.scheduler.address}
    with running_dashboard(files, env=env) as address:
        visitor = new_visitor(address)
        visitor.set_up(files, attach_rows=True, **keys)
        visitor.run_audit()
        result = visitor.downloaded_audit()
    assert list(cluster.run(has_run_a_chunk).values()) == [True]
    assert len(result.counterfactuals) == 100
    assert result.counterfactuals == audit(model, frame, groups=["sex"], **keys).counterfactuals
