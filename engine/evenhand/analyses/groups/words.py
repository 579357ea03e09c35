"""What each group metric is called, what it means, and how it is printed."""

from dataclasses import dataclass

from evenhand.text import wording
from evenhand.text.wording import Format, amount, percent


@dataclass(frozen=True)
class MetricWords:
    title: str
    meaning: str
    show: Format


METRICS = {
    "impact_ratio": MetricWords(
        "Impact ratio",
        "The group's approval rate divided by the reference group's.",
        wording.decimal,
    ),
    "approval_rate": MetricWords(
        "Approval rate", "The share of the group that is approved.", percent
    ),
    "denial_ratio": MetricWords(
        "Denial ratio",
        "The group's decline rate divided by the reference group's.",
        wording.decimal,
    ),
    "bad_rate_among_approved": MetricWords(
        "Bad outcomes among the approved",
        "The share of approved rows whose outcome was unfavourable.",
        percent,
    ),
    "false_positive_rate": MetricWords(
        "Good but declined",
        "The false-positive rate: the share declined among rows with a favourable outcome.",
        percent,
    ),
    "false_negative_rate": MetricWords(
        "Bad but approved",
        "The false-negative rate: the share approved among rows with an unfavourable outcome.",
        percent,
    ),
    "calibration_gap": MetricWords(
        "Calibration gap",
        "Predicted risk less the observed share of bad outcomes; above 0, risk is overstated.",
        wording.points,
    ),
    "expected_cost": MetricWords(
        "Expected cost", "The mean cost of wrong decisions for each applicant.", amount
    ),
    "mean_prediction": MetricWords(
        "Mean prediction",
        "The mean of the model's predictions.",
        amount,
    ),
    "mean_error": MetricWords(
        "Mean error",
        "Prediction less outcome; above 0, the model predicts too high.",
        amount,
    ),
    "mean_absolute_error": MetricWords(
        "Mean absolute error", "How far predictions are from outcomes, either way.", amount
    ),
    "error_rate": MetricWords(
        "Wrong class",
        "The share of rows whose predicted class is wrong.",
        percent,
    ),
}
