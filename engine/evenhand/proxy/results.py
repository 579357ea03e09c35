"""What the proxy audit and the invariance check report."""

from evenhand.records import Estimate, Record


class FeatureAuroc(Record):
    feature: str
    auroc: float


class Proxy(Record):
    attribute: str
    auroc: Estimate | None = None
    boosted_auroc: Estimate | None = None
    # Above two classes: the one that the logistic probe tells best from the rest.
    most_exposed: str | None = None
    most_exposed_auroc: Estimate | None = None
    features: tuple[FeatureAuroc, ...] = ()
    rows: int = 0
    is_sampled: bool = False
    classes: int = 0
    # Groups with too few rows to stand in every fold.
    left_out: tuple[str, ...] = ()
    not_evaluable: str | None = None


class Invariance(Record):
    attribute: str
    # Where it is not, nothing can change, by construction.
    is_input: bool
    rows: int
    values_tried: int = 0
    scores_changed: int | None = 0
    decisions_changed: int | None = 0
    # None without score bands, or without reasons. Reasons are tried on fewer rows.
    bands_changed: int | None = None
    reasons_changed: int | None = None
    reasons_rows: int | None = None
