"""The audit as Python users get it: it prints itself, and gives its tables as frames.

The report's code and pandas are imported on first use, so that opening a saved audit is quick.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from evenhand.result import Audit as EngineAudit

if TYPE_CHECKING:
    import pandas as pd


class Audit(EngineAudit):
    """A finished audit, from `evenhand.audit` or `Audit.from_json`. It cannot be changed.

    `print` gives a summary, and a notebook shows one. Every key of audit.json is an attribute
    (docs/commands.md); these are the ones to start with.

    Attributes:
        findings: What was found, most important first. Each has an `id` that is the same from run
            to run, a `level` ("flag", "caution" or "note"), a `headline` and a `detail`.
        not_assessed: What could not be assessed, each with the reason in `text`.
        groups: Each group's size, verdict and `metrics`. A metric has a `value`, and a 95% interval
            from `low` to `high`.
        tables: The results as pandas frames, by name.
        passes_checks: Whether every rule was proved and every policy test passed.
        definition: The keys that differ from their defaults.

    Examples:
        >>> import pandas as pd
        >>> import evenhand
        >>> women = pd.DataFrame({"sex": "female", "hired": ["yes"] * 30 + ["no"] * 70})
        >>> men = pd.DataFrame({"sex": "male", "hired": ["yes"] * 60 + ["no"] * 40})
        >>> frame = pd.concat([women, men], ignore_index=True)
        >>> result = evenhand.audit(None, frame, decision="hired", favourable="yes", groups="sex")
        >>> result.groups[0].metrics.impact_ratio.value
        0.5
        >>> result.tables["groups"][["group", "n", "approved"]]
            group    n  approved
        0  female  100        30
        1    male  100        60
        >>> evenhand.Audit.from_json(result.to_json()) == result
        True
    """

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """The results as pandas frames, with the names and columns of the CSV files.

        `tables["groups"]` is groups.csv. A table with no rows is left out, and a figure that is
        undefined or withheld is NaN. The frames are built anew each time, so they are yours to
        change.
        """
        from evenhand.report.csv_tables import table_rows

        return {
            file_name.removesuffix(".csv"): _as_frame(rows)
            for file_name, rows in table_rows(self).items()
        }

    def __str__(self) -> str:
        from evenhand.api.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from evenhand.api.summary import as_html

        return as_html(self)

    def __eq__(self, other: object) -> bool:
        """Compare the fields alone. Pydantic would also tell this class from the engine's own."""
        if not isinstance(other, EngineAudit):
            return NotImplemented
        return dict(self) == dict(other)


def _as_frame(rows: Sequence[Mapping[str, Any]]) -> "pd.DataFrame":
    """Build a frame in which a None leaves numbers fit for arithmetic, and booleans for filters."""
    import pandas as pd

    frame = pd.DataFrame(rows)
    for name in frame.columns[frame.isna().any()]:
        column = frame[name]
        if column.isna().all():
            frame[name] = column.astype(float)
        elif pd.api.types.infer_dtype(column) == "boolean":
            frame[name] = column.astype("boolean")
    return frame
