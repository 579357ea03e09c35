"""The verdicts on the rules."""

import json
from typing import Literal, Self

from evenhand.records import Record, Scalar


class SecondRow(Record):
    """The other half of a pair: the counterexample with one feature changed."""

    changes: dict[str, Scalar | None]
    # The two rows' scores; None for a rule about the decision.
    scores: tuple[float, float] | None = None


class RuleResult(Record):
    """The verdict on one rule, and the evidence for it."""

    name: str
    verdict: Literal["proved", "violated", "unknown"]
    # The rule in words.
    rule: str
    # Why it is unknown, or why a proof says little.
    reason: str | None = None
    is_vacuous: bool = False
    counterexample: dict[str, Scalar | None] | None = None
    second_row: SecondRow | None = None
    # The row of the data that the counterexample is, or else is near.
    row: int | None = None
    features_changed: int | None = None
    rows_breaking: int | None = None
    rows_checked: int | None = None
    # How many inputs a random search tried, where there is no proof.
    tries: int | None = None
    # For a forest: how many of its trees keep the rule alone, and how many it has.
    trees_keeping: int | None = None
    trees: int | None = None
    # Whether no input of the domain could break the rule, whatever the model.
    is_true_of_domain: bool = False
    # Whether the time limit cut some of the work short, so that more time may tell more.
    is_timed_out: bool = False
    # The id of `row`.
    id: str | None = None

    @property
    def lacks_counterexample(self) -> bool:
        """Whether its counterexample was left out with the values of single rows."""
        return self.verdict == "violated" and self.counterexample is None


class Verification(Record):
    """The verdicts on all the rules, and the domain that the proofs hold in."""

    results: tuple[RuleResult, ...]
    # Where the domain comes from and whether it has missing values, as sentences.
    domain: str
    # By feature, its values in words.
    ranges: dict[str, str]

    @property
    def is_proved(self) -> bool:
        return all(result.verdict == "proved" for result in self.results)

    def without_rows(self) -> Self:
        """A copy without the counterexamples, since they are rows of the data or close to them."""
        removed = {"counterexample": None, "second_row": None, "id": None}
        results = tuple(result.model_copy(update=removed) for result in self.results)
        return self.model_copy(update={"results": results})

    def as_list(self) -> str:
        """JSON with one entry for each rule, which stands alone."""
        shared = {"domain": self.domain, "ranges": self.ranges}
        entries = [result.model_dump() | shared for result in self.results]
        return json.dumps(entries, indent=1, ensure_ascii=False)
