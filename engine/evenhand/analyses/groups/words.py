"""What each group metric is called, what it means, and how it is printed."""

from dataclasses import asdict, dataclass

from evenhand.text import wording
from evenhand.text.vocabulary import Words
from evenhand.text.wording import Format, amount, capital, percent


@dataclass(frozen=True)
class MetricWords:
    # Both may name one of the `Terms` in braces, or the `prediction`.
    _title: str
    _meaning: str
    show: Format

    def title_in(self, words: Words) -> str:
        return _filled(self._title, words)

    def meaning_in(self, words: Words) -> str:
        return _filled(self._meaning, words)


def _filled(template: str, words: Words) -> str:
    return capital(template.format(prediction=words.prediction, **asdict(words.terms)))


METRICS = {
    "impact_ratio": MetricWords(
        "Impact ratio",
        "The group's {approval} rate divided by the reference group's.",
        wording.decimal,
    ),
    "approval_rate": MetricWords(
        "{approval} rate", "The share of the group that is {approved}.", percent
    ),
    "denial_ratio": MetricWords(
        "{decline} ratio",
        "The group's {decline} rate divided by the reference group's.",
        wording.decimal,
    ),
    "bad_rate_among_approved": MetricWords(
        "Unfavourable outcomes among the {approved}",
        "The share of {approved} {people} whose outcome was unfavourable.",
        percent,
    ),
    "false_positive_rate": MetricWords(
        "Wrongly {declined}",
        "The share {declined} among {people} with a favourable outcome.",
        percent,
    ),
    "false_negative_rate": MetricWords(
        "Wrongly {approved}",
        "The share {approved} among {people} with an unfavourable outcome.",
        percent,
    ),
    "calibration_gap": MetricWords(
        "Calibration gap",
        "The predicted risk of an unfavourable outcome less the share seen; above 0, the model "
        "overstates the risk.",
        wording.points,
    ),
    "expected_cost": MetricWords(
        "Expected cost", "The average cost of wrong decisions for each {person}.", amount
    ),
    "mean_prediction": MetricWords(
        "Average {prediction}",
        "The average of the model's predictions.",
        amount,
    ),
    "mean_error": MetricWords(
        "Average error",
        "The prediction less the outcome; above 0, the model predicts too high.",
        amount,
    ),
    "mean_absolute_error": MetricWords(
        "Average size of error", "How far predictions are from outcomes, either way.", amount
    ),
    "error_rate": MetricWords(
        "Wrong class",
        "The share of {people} whose predicted class is wrong.",
        percent,
    ),
}
