"""The report number: a short hash of an audit, which changes if any figure or setting does."""

import hashlib
import json
from typing import Any

from evenhand.definition import REPORT_KEYS
from evenhand.result import Audit

# These differ between copies of one audit.
_IGNORED = {"report_number", "seconds", "rows_left_out"}
UNNUMBERED = "The audit was saved with no report number, so edits would not show."


def report_number(audit: Audit) -> str:
    """Work out the number of the audit's content as it is now, such as `EH-3F9A-21C7-80B4`."""
    text = json.dumps(_canonical_content(audit), sort_keys=True, separators=(",", ":"))
    digits = hashlib.sha256(text.encode()).hexdigest().upper()
    return f"EH-{digits[:4]}-{digits[4:8]}-{digits[8:12]}"


def numbered(audit: Audit) -> Audit:
    """Return a copy of a finished audit that carries its number."""
    return audit.model_copy(update={"report_number": report_number(audit)})


def number_warning(audit: Audit) -> str:
    """Warn of an audit that was changed after it got its number. For any other, empty."""
    if audit.report_number is None:
        return ""
    current = report_number(audit)
    if current == audit.report_number:
        return ""
    return (
        f"This audit no longer matches its report number. It was saved as {audit.report_number}, "
        f"but its content now gives {current}, so something in it has been changed since it ran. "
        "Do not rely on it: use the original, or run the audit again."
    )


def _canonical_content(audit: Audit) -> dict[str, Any]:
    """Gather what the number covers, as JSON values."""
    # Without defaults, so that a field which a later release adds changes no saved number.
    text = audit.without_rows().model_dump_json(exclude=_IGNORED, exclude_defaults=True)
    content: dict[str, Any] = json.loads(text, parse_float=_whole_if_possible)
    content["format"] = audit.format
    for key in REPORT_KEYS:
        content["definition"].pop(key, None)
    return content


def _whole_if_possible(text: str) -> float | int:
    """Read 1.0 as 1, since other programs write either when they copy JSON."""
    number = float(text)
    return int(number) if number.is_integer() else number
