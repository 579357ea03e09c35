"""Auditing a hosted model, also when it misbehaves."""

import itertools
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import evenhand
from evenhand import InputError
from evenhand.runtime import watchdog
from tests.helpers import INPUTS, audit, pdf_pages
from tests.models.hosting import FORMS, SECRET, UNSOUND, hosting


@pytest.fixture
def server(model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", f"Bearer {SECRET}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with hosting(model) as host:
        yield host


def hosted_audit(server, frame, *sections, **options):
    hosted = {"headers": {"Authorization": "MODEL_KEY"}, "batch": 200, "retries": 1} | options
    address = f"http://127.0.0.1:{server.server_port}/predict?key={SECRET}"
    return audit(
        address,
        frame,
        "groups",
        *sections,
        groups=["sex"],
        inputs=INPUTS,
        hosted=hosted,
        counterfactuals={"rows": 3},
    )


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_answer_gives_the_local_models_results(server, model, frame, form):
    server.form = form
    hosted = hosted_audit(server, frame).groups[0]
    local = audit(model, frame, "groups", groups=["sex"]).groups[0]
    assert hosted.approved == local.approved
    assert hosted.false_positives == local.false_positives
    assert max(server.sizes) == 200
    gap = hosted.metrics.calibration_gap
    if form == "labels only":
        assert gap is None
    else:
        assert gap.value == pytest.approx(local.metrics.calibration_gap.value)


@pytest.mark.slow
def test_a_passing_fault_is_retried_and_no_secret_reaches_a_result(server, model, frame, tmp_path):
    server.habits = iter([503, None, "stalls"])
    result = hosted_audit(server, frame, "counterfactuals", timeout=1)
    assert all(entry.status == "found" for entry in result.counterfactuals)
    evenhand.write_outputs(result, tmp_path)
    pages = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert SECRET not in result.to_json()
    assert SECRET not in "".join(pages)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "requests", "message"),
    [
        (500, 2, "status 500"),
        (307, 1, "status 307"),
        ("stalls", 2, "no answer within 0.5 seconds"),
        ("short", 1, "1 answers for 200 rows"),
        ("cut", 2, "broke off"),
        ({"wait": "0"}, 2, "status 429"),
        ({"wait": "86400"}, 1, "a wait of over 300 seconds"),
        ("html", 1, "neither a list"),
        ("refuses", 1, "bad key"),
    ],
)
def test_a_lasting_fault_ends_with_its_cause(server, frame, habit, requests, message):
    server.habits = itertools.repeat(habit)
    with pytest.raises(InputError, match=message) as caught:
        hosted_audit(server, frame, timeout=0.5 if habit == "stalls" else 20)
    assert len(server.sizes) == requests
    assert SECRET not in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "seconds"),
    [
        ("cut", 0.25),
        ("cut short of its length", 0.25),
        ({"wait": "40"}, 40),
        ({"wait": "Thu, 01 Jan 2099 00:00:30 GMT"}, 30),
        ({"wait": "soon"}, 0.25),
    ],
)
def test_a_retry_waits_as_asked(server, model, frame, monkeypatch, habit, seconds):
    pauses = []
    monkeypatch.setattr(watchdog, "pause", pauses.append)
    new_year = datetime(2099, 1, 1, tzinfo=UTC).timestamp()
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(time=lambda: new_year))
    server.habits = iter([habit])
    result = hosted_audit(server, frame)
    assert pauses == [seconds]
    assert result.scope.approved == sum(model.predict(frame) == "good")


def test_netrc_does_not_replace_the_configured_header(server, frame, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert hosted_audit(server, frame).scope.rows == len(frame)


def test_a_secret_written_in_place_of_its_variable_is_not_echoed(server, frame):
    with pytest.raises(InputError, match="is not set") as caught:
        hosted_audit(server, frame, headers={"Authorization": SECRET})
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize("form", UNSOUND)
def test_unsound_scores_are_refused(server, frame, form):
    server.form = form
    with pytest.raises(InputError, match=form):
        hosted_audit(server, frame)
