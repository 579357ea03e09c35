"""The usual settings for a file with the columns of the public HMDA register.

Columns and codes are those of the loan-level data that the FFIEC has published since 2018.
"""

from dataclasses import dataclass, field
from typing import Any

from evenhand.definition import definition_from
from evenhand.errors import listing
from evenhand.text.group_phrases import is_unknown
from evenhand.text.wording import series
from evenhand.worker.preview import Preview
from pages.work.answers import answers_from
from pages.work.draft import Draft
from pages.work.frozen import frozen, value_at, without

_ACTION = "action_taken"
_ETHNICITY = "derived_ethnicity"
_RACE = "derived_race"
_SEX = "derived_sex"
_IS_OLDER = "applicant_age_above_62"
_AGE = "applicant_age"
_RATE = "interest_rate"
_ACTIONS = {
    "1": "originated",
    "2": "approved but not accepted",
    "3": "denied",
    "4": "withdrawn",
    "5": "closed as incomplete",
    "6": "purchased",
    "7": "preapproval denied",
    "8": "preapproval approved but not accepted",
}
_APPROVALS = ("1", "2")
_DENIAL = "3"
# Each is a control, unless it is the stratum. Of several in one entry, the first that is there.
_FACTORS = (
    ("income",),
    ("loan_amount",),
    ("debt_to_income_ratio",),
    ("combined_loan_to_value_ratio", "loan_to_value_ratio", "property_value"),
    ("derived_loan_product_type", "loan_type"),
    ("derived_loan_product_type", "lien_status"),
    ("loan_purpose",),
    ("occupancy_type",),
)
_STRATA = ("derived_loan_product_type", "loan_purpose", "loan_type")
# Numbers that stand for categories.
_CODED = ("loan_type", "lien_status", "loan_purpose", "occupancy_type")
# An eighth of a point is the step in which mortgage rates are quoted.
_RATE_TOLERANCE = 0.125
_NAMES = {
    _ETHNICITY: "ethnicity",
    _RACE: "race",
    _SEX: "sex",
    _IS_OLDER: "age",
    _AGE: "age",
    "income": "income in thousands",
    "debt_to_income_ratio": "debt to income",
    "combined_loan_to_value_ratio": "loan to value",
    "loan_to_value_ratio": "loan to value",
    "derived_loan_product_type": "loan product",
    "occupancy_type": "occupancy",
}
# These hold an answer for each column, and those that the analyst has given stay.
_TABLES = ("wording", "features")


@dataclass
class UsualSettings:
    """A definition's keys, and what they do."""

    keys: dict[str, Any] = field(default_factory=dict)
    # By what each is about.
    in_words: dict[str, str] = field(default_factory=dict)

    def applied_to(self, draft: Draft) -> Draft:
        """Copy the draft with these settings. Any that they are silent on stay."""
        answers = frozen(answers_from(definition_from(self.keys)))
        for table in _TABLES:
            for column, cells in answers.get(table, {}).items():
                for key, cell in cells.items():
                    if not value_at(draft.answers, (table, column, key)):
                        draft = draft.with_answer((table, column, key), cell)
        # The register holds no outcome, so this answer is about the model's classes alone.
        return draft.with_answers(without(answers, [*_TABLES, "good_outcome"]))

    def are_in(self, draft: Draft) -> bool:
        return self.applied_to(draft) == draft


def usual_settings(preview: Preview) -> UsualSettings | None:
    """The settings that suit the file. None unless it is a register with approvals and denials."""
    if not {_ACTION, _ETHNICITY, _RACE, _SEX} <= set(preview.names):
        return None
    usual = _decision(preview.column(_ACTION).values)
    if usual is None:
        return None
    usual.keys |= {"use": "lending", "groups": []}
    _add_origin(usual, preview)
    _add_sex(usual, preview)
    _add_age(usual, preview)
    _add_factors(usual, preview)
    _add_price(usual, preview)
    usual.keys["names"] = {name: _NAMES[name] for name in preview.names if name in _NAMES}
    usual.in_words["Names"] = f"Columns get plain names, such as race for {_RACE}."
    return usual


def _decision(actions: tuple[str, ...]) -> UsualSettings | None:
    if set(actions) == {"0", "1"}:
        text = (
            f"1 in {_ACTION}, and 0 is a denial. These are not the register's own codes, so check "
            "that this is how the file was recoded."
        )
        return UsualSettings({"decision": _ACTION, "favourable": ["1"]}, {"Approval": text})
    approvals = [action for action in actions if action in _APPROVALS]
    if not set(actions) <= set(_ACTIONS) or not approvals or _DENIAL not in actions:
        return None
    usual = UsualSettings({"decision": _ACTION, "favourable": approvals})
    decided = [*approvals, _DENIAL]
    if others := [action for action in actions if action not in decided]:
        usual.keys["where"] = {_ACTION: decided}
        usual.in_words["Rows kept"] = (
            f"Applications that the lender decided. Left out: {_actions_in_words(others)}."
        )
    usual.in_words["Approval"] = (
        f"Applications {_actions_in_words(approvals)}, against those denied ({_DENIAL})."
    )
    return usual


def _actions_in_words(actions: list[str]) -> str:
    return series([f"{_ACTIONS[action]} ({action})" for action in actions], len(actions))


def _add_origin(usual: UsualSettings, preview: Preview) -> None:
    ethnicities = preview.column(_ETHNICITY).values
    hispanic = [value for value in ("Hispanic or Latino", "Joint") if value in ethnicities]
    grouping: dict[str, Any] = {"column": _RACE}
    text = "Race alone, since no one in the file is Hispanic or Latino."
    if hispanic:
        entries = [{"column": _ETHNICITY, "values": hispanic}, {"column": _RACE}]
        grouping = {"name": "race and ethnicity", "first_of": entries}
        text = (
            f"The ethnicity where it is {listing(hispanic)}, and otherwise the race, even where "
            "the ethnicity is not known."
        )
    races = preview.column(_RACE).values
    _add_grouping(usual, "Race and ethnicity", text, grouping, races, "White")


def _add_sex(usual: UsualSettings, preview: Preview) -> None:
    values = preview.column(_SEX).values
    text = "Joint, a man and a woman, is a group of its own." if "Joint" in values else ""
    _add_grouping(usual, "Sex", text, {"column": _SEX}, values, "Male")


def _add_age(usual: UsualSettings, preview: Preview) -> None:
    """Divide at 62, from which Regulation B calls an applicant elderly, or else by the bands."""
    if _IS_OLDER in preview.names and set(preview.column(_IS_OLDER).values) == {"Yes", "No"}:
        grouping = {"column": _IS_OLDER, "merge": {"62+": ["Yes"], "under 62": ["No"]}}
        _add_grouping(usual, "Age", "62 or over, or not.", grouping, ("under 62",), "under 62")
    elif _AGE in preview.names and (bands := preview.column(_AGE).values):
        _add_grouping(usual, "Age", "The register's bands.", {"column": _AGE}, bands, "35-44")


def _add_grouping(
    usual: UsualSettings,
    topic: str,
    text: str,
    grouping: dict[str, Any],
    values: tuple[str, ...],
    reference: str,
) -> None:
    """Add a grouping, with the reference and the unknown codes that are among its values."""
    unknown = [value for value in values if is_unknown(value)]
    sentences = [text]
    if reference in values:
        grouping = grouping | {"reference": reference}
        sentences.append(f"The reference is {reference}.")
    if unknown:
        sentences.append(f"Not known: {series(unknown)}.")
    usual.keys["groups"].append(grouping | {"unknown": unknown})
    usual.in_words[topic] = " ".join(sentences).strip()


def _add_factors(usual: UsualSettings, preview: Preview) -> None:
    within = _first_that_varies(preview, _STRATA)
    factors = dict.fromkeys(_first_that_varies(preview, names) for names in _FACTORS)
    controls = [name for name in factors if name and name != within]
    if controls:
        # The kind of a model's input is for the model to say.
        inputs = preview.model.inputs if preview.model else ()
        coded = [name for name in controls if name in _CODED and name not in inputs]
        usual.keys["controls"] = controls
        usual.keys["features"] = {name: {"kind": "category"} for name in coded}
        usual.in_words["Controls"] = (
            f"{series(controls, len(controls))}. The public register has no credit score, so a gap "
            "that remains is a reason to look at files, and no proof of discrimination."
        )
    if within:
        usual.keys["within"] = within
        usual.in_words["Within"] = f"Groups are also compared within each {within}."


def _add_price(usual: UsualSettings, preview: Preview) -> None:
    if _first_that_varies(preview, (_RATE,)):
        usual.keys["amounts"] = [{"column": _RATE, "better": "lower", "tolerance": _RATE_TOLERANCE}]
        usual.in_words["Price"] = (
            f"{_RATE}; lower is better. A gap of up to {_RATE_TOLERANCE} points is not flagged."
        )


def _first_that_varies(preview: Preview, names: tuple[str, ...]) -> str | None:
    present = [name for name in names if name in preview.names]
    return next((name for name in present if preview.column(name).distinct > 1), None)
