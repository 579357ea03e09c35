"""What each policy test is about, and what its measures are, as a finding says them."""

import re

from evenhand.analyses.policy.results import Measure, PolicyResult
from evenhand.definition import Definition
from evenhand.errors import listing
from evenhand.text.retelling import class_in_words, retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import spell

# By a test's class, the words that follow "the policy test of".
TOPICS = {
    "StatisticalParityTest": "equal {decision} rates",
    "EqualOpportunityTest": "equal opportunity",
    "EqualizedOddsTest": "equal error rates",
    "NoFlaggedGroupTest": "flagged groups",
    "NoGroupWorseTest": "change since the last audit",
    "AdjustedGapTest": "gaps after the controls",
    "WithinStrataGapTest": "gaps within products or jobs",
    "AmountGapTest": "gaps in amounts",
    "ProxyAurocTest": "proxies",
    "ExcludedNoEffectTest": "excluded columns",
    "BurdenFairnessTest": "equal burden",
    "RobustnessScoreTest": "the robustness score",
    "ExplainabilityScoreTest": "the explainability score",
    "SpecsProvedTest": "the rules",
    "MinimumAccuracyTest": "overall performance",
    "GroupPerformanceTest": "performance",
    "ConfidenceThresholdTest": "performance allowing for chance",
    "RobustnessTest": "performance under noise",
    "FeatureDominanceTest": "reliance on one input",
    "TopFeaturesTest": "the leading inputs",
    "DataInvariantTest": "the data's columns",
    "NoNullTest": "missing values",
    "DataDriftTest": "drift in the data (stability index)",
    "KSTest": "drift in the data (Kolmogorov-Smirnov)",
}
_POSITIVE = "Positive means "
_METRICS = {"roc_auc": "AUROC", "f1": "F1 score"}
_METRIC = "(?P<metric>accuracy|precision|recall|f1|roc_auc)"
_RATE_GAP = "the widest gap between groups in the {decision} rate"
# By the pattern of a measure's saved name, a phrase for it.
_MEASURES = {
    "Selection-rate difference": _RATE_GAP,
    "Disparate-impact ratio": "the lowest group's {decision} rate over the highest's",
    "(Equal opportunity|Equalized odds) TPR gap": _RATE_GAP + " of those {deserving}",
    "Equalized odds FPR gap": _RATE_GAP + " of those {others}",
    "flagged groups in (?P<column>.+)": "the number of flagged groups by {column}",
    "groups worse off in (?P<column>.+)": "the number of groups by {column} that are worse off",
    "proxy AUROC of (?P<column>.+)": "the ease of inferring {column} (AUROC)",
    "rows that (?P<column>.+) changes": "the number of {people} whose result {column} changes",
    "burden fairness by (?P<column>.+)": "the fairness score for burden by {column}",
    "(?P<part>robustness|explainability)": "the {part} score",
    "rules violated": "the number of broken rules",
    _METRIC: "the {metric}",
    _METRIC + " in (?P<group>.+)": "the {metric} for {group}",
    "(?P<part>lower|upper) limit of " + _METRIC: "the {part} end of the interval for {metric}",
    "drop in " + _METRIC: "the drop in {metric} under noise",
    "share of (?P<column>.+)": "the share of the model's reliance that falls on {column}",
    r"unexpected among the top (?P<part>\d+)": "the number of unexpected inputs in the top {part}",
    "columns absent": "the number of absent columns",
    "largest share missing": "the largest share of missing values in a column",
    "missing values": "the number of missing values",
    "PSI of (?P<column>.+)": "the shift in {column} since training (stability index)",
    "p-value of (?P<column>.+)": "the p-value for a shift in {column} since training",
}


def telling_notes(result: PolicyResult, definition: Definition) -> list[str]:
    """The test's notes, but for one which says only that approval counts as positive."""
    favourable = listing(map(spell, definition.favourable))
    usual = (f"{_POSITIVE}{favourable}.", f"{_POSITIVE}'approved'.")
    return [note for note in result.notes if note not in usual]


def counts_approval(result: PolicyResult, definition: Definition) -> bool:
    """Whether what the test counts as positive is approval."""
    return not any(note.startswith(_POSITIVE) for note in telling_notes(result, definition))


def topic_in_words(result: PolicyResult, words: Words, is_of_approval: bool) -> str:
    """A phrase such as `equal approval rates by sex`."""
    topic = TOPICS.get(result.name, class_in_words(result.name.removesuffix("Test")))
    topic = topic.format(**_sides(words, is_of_approval))
    return f"{topic} by {words.grouping(result.about)}" if result.about else topic


def measure_in_words(
    measure: Measure, result: PolicyResult, words: Words, is_of_approval: bool
) -> str:
    """A phrase such as `the number of broken rules`."""
    for pattern, phrase in _MEASURES.items():
        if match := re.fullmatch(pattern, measure.name, re.DOTALL):
            parts = match.groupdict()
            metric = parts.get("metric", "")
            return phrase.format(
                people=words.terms.people,
                column=words.grouping(parts.get("column", "")),
                group=words.group(result.about, parts.get("group", "")),
                metric=_METRICS.get(metric, metric),
                part=parts.get("part"),
                **_sides(words, is_of_approval),
            )
    return retold(measure.name, words)


def _sides(words: Words, is_of_approval: bool) -> dict[str, str]:
    """Words for the class that a test counts as positive, which need not be approval."""
    if is_of_approval:
        return {
            "decision": words.terms.approval,
            "deserving": words.favourable,
            "others": words.unfavourable,
        }
    return {
        "decision": "positive",
        "deserving": "with a positive outcome",
        "others": "with a negative outcome",
    }
