"""What carries a gap, what would narrow it, and the step to take next."""

from dataclasses import dataclass
from functools import cached_property

from evenhand.analyses.alternatives.results import Alternatives
from evenhand.analyses.alternatives.words import harm_in_words, is_promising, refit_in_words
from evenhand.analyses.cut_offs.closing import closing_cut_off, was_searched
from evenhand.analyses.drivers.findings import has_larger_unsure_part, leading_drivers
from evenhand.analyses.drivers.results import Driver, ScoreGap
from evenhand.analyses.groups.results import Group
from evenhand.analyses.proxies.results import NOTABLE_AUROC, DirectEffect, Invariance
from evenhand.result import Audit, definition_of
from evenhand.text.repeated_rows import repeats_in_words
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import decimal

# From this AUROC, one feature tells much about a person's group.
_REVEALING_AUROC = 0.75


@dataclass(frozen=True)
class Causes:
    """What the analyses of the model say about one group's gap."""

    audit: Audit
    words: Words
    group: Group
    other: Group
    # The columns behind its grouping.
    columns: tuple[str, ...]

    @cached_property
    def used_directly(self) -> list[str]:
        """The protected columns whose direct use was shown to work against this group."""
        return [column for column, harm in self._direct_harm.items() if harm > 0]

    @property
    def claim(self) -> str:
        """What the headline adds where the protected column itself works against the group."""
        if not self.used_directly:
            return ""
        return f", and the model uses {self.words.columns(self.used_directly)} directly"

    def sentences(self) -> list[str]:
        if self.audit.scope.model is None:
            return [
                "With no model to examine, the cause is unknown.",
                "The next step is to audit the model or the rules behind these decisions.",
            ]
        if self._is_another_models_record:
            return ["The cause is unknown, since this model did not make the recorded decisions."]
        remedies = [*self._cut_off(), *self._alternative()]
        return [self._carrier(), *self._direct_help(), *remedies, self._next_step()]

    @cached_property
    def _direct_harm(self) -> dict[str, float]:
        """By protected column, what the group would gain with its reference's value."""
        return {
            check.attribute: self._gain(effect)
            for check in self._checks
            for effect in check.effects
            if (effect.grouping, effect.group, effect.reference) == (*self._key, self.other.group)
        }

    def _gain(self, effect: DirectEffect) -> float:
        """The net approvals gained, or where there are none, the change for the better in score."""
        if net_approvals := (effect.gained or 0) - (effect.lost or 0):
            return net_approvals
        change = effect.score_change.value if effect.score_change else 0.0
        is_reversed = effect.score == "prediction" and is_lower_better(self.audit)
        return -change if is_reversed else change

    def _direct_help(self) -> list[str]:
        helping = [column for column, harm in self._direct_harm.items() if harm < 0]
        if not helping:
            return []
        columns = self.words.columns(helping)
        return [f"The direct use of {columns} favours them, so removing it may widen the gap."]

    @cached_property
    def _checks(self) -> list[Invariance]:
        return [check for check in self.audit.invariance if check.attribute in self.columns]

    @property
    def _is_another_models_record(self) -> bool:
        record = self.audit.reconciliation
        return record is not None and record.is_refuted

    @cached_property
    def _score_gap(self) -> ScoreGap | None:
        wanted = (*self._key, self.other.group)
        gaps = self.audit.score_gaps
        return next(
            (gap for gap in gaps if (gap.grouping, gap.group, gap.reference) == wanted), None
        )

    @cached_property
    def _drivers(self) -> list[Driver]:
        return [] if self._score_gap is None else leading_drivers(self.audit, self._score_gap)

    def _carrier(self) -> str:
        """The feature with the largest sure part of the gap in the model's scores."""
        if self._score_gap is None:
            why = ", since that needs known groups" if self.group.is_probable else ""
            return f"What carries the gap was not examined{why}."
        if not self._drivers:
            return "No single input was shown to carry the gap."
        driver = self._drivers[0]
        assert driver.share is not None
        share = f"{driver.share.value:.0%} of" if driver.share.value <= 1 else "all of"
        feature = self.words.column(driver.feature)
        carries = f"carries {share} the gap in the model's scores"
        if has_larger_unsure_part(self.audit, self._score_gap, [driver]):
            carries += ", though another input may carry more"
        is_unread = len(self._checks) == len(self.columns) and all(
            check.is_unread and not check.is_unread_by_trial for check in self._checks
        )
        if not is_unread:
            return sentence(f"{feature} {carries}")
        unread = self.words.columns(self.columns, conjunction="or")
        return f"The model is not given {unread}, but {feature}{_reveals(driver)} {carries}."

    def _cut_off(self) -> list[str]:
        """The nearest cut-off that closes the gap, in what it would do."""
        if not was_searched(self.audit, *self._key):
            return []
        terms = self.words.terms
        closing = closing_cut_off(self.audit, *self._key)
        if closing is None:
            return ["No workable cut-off closes it."]
        text = (
            f"A cut-off that {terms.approves} {closing.approval_rate:.0%} of all, not "
            f"{closing.approval_rate_now:.0%}, would reach the screen"
        )
        if closing.bad_rate is not None and closing.bad_rate_now is not None:
            text += (
                f", with unfavourable outcomes for {closing.bad_rate:.0%} of the {terms.approved}, "
                f"not {closing.bad_rate_now:.0%}"
            )
        return [f"{text}."]

    def _alternative(self) -> list[str]:
        search = self.audit.alternatives
        if search is None or (search.grouping, search.group) != self._key:
            return []
        return [*refit_in_words(search), *self._search_result(search)]

    def _search_result(self, search: Alternatives) -> list[str]:
        if is_promising(search):
            return ["A search found a model that narrowed the gap, but could not confirm it."]
        if not search.is_confirmed:
            how = "with" if search.train_with_groups else "without"
            untried = (
                "" if search.train_with_groups else ": reweighting and penalties were not tried"
            )
            return [
                f"A search {how} the groups in training found no less discriminatory model, though "
                f"one may exist{untried}."
            ]
        assert search.chosen is not None
        how = "with" if search.trials[search.chosen].variant.trains_with_groups else "without"
        kind = "It is" if search.refit_problem is None else "It is a challenger,"
        auroc, ratio, *_ = search.changes
        assert auroc.before is not None
        assert auroc.after is not None
        assert ratio.before is not None
        assert ratio.after is not None
        is_from_refit = search.is_original_refitted and refit_in_words(search)
        whose = "the refit's" if is_from_refit else "the"
        return [
            f"Another model moves {whose} ratio from {decimal(ratio.before)} to "
            f"{decimal(ratio.after)}, and its accuracy (AUROC) from {auroc.before:.3f} to "
            f"{auroc.after:.3f}.",
            f"{kind} trained {how} the groups, and decides without them.",
            *harm_in_words(search.changes, self.words),
            *repeats_in_words(0, search.repeats_in_doubt),
        ]

    @property
    def _key(self) -> tuple[str, str]:
        return self.group.grouping, self.group.group

    def _next_step(self) -> str:
        search = self.audit.alternatives
        is_searched = search is not None and (search.grouping, search.group) == self._key
        lawful = definition_of(self.audit).lawful_inputs
        if to_remove := [name for name in self.used_directly if name not in lawful]:
            step = f"remove {self.words.columns(to_remove)}, or show that its use is lawful"
        elif search is not None and is_searched and search.is_confirmed:
            step = "consider that model, or justify this one"
        elif search is not None and is_searched and is_promising(search):
            step = f"test that model on more {self.words.terms.people}"
        elif self.group.is_probable:
            step = "justify the gap, or examine it where the groups are known"
        elif self._drivers:
            step = f"justify {self.words.column(self._drivers[0].feature)}"
            step += "" if is_searched else ", or find a model that relies on it less"
        else:
            step = "justify the gap" if is_searched else "search for a less discriminatory model"
        return f"The next step is to {step}."


def is_lower_better(audit: Audit) -> bool:
    """Whether a lower predicted number is the better one."""
    return definition_of(audit).named_direction < 0


def _reveals(driver: Driver) -> str:
    """A clause on how much the feature alone tells of the protected column. Empty if little."""
    auroc = driver.proxy_auroc or 0
    if auroc >= _REVEALING_AUROC:
        return ", which largely reveals it,"
    return ", which partly reveals it," if auroc >= NOTABLE_AUROC else ""
