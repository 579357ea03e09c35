"""How the model's own performance is shown and exported."""

from evenhand.analyses.performance.section import performance_section
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.definition import Definition
from evenhand.result import Audit, definition_of


def _methods(audit: Audit) -> list[str]:
    definition = definition_of(audit)
    return [
        "Predictions are held against the outcomes that are known. A figure needs "
        f"{max(definition.small_n.per_outcome, 2)} people with each outcome or decision that it "
        "counts. The chart sorts people by score into at most ten bands of about equal size, and "
        "sets each band's average score against its average outcome.",
        "Where they are reported, AUROC has DeLong's interval, and KS a cautious one from "
        "Kolmogorov's distribution. Rates and errors have the same intervals as those of groups.",
    ]


def _figures(audit: Audit) -> Rows:
    performance = audit.performance
    if performance is None:
        return
    everyone = {"grouping": None, "group": None, "labelled": performance.labelled}
    for name, figure in performance.figures:
        if figure is not None:
            yield {"measure": name, **everyone, **estimate_columns("value", figure)}
    for group in performance.groups:
        whose = group.model_dump(exclude={"auroc"})
        yield {"measure": "auroc", **whose, **estimate_columns("value", group.auroc)}


def _bands(audit: Audit) -> Rows:
    calibration = audit.performance.calibration if audit.performance else None
    if calibration is None:
        return
    for band in calibration.bands:
        yield {
            "scale": calibration.scale,
            "rows": band.rows,
            "predicted": band.predicted,
            **estimate_columns("observed", band.observed),
        }


def _has_outcomes(definition: Definition) -> bool:
    return definition.label is not None


PERFORMANCE_VIEW = View(
    name="performance",
    page="performance",
    title="Performance",
    section=performance_section,
    methods=_methods,
    tables=(
        CsvTable("model_performance.csv", _figures, _has_outcomes),
        CsvTable("calibration_curve.csv", _bands, _has_outcomes),
    ),
    weighting=f"{WEIGHTED} The bands of the calibration curve are cut by counts.",
)
