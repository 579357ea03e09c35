"""One story for each grouping in which a group is behind, with all that bears on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evenhand.analyses.groups.error_findings import significant
from evenhand.analyses.groups.probable_findings import mean_in_words, place_in_words
from evenhand.analyses.groups.results import Contrast, Group
from evenhand.definition import Definition
from evenhand.records import Finding
from evenhand.report.matters.causes import Causes, is_lower_better
from evenhand.report.matters.gap_words import (
    gap_claim,
    gap_size,
    lowest_within,
    others_behind,
    people_in,
)
from evenhand.report.matters.gaps import Gap, approval_gaps, is_worse_than_parts_predict
from evenhand.report.matters.like_for_like import LikeForLike
from evenhand.report.matters.story import Story, Topic, Unclaimed
from evenhand.result import Audit
from evenhand.settings.field_types import exact
from evenhand.text.group_phrases import is_unknown
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import amount, beside, percent


@dataclass(frozen=True)
class GroupStories:
    audit: Audit
    definition: Definition
    words: Words
    unclaimed: Unclaimed
    like_for_like: LikeForLike

    def of_approvals(self) -> Iterator[Story]:
        """The stories of known groups, the weightiest first, and then that of unknown groups."""
        gaps = approval_gaps(self.audit, self.definition)
        unknown = [gap for gap in gaps if gap.is_of_unknown_group and gap.is_shown]
        known = [gap for gap in gaps if not gap.is_of_unknown_group]
        plain = [gap for gap in known if not gap.is_crossed]
        by_grouping: dict[str, list[Gap]] = {}
        for gap in known:
            grouping = self._home(gap, plain) if gap.is_crossed else gap.group.grouping
            if grouping is not None:
                by_grouping.setdefault(grouping, []).append(gap)
        for told in (unknown, *by_grouping.values()):
            self.unclaimed.take_ids({gap.finding.id for gap in told})
        for grouping, told in by_grouping.items():
            yield self._gap_story(grouping, told)
        if unknown:
            yield self._unknown_story(unknown)

    def of_predictions(self) -> Iterator[Story]:
        """For a model with no decision, the stories of groups whose predictions differ."""
        if self.audit.scope.approved is not None:
            return
        for grouping in self.definition.groups:
            contrasts = significant(self.audit, grouping.title, "mean_prediction")
            is_told = any(
                significant(self.audit, part, "mean_prediction") for part in grouping.cross
            )
            if contrasts and not is_told:
                for finding in self.unclaimed.take_ids({f"mean-prediction/{grouping.title}"}):
                    yield self._prediction_story(finding, contrasts)

    @property
    def _screen(self) -> float:
        return float(exact(self.definition.screen))

    def _home(self, crossed: Gap, plain: Sequence[Gap]) -> str | None:
        """The grouping whose story tells of a crossed group: a part's, its own, or none."""
        own = crossed.group.grouping if crossed.is_shown else None
        if own and is_worse_than_parts_predict(crossed, self.audit, self.definition):
            return own
        for gap in plain:
            # A flag never stands under a headline that only says "may".
            if gap.group in crossed.parts and (gap.is_flagged or not crossed.is_flagged):
                return gap.group.grouping
        return own

    def _gap_story(self, grouping: str, gaps: Sequence[Gap]) -> Story:
        main, *others = [gap for gap in gaps if gap.group.grouping == grouping]
        crossed = [gap for gap in gaps if gap.group.grouping != grouping]
        causes = self._causes(main.group, main.other)
        sentences = gap_size(main, self.words, self._screen)
        if main.is_crossed and is_worse_than_parts_predict(main, self.audit, self.definition):
            parts = self.words.columns(causes.columns)
            sentences.append(f"It is worse than {parts} would predict, taken one at a time.")
        if main.group.is_probable:
            sentences += self._probable_sentences(main)
        claim = gap_claim(main, self.words)
        if main.is_shown:
            claim += self.like_for_like.claim(main.group, main.other)
            sentences += self.like_for_like.survival(main.group, main.other)
        sentences += lowest_within(main, crossed, self.words)
        sentences += others_behind(main, others, self.words)
        shown = [(gap.group, gap.other) for gap in others if gap.is_shown]
        sentences += self.like_for_like.survival_of_others(shown)
        review = self.like_for_like.next_step(main.group)
        if main.is_against_unknown_group:
            sentences.append(
                "The next step is to set aside those of unknown group, and compare the known ones."
            )
        elif main.is_shown and review and self.audit.scope.model is None:
            sentences.append(review)
        elif main.is_shown or causes.used_directly:
            sentences += causes.sentences()
        elif main.group.rows_to_settle:
            needed = self.words.people(main.group.rows_to_settle)
            sentences.append(f"The next step is to gather about {needed}, which would settle it.")
        findings = [gap.finding for gap in (main, *others, *crossed)]
        if main.is_shown:
            findings += self.like_for_like.take_about([gap.group for gap in gaps if gap.is_shown])
        return Story(
            Topic.GAP if main.is_shown else Topic.UNSETTLED_GAP,
            sentence(claim + causes.claim),
            " ".join(sentences),
            (*findings, *self._related(grouping, causes)),
            weight=max(gap.weight for gap in (main, *others)),
        )

    def _probable_sentences(self, gap: Gap) -> list[str]:
        sentences = ["The groups are estimated from probabilities."]
        if not gap.is_in_declines and gap.other.group == gap.group.compared_with:
            sentences.append(mean_in_words(gap.group, beside(self._screen)))
        sentences.append(place_in_words(self.audit, self.words))
        return [text for text in sentences if text]

    def _unknown_story(self, gaps: Sequence[Gap]) -> Story:
        # A plain group says it more simply than a crossed one of the same level.
        main, *others = sorted(gaps, key=lambda gap: (not gap.is_flagged, gap.is_crossed))
        sentences = gap_size(main, self.words, self._screen)
        plain = [gap for gap in others if not gap.is_crossed]
        sentences += others_behind(main, plain, self.words)
        sentences.append(
            "They may hide or inflate the gaps of known groups, so the next step is to find out "
            "who they are."
        )
        adjusted = self.like_for_like.take_about([gap.group for gap in gaps])
        return Story(
            Topic.UNKNOWN_GROUPS,
            sentence(gap_claim(main, self.words)),
            " ".join(sentences),
            (*(gap.finding for gap in (main, *others)), *adjusted),
            weight=main.weight,
        )

    def _prediction_story(self, finding: Finding, contrasts: Sequence[Contrast]) -> Story:
        contrast = max(
            contrasts, key=lambda one: (not is_unknown(one.group), abs(one.difference) * one.rows)
        )
        groups = {
            group.group: group for group in self.audit.groups if group.grouping == contrast.grouping
        }
        lower, higher = groups[contrast.group], groups[contrast.reference]
        if contrast.difference > 0:
            lower, higher = higher, lower
        behind, ahead, direction = lower, higher, "lower"
        if is_lower_better(self.audit):
            behind, ahead, direction = higher, lower, "higher"
        causes = self._causes(behind, ahead)
        claim = (
            f"the {self.words.prediction} is {direction} for {people_in(behind, self.words)} "
            f"than for {people_in(ahead, self.words)}"
        )
        sentences = self._prediction_size(behind, ahead, direction)
        sentences += self.like_for_like.survival(behind, ahead)
        sentences += causes.sentences()
        adjusted = self.like_for_like.take_about([groups[contrast.group]])
        return Story(
            Topic.GAP,
            sentence(claim + causes.claim),
            " ".join(sentences),
            (finding, *adjusted, *self._related(contrast.grouping, causes)),
            weight=abs(contrast.difference) * behind.n,
        )

    def _prediction_size(self, behind: Group, ahead: Group, direction: str) -> list[str]:
        own, other = behind.metrics.mean_prediction, ahead.metrics.mean_prediction
        assert own is not None
        assert other is not None
        difference = abs(own.value - other.value)
        size = amount(difference)
        if min(own.value, other.value) > 0:
            size += f" ({percent(difference / other.value)})"
        return [
            f"It averages {amount(own.value)} against {amount(other.value)}.",
            f"That is {size} {direction} for {self.words.people(behind.n)}, too much for chance.",
        ]

    def _columns(self, grouping: str) -> tuple[str, ...]:
        divisions = self.words.divisions.get(grouping, ())
        combined = {
            one.title: one.columns
            for one in self.definition.groups
            if one.first_of or one.probabilities
        }
        names = [division.column for division in divisions]
        return tuple(column for name in names for column in combined.get(name, (name,)))

    def _causes(self, group: Group, other: Group) -> Causes:
        return Causes(self.audit, self.words, group, other, self._columns(group.grouping))

    def _related(self, grouping: str, causes: Causes) -> list[Finding]:
        """Take what the other analyses found about a grouping. Any other flag has its own story."""
        crossed = [entry.title for entry in self.definition.groups if grouping in entry.cross]
        groupings = {grouping, *crossed}
        names = {f"proxy/{name}" for name in groupings}
        for gap in self.audit.score_gaps:
            if gap.grouping == grouping:
                names.add(f"drivers/{grouping}/{gap.group}")
        for column in self._columns(grouping):
            names |= {f"{kind}/{column}" for kind in ("near-copy", "proxy")}
        # Direct use that does not work against this group may harm another, and is told apart.
        names |= {f"direct-use/{column}" for column in causes.used_directly}
        if self.audit.alternatives is not None and self.audit.alternatives.grouping == grouping:
            names.add("alternatives")

        def is_related(finding: Finding) -> bool:
            is_caution_about_it = finding.level == "caution" and finding.about in groupings
            return finding.id in names or is_caution_about_it

        return self.unclaimed.take(is_related)
