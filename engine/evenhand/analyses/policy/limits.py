"""The types of a test's limits. One that no model could miss is refused."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator

from evenhand.settings.field_types import exact
from evenhand.text.wording import spell

# An index this high takes two files with almost no value in common.
_UNREACHABLE_PSI = 10


def _as_number(value: Any) -> int | float:
    """Read a limit. A whole number stays whole, so that a message shows it as it was typed."""
    text = str(value).strip()
    if re.fullmatch(r"[-+]?\d{1,15}", text):
        return int(text)
    return float(exact(text))


def cannot_fail(limit: float, reason: str) -> ValueError:
    """The refusal of a limit that every model keeps."""
    return ValueError(f"A limit of {spell(limit)} cannot fail, since {reason}.")


def below_one(limit: float) -> float:
    """Refuse a ceiling that no share is above."""
    if limit < 1:
        return limit
    refusal = cannot_fail(limit, "what it limits is never above 1")
    if limit >= 100:
        raise refusal
    raise ValueError(f"{refusal} For {spell(limit)}%, write {spell(limit / 100)}.")


def _at_most_one(limit: float) -> float:
    return limit if limit == 1 else below_one(limit)


def above_zero(limit: float) -> float:
    """Refuse a floor that no share is below."""
    if limit <= 0:
        raise cannot_fail(limit, "what it limits is never below 0")
    return limit


def _on_the_scale_of_scores(limit: float) -> float:
    """Refuse a floor on scores out of 100 that looks like a share."""
    above_zero(limit)
    if limit < 1:
        raise ValueError(
            f"Scores run from 0 to 100, so a limit of {spell(limit)} can hardly fail. "
            f"For {spell(100 * limit)} out of 100, write {spell(100 * limit)}."
        )
    return limit


def _reachable_psi(limit: float) -> float:
    """Refuse a ceiling that hardly any stability index is above."""
    if limit >= _UNREACHABLE_PSI:
        raise ValueError(
            f"A limit of {spell(limit)} can hardly fail, since an index of 0.25 is already a "
            "large shift. It is no percentage."
        )
    return limit


Limit = Annotated[int | float, PlainValidator(_as_number)]
MaxShare = Annotated[Limit, AfterValidator(below_one)]
# For a test with two limits, where 1 turns this one off.
MaxShareOrOff = Annotated[Limit, AfterValidator(_at_most_one)]
MinShare = Annotated[Limit, AfterValidator(above_zero)]
MinScore = Annotated[Limit, AfterValidator(_on_the_scale_of_scores)]
MaxPsi = Annotated[Limit, AfterValidator(_reachable_psi)]
