"""What a finding says of a difference in each metric. Only the metrics here are tested."""

from dataclasses import dataclass

from evenhand.text.wording import Format, amount, percent, points, signed


@dataclass(frozen=True)
class Claim:
    """Phrases with gaps in braces, which `error_findings` fills with the audit's words."""

    # What is measured, as the subject of a sentence.
    measure: str
    show: Format
    # That the measure is larger for the groups `higher` than for the groups `lower`.
    comparison: str = ""
    # In place of a comparison: what the model overstates or understates.
    misjudged: str = ""


CLAIMS = {
    "bad_rate_among_approved": Claim(
        "the share of the {approved} with an unfavourable outcome",
        percent,
        comparison="once {approved}, {higher} have an unfavourable outcome more often than {lower}",
    ),
    "false_positive_rate": Claim(
        "the share {declined} despite a favourable outcome",
        percent,
        comparison="among those {favourable}, {higher} are {declined} more often than {lower}",
    ),
    "false_negative_rate": Claim(
        "the share {approved} despite an unfavourable outcome",
        percent,
        comparison="among those {unfavourable}, {higher} are {approved} more often than {lower}",
    ),
    "calibration_gap": Claim(
        "the predicted risk less the actual risk", points, misjudged="the risk"
    ),
    "mean_prediction": Claim(
        "the average {prediction}",
        amount,
        comparison="the {prediction} is higher for {higher} than for {lower}",
    ),
    "mean_error": Claim(
        "the average of predicted less actual {outcome}", signed(amount), misjudged="the {outcome}"
    ),
    "error_rate": Claim(
        "the share of wrong predictions",
        percent,
        comparison="the prediction is wrong more often for {higher} than for {lower}",
    ),
}
