"""Pinned results: all that an audit says, saved so that a change in it cannot pass unseen.

    python -m tests.pinned.pins [CASE ...]

saves the results of this checkout as the pins, after a change that was meant.
"""

import contextlib
import csv
import io
import json
import lzma
import math
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from evenhand.data.samples import FINISHED
from evenhand.report.csv_tables import csv_tables
from evenhand.report.document import document_of
from evenhand.report.number import report_number
from tests.pinned.cases import CASES, sample

FOLDER = Path(__file__).parent / "results"
# Other versions fit other models and draw other random numbers.
LIBRARIES = ("numpy", "scikit-learn", "scipy", "pandas")
_ROWS_OF_A_TABLE = 60
_ANY_DAY = "2000-01-01"
# The order of keys matters, as that of a table's columns, but for these.
_IN_ANY_ORDER = ("/audit", "/tables")


def library_versions():
    return {name: version(name) for name in LIBRARIES}


def results_of(audit, folder):
    """The saved audit, the report's text and each table's first rows, less what varies by run."""
    today = audit.scope.date
    unvarying = {"date": _ANY_DAY, "files": (), "versions": {}, "requirements": None}
    scope = audit.scope.model_copy(update=unvarying)
    audit = audit.model_copy(update={"scope": scope, "seconds": {}, "report_number": None})
    results = {
        "libraries": library_versions(),
        "audit": json.loads(audit.to_json()),
        "report": document_of(audit).model_dump(mode="json"),
        "tables": {name: _first_rows(table) for name, table in csv_tables(audit).items()},
    }
    for rule in (results["audit"]["verification"] or {}).get("results", []):
        rule.pop("seconds", None)
    for rule in results["tables"].get("rules.csv", []):
        rule.pop("seconds", None)
    # The number follows the folder, and every figure's last digit.
    text = json.dumps(results).replace(report_number(audit), "NUMBER").replace(today, _ANY_DAY)
    return json.loads(text.replace(str(folder), "FOLDER"))


def _first_rows(table):
    rows = list(csv.DictReader(io.StringIO(table.decode())))[:_ROWS_OF_A_TABLE]
    return [{column: _number_or_text(cell) for column, cell in row.items()} for row in rows]


def _number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def differences(pinned, found, path=""):
    """Describe each pinned value that has changed or gone. New keys are no difference."""
    if isinstance(pinned, dict) and isinstance(found, dict):
        kept = [key for key in found if key in pinned]
        is_reordered = kept != list(pinned) and path not in _IN_ANY_ORDER
        if len(kept) < len(pinned) or is_reordered:
            yield f"{path}: had the keys {list(pinned)}, and has {list(found)}"
        for key in pinned.keys() & found.keys():
            yield from differences(pinned[key], found[key], f"{path}/{key}")
    elif isinstance(pinned, list) and isinstance(found, list):
        if len(pinned) != len(found):
            yield f"{path}: had {len(pinned)} entries, and has {len(found)}"
            return
        for index, entry in enumerate(pinned):
            yield from differences(entry, found[index], f"{path}/{index}")
    elif isinstance(pinned, float) and isinstance(found, float):
        if not math.isclose(pinned, found, rel_tol=1e-7, abs_tol=1e-10):
            yield f"{path}: was {pinned}, and is {found}"
    elif pinned != found:
        yield f"{path}: was {pinned!r}, and is {found!r}"


def read_pin(name):
    return json.loads(lzma.decompress((FOLDER / f"{name}.json.xz").read_bytes()))


def write_finished_sample():
    """Save the audit that the dashboard opens at once, from files under their bare names."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        audit = sample(FINISHED.parent.name, Path())
    content = audit.without_rows().model_copy(update={"seconds": {}}).to_json()
    FINISHED.write_bytes(lzma.compress(content.encode()))


def write_pin(name):
    with tempfile.TemporaryDirectory() as folder:
        results = results_of(CASES[name](Path(folder)), folder)
    (FOLDER / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(results).encode()))


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        write_pin(name)
        if name == FINISHED.parent.name:
            write_finished_sample()
        print("Pinned", name)
