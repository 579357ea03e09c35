"""An audit's results as flat tables."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from evenhand.analyses.views import CsvTable, Rows
from evenhand.report.views import VIEWS
from evenhand.result import Audit


def _findings(audit: Audit) -> Rows:
    for finding in audit.findings:
        yield finding.model_dump(exclude={"about"})
    for gap in audit.not_assessed:
        described = {"level": "not_assessed", "section": gap.section, "headline": gap.text}
        yield {"id": gap.id, **described, "detail": ""}


def _contrasts(audit: Audit) -> Rows:
    return [contrast.model_dump() for contrast in audit.contrasts]


# Any analysis may add rows to these.
SHARED_TABLES = (CsvTable("findings.csv", _findings), CsvTable("contrasts.csv", _contrasts))
TABLES = (*SHARED_TABLES, *(table for view in VIEWS for table in view.tables))


def table_rows(audit: Audit) -> dict[str, list[Mapping[str, Any]]]:
    """Return the rows of each table that has any, by its file's name."""
    tables = {table.file_name: list(table.rows(audit)) for table in TABLES}
    return {name: rows for name, rows in tables.items() if rows}


def csv_tables(audit: Audit) -> dict[str, bytes]:
    """Return each table that has any rows as CSV, by its file's name."""
    return {name: _as_csv(rows) for name, rows in table_rows(audit).items()}


def csv_table(audit: Audit, table: CsvTable) -> bytes:
    """Return one table, which must have rows, as CSV."""
    return _as_csv(list(table.rows(audit)))


def _as_csv(rows: list[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue().encode()


def _inert(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
        return f"'{value}"
    return value
