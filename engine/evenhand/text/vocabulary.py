"""The reader's words for people, decisions, columns and groups.

Every sentence for a reviewer takes them from a `Words`, so that they follow `use` and `names`.
Phrases start in lower case, unless they start with a name: pass a sentence through `sentence`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from evenhand.text.group_phrases import Division, describe_group, is_unknown
from evenhand.text.wording import capital, count, series

Use: TypeAlias = Literal["lending", "hiring", "insurance", "other"]


@dataclass(frozen=True)
class Terms:
    """What one field calls its people and its two decisions."""

    person: str
    people: str
    # As in "they were approved".
    approved: str
    declined: str
    # As in "the model approves".
    approves: str
    declines: str
    # As in "the approval rate". Each takes an s in the plural.
    approval: str
    decline: str


_APPROVING = ("approved", "declined", "approves", "declines", "approval", "decline")
_SELECTING = ("selected", "rejected", "selects", "rejects", "selection", "rejection")
_ACCEPTING = ("accepted", "declined", "accepts", "declines", "acceptance", "decline")
TERMS: dict[Use, Terms] = {
    "lending": Terms("applicant", "applicants", *_APPROVING),
    "hiring": Terms("candidate", "candidates", *_SELECTING),
    "insurance": Terms("applicant", "applicants", *_ACCEPTING),
    "other": Terms("person", "people", *_APPROVING),
}
# An outcome's value that tells a reader nothing without its code book.
_CODE = re.compile(r"[-+.\d]+|.|yes|no|true|false", re.IGNORECASE)
# The sign in a value such as `>50K`.
_BOUND = re.compile(r"^([<>]=?) ?(?=\d)")
_BOUNDS = {"<": "under ", "<=": "at most ", ">": "over ", ">=": "at least "}


@dataclass(frozen=True)
class Words:
    """The words of one audit."""

    terms: Terms = TERMS["other"]
    # How the analyst wants each column printed.
    names: Mapping[str, str] = field(default_factory=dict)
    # By grouping: the one way in which it divides people, or each way that it crosses.
    divisions: Mapping[str, tuple[Division, ...]] = field(default_factory=dict)
    # The column of what really happened, and its favourable values.
    label: str | None = None
    favourable_outcomes: tuple[str, ...] = ()
    # What the decisions rest on, by the data's own names.
    features: tuple[str, ...] = ()

    def column(self, name: str) -> str:
        """A column as it is printed: `debt ratio` for `debt_ratio`, unless it was given a name."""
        if printed := self.names.get(name, "").strip():
            return printed
        return re.sub(r"_+|(?<=[a-z]{2})[-.](?=[a-z0-9])", " ", name).strip() or name

    def columns(self, names: Sequence[str], limit: int = 6, conjunction: str = "and") -> str:
        """Several columns, as in `age, sex and debt ratio`."""
        return series([self.column(name) for name in names], limit, conjunction)

    def grouping(self, name: str) -> str:
        """A grouping as it is printed, such as `sex by race`."""
        columns = [division.column for division in self.divisions.get(name, ())]
        if name not in self.names and name == " by ".join(columns):
            return " by ".join(map(self.column, columns))
        return self.column(name)

    def group(self, grouping: str, label: str) -> str:
        """The people in a group, in the plural: `Black women`, `applicants aged under 25`."""
        divisions = self.divisions.get(grouping) or (Division(grouping),)
        # Not "applicants whose applicant age is".
        own = f"{self.terms.person} "
        names = [self.column(division.column).removeprefix(own) for division in divisions]
        return describe_group(self.terms.people, divisions, names, label)

    def groups(self, grouping: str, labels: Sequence[str], limit: int = 4) -> str:
        """The people in several groups of one grouping."""
        named = labels if len(labels) <= limit else labels[: limit - 1]
        phrases = [self.group(grouping, label) for label in named]
        others = [count(len(labels) - len(named), "other group")] if named != labels else []
        # Groups that differ only in a value share the rest of their phrase.
        lead = f"{self.terms.people} whose {self.grouping(grouping)} is "
        values = [phrase.removeprefix(lead) for phrase in phrases if phrase.startswith(lead)]
        if len(values) == len(phrases) > 1:
            return ", and ".join([lead + series(values, limit, "or"), *others])
        return series([*phrases, *others], limit)

    def value(self, value: str) -> str:
        """A cell's value or a class, as it stands in a sentence."""
        text = value.replace("_", " ").strip() or "blank"
        return _BOUND.sub(lambda bound: _BOUNDS[bound[1]], text)

    def values(self, values: Sequence[str], limit: int = 6, conjunction: str = "and") -> str:
        """Several values, as in `own, rent or for free`."""
        return series([self.value(value) for value in values], limit, conjunction)

    def group_label(self, label: str) -> str:
        """A group in a table or chart, under a heading that names its grouping."""
        if label == "(missing)":
            return "Not known"
        if label.isdigit() and is_unknown(label):
            return f"Not known ({label})"
        return capital(self.value(label))

    def people(self, number: int) -> str:
        """A number of people, as in `1 applicant` and `1,200 applicants`."""
        return count(number, self.terms.person, self.terms.people)

    @property
    def outcome(self) -> str:
        """The name of what really happened, such as `salary`."""
        return self.column(self.label) if self.label else "outcome"

    @property
    def favourable(self) -> str:
        """A clause for those who turned out well, such as `whose loan status was repaid`."""
        return self._outcome_clause("was") or "with a favourable outcome"

    @property
    def unfavourable(self) -> str:
        """A clause for the others, such as `whose loan status was not repaid`."""
        return self._outcome_clause("was not") or "with an unfavourable outcome"

    @property
    def prediction(self) -> str:
        """What a model that predicts a number gives, such as `predicted salary`."""
        return f"predicted {self.column(self.label)}" if self.label else "prediction"

    def _outcome_clause(self, verb: str) -> str:
        """The outcome by its own name, or nothing where its values are codes."""
        if self.label is None or len(self.favourable_outcomes) != 1:
            return ""
        value = self.favourable_outcomes[0]
        if _CODE.fullmatch(value):
            return ""
        return f"whose {self.column(self.label)} {verb} {self.value(value)}"


def sentence(text: str) -> str:
    """The text with a capital letter and a full stop."""
    return capital(text if text.endswith((".", "?")) else f"{text}.")
