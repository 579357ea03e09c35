"""Falls that are too slow for any one comparison with the last audit to show."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from evenhand.analyses.groups.results import GroupingSummary
from evenhand.analyses.history.results import History, Period, PeriodRate, Slide
from evenhand.stats.ratio_change import Rate, RatePair, RatioChange
from evenhand.stats.significance import comparisons

# Stricter than usual, since these tests come on top of those against the last audit.
SLIDE_SIGNIFICANCE = 0.01


def slides_in(history: History, summaries: Sequence[GroupingSummary]) -> tuple[Slide, ...]:
    """Test today's ratios against those of the audits before the last, by Bonferroni's rule."""
    today = history.periods[-1]
    named = {summary.name for summary in summaries if summary.reference_named}
    falls = []
    family = 0
    for period in history.periods[:-2]:
        changes = list(_changes(period, today, history.references))
        falls += [
            (period, rate, one) for rate, one in changes if one.after.value < one.before.value
        ]
        tests = Counter(rate.grouping for rate, _ in changes)
        family += sum(comparisons(tests[grouping], grouping in named) for grouping in tests)

    slides: dict[tuple[str, str], Slide] = {}
    for period, rate, change in sorted(falls, key=lambda fall: fall[2].p_value):
        if change.p_value * family < SLIDE_SIGNIFICANCE:
            slide = Slide(
                grouping=rate.grouping,
                group=rate.group,
                period=period.label,
                before=change.before.value,
                after=change.after.value,
                change=change.estimate(),
            )
            slides.setdefault((rate.grouping, rate.group), slide)
    return tuple(slides.values())


def _changes(
    period: Period, today: Period, references: Mapping[str, str]
) -> Iterator[tuple[PeriodRate, RatioChange]]:
    """Yield each of today's groups that has a like ratio in the period, with its change."""
    before = {(rate.grouping, rate.group): rate for rate in period.rates}
    now = {(rate.grouping, rate.group): rate for rate in today.rates}

    def rates(grouping: str, group: str) -> RatePair:
        earlier = before[grouping, group]
        later = now[grouping, group]
        return RatePair(
            Rate(earlier.rate, earlier.effective_n), Rate(later.rate, later.effective_n)
        )

    for (grouping, group), rate in now.items():
        twin = before.get((grouping, group))
        is_like = not any(doubt.bears_on(grouping) for doubt in period.doubts)
        if rate.ratio and twin is not None and twin.ratio and is_like:
            yield rate, RatioChange(rates(grouping, group), rates(grouping, references[grouping]))
