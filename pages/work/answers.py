"""From a definition's keys to the form's answers, and back.

Most answers are keys of the definition. The form has its own where one key means several things,
or where one answer must outlast a change of another:

    record                    None, "decision" or "score": the key whose column is used
    good_outcome              the good class, or the good value of the label
    good_decision             the good value of the column of decisions
    score_direction           `favourable` of a score whose label has a good value of its own
    cut_off, cut_off_value    the key of the cut-off, and its value as typed
    protected, groupings      the columns to group by, and each column's name, bands and reference
    crosses, crossings        the same for crossed groupings
    further_groupings         second groupings of a column, which only a file can give
    searches_alternatives     False while the search is turned off and its settings are kept
    wording                   each column's entry in `names`, and the text of its reason
    wants_local_law_144       the same for the tables of Local Law 144
    wants_like_for_like       whether `controls`, `within` and the amounts are asked for
    amount_columns            the columns of `amounts`, whose other keys are in `amount_settings`
    modules                   the Python files that a pickled model imports

`population_answers` has those for the rows to keep, and for merged and combined groups.
"""

import re
from typing import Any

from evenhand.definition import Definition
from evenhand.settings.subject import CUT_OFF_KEYS
from pages.work.frozen import Nested, frozen, without
from pages.work.population_answers import (
    fits_form,
    grouping_answers,
    grouping_keys,
    probable_answers,
    probable_keys,
    where_answers,
    where_keys,
)

CUT_OFFS = CUT_OFF_KEYS
RECORDS = ("decision", "score")
# The keys that the form holds in another shape.
_RESHAPED = (
    "favourable",
    "favourable_label",
    "groups",
    "where",
    "amounts",
    "names",
    "reason_texts",
    *CUT_OFFS,
)
_WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def answers_from(definition: Definition) -> Nested:
    """Return the answers that a definition gives. Those that it is silent on stay open."""
    keys = definition.as_keys()
    answers = dict(without(keys, _RESHAPED))
    for key in RECORDS:
        if key in keys:
            answers["record"] = key
    for key in CUT_OFFS:
        if key in keys:
            answers |= {"cut_off": key, "cut_off_value": keys[key]}
    if good_outcome := keys.get("favourable_label") or keys.get("favourable"):
        answers["good_outcome"] = good_outcome
    if definition.decision and definition.favourable:
        answers["good_decision"] = keys["favourable"]
    elif definition.favourable_label and definition.favourable:
        answers["score_direction"] = keys["favourable"]
    if definition.where:
        answers |= where_answers(keys["where"])
    if definition.groups:
        answers |= _group_answers(keys["groups"])
    if definition.controls or definition.within or definition.amounts:
        answers |= _like_for_like_answers(keys)
    if wording := _wording_answers(keys):
        answers["wording"] = wording
    result: Nested = frozen(answers)
    return result


def closed_answers_from(definition: Definition) -> Nested:
    """Return the answers of a finished definition, whose silence invites no guess."""
    nothing: dict[str, Any] = {
        "id": None,
        "label": None,
        "protected": (),
        "good_outcome": (),
        "inputs": (),
        "weight": None,
    }
    nothing["probable"] = {"columns": ()}
    result: Nested = frozen({**nothing, **answers_from(definition)})
    return result


def keys_from(answers: Nested) -> dict[str, Any]:
    """Return the definition's keys that these answers stand for. They may not be valid."""
    keys = {key: answers[key] for key in answers if key in Definition.model_fields}
    record = answers.get("record")
    for key in RECORDS:
        if key != record:
            keys.pop(key, None)
    keys |= _favourable_keys(answers)
    if kind := answers.get("cut_off"):
        keys[kind] = answers.get("cut_off_value")
    keys["where"] = where_keys(answers)
    keys["groups"] = _groups(answers)
    if columns := answers.get("amount_columns"):
        settings = answers.get("amount_settings", {})
        keys["amounts"] = [{**settings.get(name, {}), "column": name} for name in columns]
    keys["score_bands"] = band_edges(answers.get("score_bands"))
    return keys | _wording_keys(answers.get("wording", {}))


def band_edges(typed: Any) -> list[Any]:
    """Split typed edges. `1,500` is one number, and beside semicolons so is `0,5`."""
    if not isinstance(typed, str):
        return list(typed or ())
    edges = []
    for word in re.findall(r"[^;\s]+", typed):
        word = word.strip(",")
        if _WITH_THOUSANDS.fullmatch(word):
            edges.append(word.replace(",", ""))
        elif ";" in typed:
            edges.append(word.replace(",", "."))
        else:
            edges += word.split(",")
    return [edge for edge in edges if edge]


def cross_name(parts: Any) -> str:
    return " by ".join(parts)


def _favourable_keys(answers: Nested) -> dict[str, Any]:
    good_outcome = answers.get("good_outcome")
    if answers.get("record") == "decision":
        best_grade = answers.get("order", ())[-1:]
        return {
            "favourable": answers.get("good_decision"),
            "favourable_label": good_outcome or best_grade,
        }
    if answers.get("record") == "score" and answers.get("score_direction"):
        return {"favourable": answers["score_direction"], "favourable_label": good_outcome}
    return {"favourable": good_outcome}


def _like_for_like_answers(keys: Nested) -> dict[str, Any]:
    """Answer all three, so that a guess adds none that the definition left out."""
    amounts = {amount["column"]: amount for amount in keys.get("amounts", ())}
    return {
        "wants_like_for_like": True,
        "controls": keys.get("controls", ()),
        "within": keys.get("within"),
        "amount_columns": list(amounts),
        "amount_settings": amounts,
    }


def _wording_answers(keys: Nested) -> dict[str, dict[str, str]]:
    wording = {column: {"printed": name} for column, name in keys.get("names", {}).items()}
    for text, columns in keys.get("reason_texts", {}).items():
        for column in columns:
            wording.setdefault(column, {})["reason"] = text
    return wording


def _wording_keys(wording: Nested) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for column, cells in sorted(wording.items()):
        if name := (cells.get("printed") or "").strip():
            keys.setdefault("names", {})[column] = name
        if text := (cells.get("reason") or "").strip():
            keys.setdefault("reason_texts", {}).setdefault(text, []).append(column)
    return keys


def _group_answers(groups: list[dict[str, Any]]) -> dict[str, Any]:
    groupings = {}
    crossings = {}
    further = []
    combinations: dict[str, Any] = {}
    probable: dict[str, Any] = {"columns": ()}
    for position, grouping in enumerate(groups):
        if "cross" in grouping:
            crossings[cross_name(grouping["cross"])] = grouping
        elif "first_of" in grouping and fits_form(grouping):
            slot = str(len(combinations))
            combinations[slot] = grouping_answers(grouping) | {"position": position}
        elif "probabilities" in grouping and not probable["columns"]:
            probable = probable_answers(grouping) | {"position": position}
        elif "column" not in grouping or grouping["column"] in groupings:
            further.append(grouping)
        else:
            groupings[grouping["column"]] = grouping_answers(grouping)
    return {
        "protected": list(groupings),
        "groupings": groupings,
        "combinations": combinations,
        "probable": probable,
        "further_groupings": further,
        "crosses": list(crossings),
        "crossings": crossings,
    }


def _groups(answers: Nested) -> list[Nested]:
    protected = answers.get("protected", ())
    groups: list[Nested] = []
    for column in protected:
        grouping = grouping_keys(answers.get("groupings", {}).get(column, {}))
        groups.append({**grouping, "column": column, "bands": band_edges(grouping.get("bands"))})
    further = answers.get("further_groupings", ())
    groups += [one for one in further if "column" not in one or one["column"] in protected]
    placed = [(one, grouping_keys) for one in answers.get("combinations", {}).values()]
    placed.append((answers.get("probable", {}), probable_keys))
    for own, keys_of in sorted(placed, key=lambda pair: pair[0].get("position", 0)):
        if own.get("columns"):
            groups.insert(own.get("position", 0), keys_of(own))
    crossings = answers.get("crossings", {})
    for name in answers.get("crosses", ()):
        groups.append({"cross": name.split(" by "), **crossings.get(name, {})})
    return groups
