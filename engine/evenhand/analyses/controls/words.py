"""Sentences on adjusted gaps, the same for approvals and for amounts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.analyses.controls.results import (
    APPROVAL,
    Adjustment,
    Amount,
    Basis,
    Disparity,
    Obstacle,
    Unused,
)
from evenhand.definition import Definition
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
from evenhand.text import wording
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import Format, series

# The controls account for most of a gap only if its interval leaves less than this share.
_MOST_REMAINING = 0.5


@dataclass(frozen=True)
class GapWords:
    """Speaks of the gaps in one outcome: an amount, or else approval."""

    audit: Audit
    amount: Amount | None = None

    @cached_property
    def words(self) -> Words:
        return words_of(self.audit)

    @cached_property
    def definition(self) -> Definition:
        return definition_of(self.audit)

    @property
    def outcome(self) -> str:
        return APPROVAL if self.amount is None else self.amount.column

    @property
    def name(self) -> str:
        """The outcome as it is printed, such as `approval rate` or `premium`."""
        if self.amount is None:
            return f"{self.words.terms.approval} rate"
        is_prediction = self.amount.is_prediction
        return self.words.prediction if is_prediction else self.words.column(self.amount.column)

    @property
    def show(self) -> Format:
        """The format of a signed difference."""
        return wording.points if self.amount is None else wording.signed(wording.amount)

    @cached_property
    def gaps(self) -> list[Disparity]:
        return [gap for gap in self.audit.disparities if gap.outcome == self.outcome]

    @property
    def groupings(self) -> list[str]:
        return list(dict.fromkeys(gap.grouping for gap in self.gaps))

    def gaps_in(self, grouping: str, basis: Basis) -> list[Disparity]:
        return [gap for gap in self.gaps if (gap.grouping, gap.basis) == (grouping, basis)]

    def gaps_of(self, grouping: str, group: str) -> dict[Basis, Disparity]:
        own = (gap for gap in self.gaps if (gap.grouping, gap.group) == (grouping, group))
        return {gap.basis: gap for gap in own}

    def adjustment(self, grouping: str, basis: Basis) -> Adjustment | None:
        wanted = (grouping, self.outcome, basis)
        fits = self.audit.adjustments
        return next((one for one in fits if (one.grouping, one.outcome, one.basis) == wanted), None)

    def people(self, gap: Disparity) -> tuple[str, str]:
        """The group's people, and the reference's."""
        group, reference = (
            self.words.group(gap.grouping, one) for one in (gap.group, gap.reference)
        )
        return group, reference

    def factors(self, basis: Basis) -> str:
        if basis == "within":
            return self.words.column(str(self.definition.within))
        controls = [name for name in self.definition.controls if name != self.outcome]
        return self.words.columns(list(dict.fromkeys(controls)), limit=4) or "the controls"

    def condition(self, basis: Basis) -> str:
        """How a gap was adjusted, as in `after allowing for income`."""
        if basis == "raw":
            return "before any adjustment"
        if basis == "both":
            return f"{self.condition('controls')} {self.condition('within')}"
        lead = "within the same" if basis == "within" else "after allowing for"
        return f"{lead} {self.factors(basis)}"

    def short_condition(self, basis: Basis) -> str:
        """The same for a headline, whose detail names the controls."""
        if basis == "both":
            return f"{self.short_condition('controls')} {self.condition('within')}"
        return "after allowing for the controls" if basis == "controls" else self.condition(basis)

    def is_telling(self, gap: Disparity) -> bool:
        """Whether a gap needs a sentence. One on both does only where it overturns another."""
        others = self.gaps_of(gap.grouping, gap.group).values()
        return gap.basis != "both" or any(other.is_contradicted for other in others)

    def where_behind(self, gap: Disparity) -> str:
        """Name the strata in which the group is behind, as in `where the job is nurse`."""
        strata = self.words.values(gap.strata_behind, conjunction="or")
        return f"where the {self.factors('within')} is {strata}"

    def harm(self, difference: float) -> float:
        return -difference if self.amount is None else self.amount.harm_of(difference)

    def size(self, harm: float) -> str:
        return f"{100 * harm:z.1f} points" if self.amount is None else wording.amount(harm)

    def size_with_span(self, difference: Estimate) -> str:
        """How far the group is behind, as in `8.1 points (4.0 to 12.2)`."""
        low, high = (self.size(end).removesuffix(" points") for end in self._harms(difference))
        return f"{self.size(self.harm(difference.value))} ({low} to {high})"

    def _harms(self, difference: Estimate) -> list[float]:
        return sorted(self.harm(end or 0) for end in (difference.low, difference.high))

    def claim(self, gap: Disparity, is_reversed: bool = False, is_sure: bool = True) -> str:
        """Who is behind whom, as a sentence without its full stop."""
        behind, ahead = reversed(self.people(gap)) if is_reversed else self.people(gap)
        if self.amount is None:
            verb = "are" if is_sure else "may be"
            return f"{behind} {verb} {self.words.terms.approved} less often than {ahead}"
        worse = "higher" if self.amount.better == "lower" else "lower"
        verb = "is" if is_sure else "may be"
        return f"the {self.name} {verb} {worse} for {behind} than for {ahead}"

    def is_mostly_explained(self, gap: Disparity) -> bool:
        """Whether the whole interval of an adjusted gap is short of half the raw one."""
        if gap.difference is None or gap.unadjusted is None or gap.leaves_out_many:
            return False
        if gap.strata_behind or gap.is_contradicted or gap.is_unclear_without_far:
            return False
        most_left = self._harms(gap.difference)[1]
        is_raw_shown = self._harms(gap.unadjusted)[0] > 0
        return is_raw_shown and most_left < _MOST_REMAINING * self.harm(gap.unadjusted.value)

    def what_remains(self, gap: Disparity) -> str:
        """Whether a gap survives its adjustment, and what far values do to that."""
        return " ".join(filter(None, [self._what_remains(gap), self.without_far(gap)]))

    def without_far(self, gap: Disparity) -> str:
        """The gap without far values, where they bear on its verdict. Else empty."""
        recheck = gap.without_far
        if recheck is None or (recheck.verdict, recheck.is_reversed) == (
            gap.verdict,
            gap.is_reversed,
        ):
            return ""
        lead = f"Without the {self.words.terms.people} who have extreme values,"
        if recheck.difference is None:
            return f"{lead} there is no figure."
        ending = ", too large for chance" if recheck.verdict == "flagged" else ""
        return f"{lead} the gap is {self.size_with_span(recheck.difference)}{ending}."

    def _what_remains(self, gap: Disparity) -> str:
        condition = self.condition(gap.basis)
        if gap.difference is None:
            reason = self.reason(gap.obstacle, gap)
            return sentence(f"there is no figure {condition}, since {reason}")
        size = self.size_with_span(gap.difference)
        least, most = self._harms(gap.difference)
        if gap.verdict == "flagged":
            text = f"a gap of {size} remains, too large for chance"
            if gap.leaves_out_many:
                text += f", though many {self.words.terms.people} are left out"
        elif gap.is_reversed:
            lead = self.size(abs(gap.difference.value))
            text = f"{self.people(gap)[1]} are behind by {lead}, too much for chance"
        elif gap.leaves_out_many:
            text = f"the gap is {size}, but too many {self.words.terms.people} are left out to say"
        elif behind := gap.strata_behind:
            beyond = "below the screen" if self.amount is None else "past the tolerance"
            text = f"the gap is {size} overall, but is {beyond} in {self.words.values(behind)}"
        elif gap.is_contradicted or gap.is_unclear_without_far:
            text = f"the gap is {size}, which is not settled"
        elif most <= 0:
            text = "the group is not behind"
        elif self.is_mostly_explained(gap):
            text = f"most of the gap goes: at most {self.size(most)} could remain"
        elif self.amount is not None and gap.verdict == "clear":
            text = f"the gap is {size}, within the tolerance"
        elif least > 0:
            text = f"the gap is {size}, which is not settled"
        else:
            text = f"no gap is shown, but one of up to {self.size(most)} cannot be ruled out"
        return sentence(f"{condition}, {text}")

    def on_same_rows(self, gap: Disparity) -> str:
        """The raw gap among the people that an adjusted one rests on."""
        if gap.unadjusted is None:
            return ""
        size = self.size_with_span(gap.unadjusted)
        return f"Among the same {self.words.terms.people}, the raw gap is {size}."

    def proxies(self, gaps: Sequence[Disparity]) -> str:
        """Name the controls that tell these groups from their reference. Empty if none does."""
        names = list(dict.fromkeys(proxy.control for gap in gaps for proxy in gap.proxies))
        if not names:
            return ""
        verb, pronoun = ("is itself a proxy", "it") if len(names) == 1 else ("are proxies", "them")
        grouping = self.words.grouping(gaps[0].grouping)
        return sentence(
            f"{self.words.columns(names)} {verb} for {grouping}, so allowing for {pronoun} may "
            "hide part of a gap"
        )

    def reason(self, obstacle: Obstacle | None, gap: Disparity) -> str:
        """Why a gap has no figure, as a clause."""
        terms = self.words.terms
        assert obstacle is not None
        columns = self.words.columns(obstacle.columns) or "the controls"
        reference = self.people(gap)[1]
        result = "decision" if self.amount is None else self.name
        return {
            "few_rows": f"too few {terms.people} of the group can be compared",
            "few_reference_rows": f"too few {reference} can be compared",
            "is_protected": f"the groups are themselves made from {columns}",
            "model_inputs": f"the model reads nothing else, so they fix its {result}",
            "no_variation": f"all the {terms.people} who can be compared have the same {result}",
            "fixed": f"the {result} follows from {columns} without exception, for some or all "
            f"{terms.people} (separation)",
            "nearly_fixed": f"the {result} follows from {columns} with few or no exceptions, which "
            "would explain away any gap",
            "separated_group": "all of the group who can be compared have the same decision "
            "(separation)",
            "separated_reference": f"all the {reference} who can be compared have the same "
            "decision (separation)",
            "collinear": f"the group can be told exactly from {columns}",
            "no_strata": f"no {columns} has both groups and both decisions",
            "too_large": f"there are too many categories to fit in {columns}",
        }[obstacle.cause]

    def omissions(self, grouping: str, basis: Basis) -> Iterator[tuple[str, str]]:
        """Each cause for which some of a grouping's gaps have no figure, with its sentence."""
        by_obstacle: dict[Obstacle, list[Disparity]] = {}
        for gap in self.gaps_in(grouping, basis):
            if gap.obstacle is not None:
                by_obstacle.setdefault(gap.obstacle, []).append(gap)
        for number, (obstacle, gaps) in enumerate(by_obstacle.items(), start=1):
            who = self.words.groups(grouping, [gap.group for gap in gaps])
            condition = "" if basis == "raw" else f" {self.condition(basis)}"
            text = (
                f"For {who}, the gap in the {self.name}{condition} could not be assessed, since "
                f"{self.reason(obstacle, gaps[0])}."
            )
            yield f"{grouping}/{basis}/{number}", text

    def fit_in_words(self, fit: Adjustment) -> str:
        """Say whom a fit uses and leaves out, and how it read the controls."""
        words = self.words
        sentences = [f"The adjustment rests on {words.people(fit.rows)}."]
        if fit.left_out:
            parts = [f"{one.rows:,} {self._unused(one, fit.grouping)}" for one in fit.left_out]
            sentences.append(f"It leaves out {series(parts, limit=12)}.")
        if fit.banded:
            sentences.append(f"Each range or value of {words.columns(fit.banded)} is a category.")
        if fit.redundant:
            sentences.append(f"Nothing is added by {words.columns(fit.redundant)}.")
        if fit.basis == "controls" and self.outcome in self.definition.controls:
            sentences.append(f"The {self.name} is not used as a control of itself.")
        protected = [name for name in self.definition.controls if name in self.definition.protected]
        if fit.basis == "controls" and protected:
            sentences.append(
                f"The controls include {words.columns(protected)}, which the audit protects, so "
                "any gap that runs through that is taken out."
            )
        return " ".join(sentences)

    def _unused(self, unused: Unused, grouping: str) -> str:
        words = self.words
        column = words.column(unused.column or "")
        instead = (
            f" (some have {words.values(unused.words, conjunction='or')})" if unused.words else ""
        )
        alike = "who all have the same decision"
        if unused.cause == "separated_group":
            return f"{words.group(grouping, str(unused.level))} {alike}"
        return {
            "no_group": f"whose {words.grouping(grouping)} is not known",
            "no_amount": f"with no {self.name}{instead}",
            "no_value": f"with no {column}{instead}",
            "separated_level": f"whose {column} is {words.value(unused.level or '')} and {alike}",
        }[unused.cause]
