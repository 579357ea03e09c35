"""The questions on the counterfactual search, and on its constraints."""

from typing import Any

from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.errors import listing
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell
from evenhand.worker.preview import ModelPreview, Preview
from pages.work.form.questions import Form, Question
from pages.work.form.reading import TABLE_TYPES
from pages.work.frozen import Nested, value_at, without

_DEFAULTS = CounterfactualSettings()
_LIST_MARK = ";"
_LIST_COLUMNS = ("values", "order")
CONSTRAINTS = Question(
    "Constraints",
    ("features",),
    "What may a person change? Double-click a cell to limit a feature.",
)


def ask_about_search(form: Form, preview: Preview, model: ModelPreview) -> None:
    _ask_constraints(form, preview, model)
    form.keep("counterfactuals")
    with form.row():
        _ask_extent(form, len(model.features))
    with form.row():
        _ask_method(form, model)
    further_rows = _question(
        "Further rows to explain",
        "explain",
        "They get counterfactuals, and count towards no score.",
    )
    form.attach(further_rows, TABLE_TYPES)


def constraint_from_cell(column: str, cell: Any) -> Any:
    """Return the setting that a cell of the constraints' table stands for. None if it is empty."""
    if cell is None or cell == "":
        return None
    if column in _LIST_COLUMNS:
        return [part.strip() for part in cell.split(_LIST_MARK) if part.strip()] or None
    return f"{spell(cell)}%" if column == "within" else cell


def _question(label: str, key: str, meaning: str | None = None) -> Question:
    return Question(label, ("counterfactuals", key), meaning)


def _ask_constraints(form: Form, preview: Preview, model: ModelPreview) -> None:
    given = form.given.get("features", {})
    constraints = {name: _constraints_in(keys) for name, keys in given.items()}
    ranges = {feature.name: feature.values for feature in model.features}
    ranges.pop(form.used.get("label") or "", None)
    known = {*ranges, *preview.names}
    absent = [name for name in constraints if constraints[name] and name not in known]
    ranges |= dict.fromkeys(absent, "Not in this data")

    rows = []
    for name, in_data in ranges.items():
        keys = constraints.get(name, {})
        rows.append({"name": name, **_as_cells(keys), "in_data": in_data})
        for key, value in keys.items():
            form.use(("features", name, key), value)
    form.show_table(CONSTRAINTS, rows)
    if absent:
        form.has_misfits = True
        form.complain(CONSTRAINTS, f"This data has no {listing(absent)}. Empty those rows.")


def _constraints_in(keys: Nested) -> Nested:
    """A feature's settings, but for its kind, which is asked beside the data."""
    return {key: value for key, value in without(keys, ["kind"]).items() if value is not None}


def _as_cells(keys: Nested) -> dict[str, Any]:
    cells = dict(keys)
    for key in keys.keys() & _LIST_COLUMNS:
        cells[key] = f"{_LIST_MARK} ".join(map(spell, keys[key]))
    if "within" in keys:
        cells["within"] = float(100 * exact(keys["within"]))
    return cells


def _ask_extent(form: Form, feature_count: int) -> None:
    """Ask how many changes, options and rows the search may take."""
    caps = {None: "No limit"} | {n: str(n) for n in range(1, feature_count + 1)}
    choose_number(form, _question("Most features changed", "max_changes"), caps)
    count = _question("Options for each row", "count", "Each changes a different set of features.")
    choose_number(form, count, {n: str(n) for n in range(1, 11)})
    rows = {None: "All up to 2,000, else a sample", "all": "All", "declined": "Declined only"}
    choose_number(form, _question("Rows to search", "rows"), rows)


def choose_number(form: Form, question: Question, options: dict[Any, str]) -> None:
    """Ask for one of some options, or for the number that a definition's file gave instead."""
    given = value_at(form.given, question.path)
    if isinstance(given, int) and given not in options:
        options = options | {given: f"{given:,}"}
    form.choose(question, options)


def _ask_method(form: Form, model: ModelPreview) -> None:
    """Ask how to search, and how to measure a change."""
    method = _question("Search", "method", "The exact search proves that no smaller change exists.")
    methods = {"auto": "Exact where possible", "exact": "Exact only", "search": "Genetic"}
    form.choose(method, methods)
    scales = {"mad": "Typical deviation", "range": "Range"}
    form.choose(_question("Measure a change against its", "scale"), scales)
    form.type_in(_question("Extra distance for each change", "sparsity"), _DEFAULTS.sparsity)
    if model.is_regressor:
        meaning = (
            "With no cut-off, how far a prediction must move, in standard deviations of the "
            "outcome."
        )
        form.type_in(_question("Shift", "shift", meaning), _DEFAULTS.shift)
