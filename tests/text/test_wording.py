"""Figures as a reviewer reads them."""

import re

import numpy as np
import pytest

from evenhand.records import Estimate
from evenhand.text import wording

FORMATS = [
    wording.percent,
    wording.points,
    wording.decimal,
    wording.fine,
    wording.score,
    wording.amount,
    wording.spell,
    wording.beside(0.8),
    wording.signed(wording.fine),
]
SIZES = [sign * 4.05 * 10.0**power for power in range(-30, 31) for sign in (1, -1)]


@pytest.mark.parametrize("show", FORMATS)
def test_no_size_gives_scientific_notation_or_a_negative_zero(show):
    for value in [*SIZES, 0.0, -0.0]:
        shown = show(value)
        assert not re.search(r"\de", shown), shown
        assert not re.fullmatch(r"-[0.]+\D*", shown), shown


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (40500.0, "40,500"),
        (-0.55712, "-0.557"),
        (0.00001234, "0.0000123"),
        (1e23, "100,000,000,000,000,000,000,000"),
        (-3e-17, "almost 0"),
    ],
)
def test_an_amount_is_written_out(value, shown):
    assert wording.amount(value) == shown


def test_a_spelt_value_reads_back_as_itself():
    assert [float(wording.spell(value)) for value in SIZES] == pytest.approx(SIZES, 1e-14, 0)
    assert wording.spell(np.float32(3)) == "3"


@pytest.mark.parametrize(
    ("line", "ratio", "shown"),
    [
        (0.8, 0.7999999, "0.80 (just under)"),
        (0.8, 0.8, "0.80"),
        (0.8, 0.1 + 0.7, "0.80"),
        (0.8, 0.612, "0.61"),
        (1.25, 1.2501, "1.25 (just over)"),
        (2 / 3, 0.6661, "0.666"),
    ],
)
def test_a_ratio_is_never_rounded_across_the_screen(line, ratio, shown):
    assert wording.beside(line)(ratio) == shown


@pytest.mark.parametrize(
    ("value", "low", "high", "shown"),
    [
        (0.799, 0.78, 0.82, "0.80 (just under; 0.78 to 0.82)"),
        (0.77, 0.73, 0.799, "0.77 (0.73 to 0.80)"),
        (0.77, 0.73, 0.801, "0.77 (0.73 to just over 0.80)"),
        (0.9, 0.799, 0.99, "0.90 (just under 0.80 to 0.99)"),
        (0.9, 0.801, 0.99, "0.90 (0.80 to 0.99)"),
    ],
)
def test_an_interval_never_hides_that_it_crosses_the_screen(value, low, high, shown):
    estimate = Estimate(value=value, low=low, high=high, method="any")
    assert wording.with_span(estimate, wording.beside(0.8)) == shown
