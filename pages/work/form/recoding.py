"""The questions that turn a file's values into groups: unknown codes, merges and combinations."""

from collections.abc import Mapping, Sequence
from itertools import count

from evenhand.data.numbers import MISSING_MARKS
from evenhand.settings.people import MISSING
from evenhand.text.group_phrases import is_unknown
from evenhand.text.wording import spell
from evenhand.worker.preview import ColumnPreview
from pages.work.answers import band_edges
from pages.work.form.questions import Form, Question
from pages.work.frozen import KeyPath, value_at

_UNKNOWN_MEANING = (
    "These rows are counted and disclosed together. They are never a reference, and never flagged."
)


def ask_about_values(form: Form, path: KeyPath, title: str, values: Sequence[str]) -> list[str]:
    """Ask which of a grouping's values are unknown or merged, and return its groups' names."""
    question = _unknown_question(path, title)
    # The reader has made a gap of a mark such as `NA`, which a definition may list all the same.
    given = map(spell, value_at(form.given, question.path) or ())
    marks = [code for code in given if code.casefold() in MISSING_MARKS]
    likely = [value for value in values if is_unknown(value)]
    with form.row():
        unknown = form.choose_values(question, [*dict.fromkeys([*values, *marks])], likely)
        _ask_if_lawful(form, path, title)
    known = [value for value in values if value not in unknown]
    merged = _ask_merges(form, path, title, known)
    return list(dict.fromkeys(merged.get(value, value) for value in [*known, *merged]))


def ask_about_numbers(form: Form, path: KeyPath, title: str, column: ColumnPreview) -> None:
    """Ask which numbers of a banded column stand for an unknown one."""
    question = _unknown_question(path, title)
    with form.row():
        typed = form.type_in(question, guess=column.unknown_codes)
        form.use(question.path, band_edges(typed))
        _ask_if_lawful(form, path, title)


def ask_about_combination(
    form: Form, slot: str, columns: Mapping[str, ColumnPreview]
) -> tuple[str, list[str]] | None:
    """Ask for columns to combine. Returns the grouping's title and its groups, if there is one."""
    path = ("combinations", slot)
    given = value_at(form.given, path, {})
    title = (given.get("name") or "").strip() or " and ".join(given.get("columns", ()))
    question = Question(
        "Combine columns into one grouping" + ("" if slot == "0" else f" ({int(slot) + 1})"),
        (*path, "columns"),
        "Such as ethnicity and then race. A row gets its group from the first that it matches.",
        setting=("groups", title, "first_of"),
    )
    chosen = form.choose_names(question, [name for name in columns if columns[name].values])
    if not chosen:
        return None
    form.keep(*path, "position")
    form.type_in(Question(f"Name of the grouping by {' and '.join(chosen)}", (*path, "name")))
    values: list[str] = []
    for name in chosen:
        if name in columns:
            values += _ask_entry(form, (*path, "entries", name), columns[name])
    # An unknown value that was listed earlier stays on offer, though no entry now gives it.
    listed = map(spell, given.get("unknown", ()))
    held = {value for name in chosen if name in columns for value in columns[name].values}
    passed_over = [value for value in listed if value in held]
    return title, ask_about_values(form, path, title, [*dict.fromkeys([*values, *passed_over])])


def _ask_entry(form: Form, path: KeyPath, column: ColumnPreview) -> Sequence[str]:
    """Ask which of a combined column's values match, and return the groups that they give."""
    matching = Question(
        f"Take from {column.name} only", (*path, "values"), "Leave it empty for any known value."
    )
    naming = Question(
        f"One name for all taken from {column.name}",
        (*path, "name"),
        "Leave it empty for each value to be a group.",
    )
    with form.row():
        values = form.choose_values(matching, column.values)
        name = form.type_in(naming)
    return [name] if name else values or column.values


def _unknown_question(path: KeyPath, title: str) -> Question:
    label = f"Values of {title} that mean not known"
    return Question(label, (*path, "unknown"), _UNKNOWN_MEANING, ("groups", title, "unknown"))


def _ask_if_lawful(form: Form, path: KeyPath, title: str) -> None:
    """Ask whether the model may use the column. With no model, the answer changes nothing."""
    if not form.used.get("model"):
        form.keep(*path, "permitted")
        return
    question = Question(
        f"May the model lawfully use {title}?",
        (*path, "permitted"),
        "Its direct use is then measured, and not flagged. Gaps between its groups still are.",
    )
    form.choose(question, {False: "No", True: "Yes"})


def _ask_merges(form: Form, path: KeyPath, title: str, values: Sequence[str]) -> dict[str, str]:
    """Ask for each merge and for one more, and return the new name of each merged value."""
    given = value_at(form.given, (*path, "merges"), {})
    slots = list(given)
    if all(merge.get("values") for merge in given.values()):
        slots.append(next(slot for slot in map(str, count()) if slot not in given))
    names: dict[str, str] = {}
    for number, slot in enumerate(slots, start=1):
        place = (*path, "merges", slot)
        setting = ("groups", title, "merge")
        label = f"Values of {title} to merge or rename ({number})"
        naming = Question(f"New name in {title} ({number})", (*place, "name"))
        with form.row():
            question = Question(label, (*place, "values"), setting=setting)
            merged = form.choose_values(question, [*values, MISSING])
            name = form.type_in(naming)
        if merged and not name:
            form.complain(naming, "Name the group that these values form.")
        elif merged:
            names |= dict.fromkeys(merged, name)
    return names
