"""The form's own answers for `where`, `merge`, `first_of` and `probabilities`, and their keys.

filtered, conditions    the columns under `where`, and each one's `values`, or `min` and `max`
merges                  in a grouping: by a slot's number, a new `name` and its `values`
combinations            by a slot's number, a grouping by `first_of`: its `columns`, each
                        column's entry under `entries`, and its `position` among the groupings
probable                a grouping by `probabilities`: its `columns`, each one's group under
                        `labels`, and its `position`
"""

from collections.abc import Mapping
from typing import Any

from evenhand.text.group_phrases import PROBABLE_GROUP
from pages.work.frozen import Nested, without

_ONLY_IN_FORM = ("merges", "columns", "entries", "position")


def where_answers(where: Nested) -> dict[str, Any]:
    conditions = {
        column: condition if isinstance(condition, Mapping) else {"values": condition}
        for column, condition in where.items()
    }
    return {"filtered": list(where), "conditions": conditions}


def where_keys(answers: Nested) -> dict[str, Any]:
    where = {}
    for column in answers.get("filtered", ()):
        condition = answers.get("conditions", {}).get(column, {})
        where[column] = condition.get("values", condition)
    return where


def grouping_answers(grouping: Nested) -> dict[str, Any]:
    """The answers for a grouping that is no cross. Its silence on unknown values is an answer."""
    answers = {"unknown": (), **without(grouping, ["merge", "first_of"])}
    merges = grouping.get("merge", {}).items()
    answers["merges"] = {
        str(slot): {"name": name, "values": values} for slot, (name, values) in enumerate(merges)
    }
    if entries := grouping.get("first_of"):
        answers["columns"] = [entry["column"] for entry in entries]
        answers["entries"] = {entry["column"]: entry for entry in entries}
    return answers


def grouping_keys(answers: Nested) -> dict[str, Any]:
    keys = dict(without(answers, _ONLY_IN_FORM))
    merge: dict[str, list[Any]] = {}
    for slot in answers.get("merges", {}).values():
        if slot.get("values"):
            merge.setdefault((slot.get("name") or "").strip(), []).extend(slot["values"])
    entries = answers.get("entries", {})
    first_of = [{**entries.get(name, {}), "column": name} for name in answers.get("columns", ())]
    return keys | {"merge": merge, "first_of": first_of}


def probable_answers(grouping: Nested) -> dict[str, Any]:
    labels = {column: label for label, column in grouping["probabilities"].items()}
    own = {"name": None, **without(grouping, ["probabilities"])}
    return own | {"columns": list(labels), "labels": labels}


def probable_keys(answers: Nested) -> dict[str, Any]:
    labels = answers.get("labels", {})
    probabilities = {labels.get(column) or column: column for column in answers["columns"]}
    return {**without(answers, [*_ONLY_IN_FORM, "labels"]), "probabilities": probabilities}


def fits_form(grouping: Nested) -> bool:
    """Whether the form can show a grouping by `first_of`, which it does with one entry a column."""
    columns = [entry["column"] for entry in grouping["first_of"]]
    return len(set(columns)) == len(columns)


def title_of(grouping: Nested) -> str:
    """What `GroupingSettings.title` is for the keys of a grouping that is no cross."""
    if grouping.get("probabilities"):
        return str(grouping.get("name") or PROBABLE_GROUP)
    columns = dict.fromkeys(entry["column"] for entry in grouping.get("first_of", ()))
    return str(grouping.get("name") or grouping.get("column") or " and ".join(columns))
