"""The forecast of an audit's time, and the time left in a stage."""

import pytest

from evenhand.analyses import forecast
from evenhand.definition import definition_from
from evenhand.models.blackbox import Model
from evenhand.runtime.pace import StagePace
from tests.helpers import INPUTS, applicants


@pytest.mark.parametrize("seconds", [5, 7.4, 12, 29, 34, 61, 89, 91, 149, 5000, 5500, 40_000])
def test_the_words_stay_near_the_figure(seconds):
    _, number, unit = forecast._in_words(seconds).split()
    said = int(number) * {"second": 1, "minute": 60, "hour": 3600}[unit.removesuffix("s")]
    assert 2 / 3 < said / seconds < 3 / 2


def test_the_forecast_follows_the_time_that_the_model_takes(monkeypatch):
    class Slow:
        clock = 0.0

        def predict(self, rows):
            self.clock += 1e-3 * len(rows)
            return rows.income.to_numpy()

    slow = Slow()
    monkeypatch.setattr(forecast, "perf_counter", lambda: slow.clock)
    definition = definition_from({"sections": ["counterfactuals"]})
    model = Model(slow, tuple(INPUTS))
    one, four = (forecast.forecast(model, applicants(), definition, jobs, ()) for jobs in (1, 4))
    # 300 searches of about 2,000 questions, at a millisecond each.
    assert one.seconds == pytest.approx(600, rel=0.1)
    assert four.seconds == pytest.approx(150, rel=0.1)


def test_the_time_left_counts_down_and_ignores_recalled_steps():
    pace = StagePace().after("Fitting", 10, now=100).after("Fitting", 11, now=105)
    assert pace.time_left(20, now=105) == ""
    pace = pace.after("Fitting", 14, now=120)
    assert pace.in_words(20, now=120) == "Fitting (14 of 20, about 30 s left in this stage)"
    assert pace.time_left(20, now=128) == "about 22 s left in this stage"
    assert pace.time_left(20, now=200) == ""
    assert pace.after("Writing", 0, now=201).in_words(1, now=202) == "Writing"
