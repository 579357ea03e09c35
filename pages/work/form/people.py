"""The questions on which groups to compare, and which columns the decisions rest on."""

from collections.abc import Sequence
from itertools import combinations, product

from evenhand.settings.people import MISSING, GroupingSettings
from evenhand.subject.grouping import band_labels
from evenhand.text.group_phrases import CROSS_MARK
from evenhand.text.wording import series, spell
from evenhand.worker.guesses import guess_inputs, seems_protected
from evenhand.worker.preview import ColumnPreview, Preview
from pages.work.answers import band_edges, cross_name
from pages.work.form.questions import Form, Question
from pages.work.form.recoding import ask_about_combination, ask_about_numbers, ask_about_values
from pages.work.frozen import KeyPath, value_at
from pages.work.population_answers import title_of

_PROTECTED = Question(
    "Protected columns",
    ("protected",),
    "People are grouped by each of these, and the groups are compared.",
    setting=("groups",),
)
_CROSSES = Question(
    "Crossed groupings",
    ("crosses",),
    "Compares the combinations of two groupings, where a gap can hide.",
)
_EXCLUDED = Question(
    "Other columns that the model must not use",
    ("excluded",),
    "They form no groups, but are checked for proxies and for direct use.",
)


def ask_about_people(form: Form, preview: Preview) -> None:
    outcomes = {form.used.get(key) for key in ("label", "decision", "score")}
    columns = [column for column in preview.columns if column.name not in outcomes]
    groupable = {column.name: column for column in columns if column.values or column.bands}
    slots = form.given.get("combinations", {})
    combined = [name for one in slots.values() for name in one.get("columns", ())]
    likely = [name for name, column in groupable.items() if seems_protected(column)]
    likely = [name for name in likely if name not in combined]
    protected = form.choose_names(_PROTECTED, list(groupable), likely)
    if combined:
        form.remarks[_PROTECTED.path] = f"Also protected, in combination: {series(combined)}."

    # The names of each grouping's groups, or None where they are not known.
    groups: dict[str, list[str] | None] = {}
    for name in protected:
        title = value_at(form.given, ("groupings", name, "name")) or name
        form.keep("groupings", name)
        groups[title] = _ask_grouping(form, groupable[name], title) if name in groupable else None
    for slot in slots or ["0"]:
        groups |= _ask_combination(form, slot, groupable)
    form.keep("further_groupings")
    for grouping in form.given.get("further_groupings", ()):
        if "probabilities" in grouping:
            continue
        if "column" not in grouping or grouping["column"] in protected:
            groups[title_of(grouping)] = None
    _ask_crosses(form, groups)

    names = [column.name for column in columns]
    _ask_excluded(form, names, protected)
    _ask_inputs(form, preview, names, protected)


def _ask_grouping(form: Form, column: ColumnPreview, title: str) -> list[str] | None:
    """Ask for a column's bands and reference, and return the names of its groups."""
    path = ("groupings", column.name)
    given = value_at(form.given, path, {})
    # Codes that are too many to offer may have been merged into few by a definition's file.
    has_bands = given.get("bands") or (column.bands and not given.get("merges"))
    groups: list[str] | None = None
    with form.in_part("population"):
        if has_bands:
            ask_about_numbers(form, path, title, column)
        elif column.values:
            groups = ask_about_values(form, path, title, column.values)
    with form.row():
        if has_bands:
            groups = _ask_bands(form, column, title)
        _ask_reference(form, path, title, groups)
    return groups


def _ask_combination(
    form: Form, slot: str, groupable: dict[str, ColumnPreview]
) -> dict[str, list[str]]:
    """Ask for a grouping that combines columns. Return its groups by its title, if there is one."""
    with form.in_part("population"):
        combination = ask_about_combination(form, slot, groupable)
    if combination is None:
        return {}
    title, groups = combination
    _ask_reference(form, ("combinations", slot), title, groups)
    return {title: groups}


def _ask_bands(form: Form, column: ColumnPreview, title: str) -> list[str] | None:
    question = Question(
        f"Bands of {column.name} start at",
        ("groupings", column.name, "bands"),
        setting=("groups", title, "bands"),
    )
    edges = band_edges(form.type_in(question, guess=column.bands))
    try:
        bands = GroupingSettings.model_validate({"column": column.name, "bands": edges}).bands
    except ValueError:
        # The check of the whole definition words the mistake.
        return None
    if not bands:
        if not column.values:
            form.complain(question, "Give the number at which each band starts.")
        return list(column.values) or None
    groups = band_labels(bands, column.is_whole)
    form.remarks[question.path] = f"Bands: {'; '.join(groups)}"
    return groups


def _ask_reference(form: Form, path: KeyPath, title: str, groups: list[str] | None) -> None:
    question = Question(
        f"Reference for {title}",
        (*path, "reference"),
        "Every other group's approval rate is divided by this group's.",
        setting=("groups", title, "reference"),
    )
    if groups is None:
        # The reference cannot be judged until the groups are known, and so it stays.
        given = value_at(form.given, question.path)
        groups = [] if given is None else [spell(given)]
    known = [group for group in groups if group != MISSING]
    form.choose_name(question, known, "The group approved most often")
    if unknown := value_at(form.used, (*path, "unknown")):
        form.remarks[question.path] = f"Counted as not known: {'; '.join(map(spell, unknown))}"


def _ask_crosses(form: Form, groups: dict[str, list[str] | None]) -> None:
    offered: dict[str, Sequence[str]] = {cross_name(pair): pair for pair in combinations(groups, 2)}
    for name, crossing in form.given.get("crossings", {}).items():
        parts = crossing.get("cross", ())
        if parts and all(part in groups for part in parts):
            offered[name] = parts
    if not offered and not form.given.get("crosses"):
        return
    for name in form.choose_names(_CROSSES, list(offered)):
        if name not in offered:
            continue
        path = ("crossings", name)
        form.keep(*path)
        form.use((*path, "cross"), offered[name])
        groups_of_parts = [groups[part] or [] for part in offered[name]]
        cells = [CROSS_MARK.join(cell) for cell in product(*groups_of_parts)]
        title = value_at(form.given, (*path, "name")) or name
        _ask_reference(form, path, title, cells or None)


def _ask_excluded(form: Form, names: list[str], protected: tuple[str, ...]) -> None:
    given = form.given.get("excluded", ())
    form.choose_names(_EXCLUDED, [name for name in names if name not in protected or name in given])


def _ask_inputs(form: Form, preview: Preview, names: list[str], protected: Sequence[str]) -> None:
    """Ask which columns the decisions rest on, unless the model names them itself."""
    model = preview.model
    label = "The model's columns, in order"
    if model is None:
        meaning = "The proxy audit asks whether these columns give the protected ones away."
        question = Question("Columns that the decisions rested on", ("inputs",), meaning)
        form.choose_names(question, names)
    elif model.unnamed_inputs:
        form.say(
            f"The model does not know the names of its {model.unnamed_inputs} columns. Check that "
            "these are the right ones, in the order used for training.",
            "warning",
        )
        guess = guess_inputs(names, protected, model.unnamed_inputs)
        form.choose_names(Question(label, ("inputs",)), names, guess)
    elif not model.inputs:
        meaning = "The model does not name its columns. By default it is sent all but the label."
        form.choose_names(Question(label, ("inputs",), meaning), names)
