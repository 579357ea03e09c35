"""Where every row of the file went."""

from evenhand.records import LeftOut
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.conditions import Condition, Range
from evenhand.settings.people import MISSING
from evenhand.text import blocks
from evenhand.text.blocks import Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital, percent, series, significant, spell

_NO_PEOPLE = {
    "empty": "Empty rows",
    "header": "Repeats of the header",
    "summary": "Totals and averages",
    "no_weight": "Rows with a weight of 0",
}
_MOST_VALUES = 12


def waterfall(audit: Audit) -> Table | None:
    """The rows that each cause left out, and those that remained. None where all were kept."""
    scope = audit.scope
    if not scope.left_out:
        return None
    words = words_of(audit)
    where = definition_of(audit).where
    remaining = scope.rows_in_file
    rows = [["In the file", "", f"{remaining:,}"]]
    for loss in scope.left_out:
        remaining -= loss.rows
        step = _NO_PEOPLE.get(loss.cause) or _step_in_words(loss, where[str(loss.column)], words)
        rows.append([capital(step), f"{loss.rows:,}", f"{remaining:,}"])
    rows.append([f"Audited ({percent(scope.rows / scope.rows_in_file)})", "", f"{scope.rows:,}"])
    return blocks.table(
        "Where every row went",
        ["Step", "Left out", "Remaining"],
        rows,
        wide=(0,),
        note="A row is counted at the first step that leaves it out. The results say nothing of "
        "the rows that were left out.",
    )


def _step_in_words(loss: LeftOut, condition: Condition, words: Words) -> str:
    column = words.column(str(loss.column))
    if loss.cause == "no_value":
        held = series(["missing", *loss.words], conjunction="or")
        return f"{column} is {held}"
    if not isinstance(condition, Range):
        values = ["missing" if value == MISSING else spell(value) for value in condition]
        return f"{column} is other than {words.values(values, _MOST_VALUES, 'or')}"
    limits = {"under": condition.min, "over": condition.max}
    beyond = [f"{side} {significant(at, 15)}" for side, at in limits.items() if at is not None]
    return f"{column} is {' or '.join(beyond)}"
