"""How the group metrics are shown and exported."""

from evenhand.analyses.groups.results import GroupMetrics, ProbabilityWeighted
from evenhand.analyses.groups.section import groups_section
from evenhand.analyses.groups.words import METRICS
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.settings.people import LARGE_GROUP
from evenhand.stats.intervals import LARGE, RARE, RESAMPLES
from evenhand.text.wording import capital


def _methods(audit: Audit) -> list[str]:
    paragraphs = [_approval_method(audit), _outcome_method(audit), _interval_method(audit)]
    paragraphs += [_weights_method(audit), _probable_method(audit)]
    return [paragraph for paragraph in paragraphs if paragraph]


def _approval_method(audit: Audit) -> str:
    if audit.scope.approved is None:
        return ""
    terms = words_of(audit).terms
    screen = float(exact(definition_of(audit).screen))
    return (
        f"The impact ratio is a group's {terms.approval} rate divided by the reference group's. "
        f"The {screen:g} screen is a rule of thumb, not a legal standard. A group is flagged when "
        "its ratio is below the screen and Fisher's two-sided exact test is under 0.05, after "
        "Holm's adjustment for every comparison in the audit. It is above the screen when its "
        "whole interval is at or above it, and otherwise not settled. A small group, or the "
        f"reference itself, is flagged on its counts by the same test. The {terms.decline} ratio "
        f"divides {terms.decline} rates instead, and is a finding when it is above "
        f"{1 / screen:.3g} and the test agrees."
    )


def _outcome_method(audit: Audit) -> str:
    """How errors, calibration and averages are measured and tested, where they were."""
    terms = words_of(audit).terms
    metrics = _estimates(audit).keys()
    sentences = []
    if metrics & {"false_positive_rate", "false_negative_rate"}:
        sentences.append(
            f"{capital(terms.people)} are wrongly {terms.declined} (false positives) if their "
            f"outcome was favourable, and wrongly {terms.approved} (false negatives) if it was not."
        )
    if "calibration_gap" in metrics:
        sentences.append(
            "The calibration gap is the average predicted probability of an unfavourable outcome "
            "less the share observed."
        )
    if audit.scope.labelled is not None and audit.scope.labelled < audit.scope.rows:
        sentences.append(
            f"{capital(terms.people)} with no known outcome count only towards figures that need "
            "none."
        )
    if any(contrast.metric in METRICS for contrast in audit.contrasts):
        figures = "Averages" if audit.scope.approved is None else "Other figures"
        sentences.append(
            f"{figures} are tested against the reference group's, with Holm's adjustment over all "
            "such tests in the audit."
        )
    return " ".join(sentences)


def _interval_method(audit: Audit) -> str:
    words = words_of(audit)
    people = words.terms.people
    limits = definition_of(audit).small_n
    intervals = {
        "bootstrap": f"Intervals are 95% percentile intervals from {RESAMPLES:,} resamples within "
        "each group.",
        "wilson": f"A rate with fewer than {RARE} {people} on either side has Wilson's interval.",
        "mover": f"A ratio of rates with fewer than {RARE} on either side has the MOVER interval.",
        "normal": f"An average over more than {LARGE:,} {people} has the normal interval.",
    }
    used = {estimate.method for estimates in _estimates(audit).values() for estimate in estimates}
    used |= {share.method for group in audit.groups for share in group.class_shares.values()}
    sentences = [text for method, text in intervals.items() if method in used]
    sentences.append(f"A group of fewer than {words.people(limits.rows)} gets no estimates.")
    if any(group.good is not None for group in audit.groups):
        sentences.append(
            f"Nor does one of under {LARGE_GROUP} with fewer than {limits.per_outcome} of either "
            "outcome. In a larger group, too few outcomes withhold only the figures that use them."
        )
    return " ".join(sentences)


def _weights_method(audit: Audit) -> str:
    if audit.scope.effective_rows is None:
        return ""
    return (
        "With weights, a rate's interval is Wilson's, a ratio's is MOVER, and the test is "
        "Fisher's, each on the counts of an unweighted sample with the same design-based variance. "
        "A group's effective size is the square of its total weight over the sum of its squared "
        "weights. Strata and clusters of the sample are not taken into account."
    )


def _probable_method(audit: Audit) -> str:
    if not any(group.is_probable and group.rate is not None for group in audit.groups):
        return ""
    person = words_of(audit).terms.person
    return (
        "Where groups are known only by probabilities, their rates are the EM estimate: the one "
        f"rate for each group that makes the decisions likeliest. It assumes that each {person}'s "
        "probabilities are right, and tell nothing more of the decision once the group is known. "
        f"Intervals come from {RESAMPLES:,} resamples of all groups together. The p-value is the "
        "larger of Wald's, and of Fisher's on effective counts."
    )


def _estimates(audit: Audit) -> dict[str, list[Estimate]]:
    """The groups' estimates, by each metric that has any."""
    found: dict[str, list[Estimate]] = {}
    for group in audit.groups:
        for name in METRICS:
            if estimate := getattr(group.metrics, name):
                found.setdefault(name, []).append(estimate)
    return found


def _groups(audit: Audit) -> Rows:
    metrics = list(GroupMetrics.model_fields)
    # The columns of any metric after this one follow all the others, so that none moves.
    leading = metrics.index("bad_rate_among_approved") + 1
    outcomes = {"labelled", "outcomes_known_for"}
    nested = {"metrics", "class_shares", "flag", "denial_gap", "rows_behind", "bounds"}
    later = {"rate", "is_probable", "probability_weighted"}
    weighted = {"effective_n", "weight_share"}
    has_weights = any(group.effective_n is not None for group in audit.groups)
    has_bounds = any(group.bounds for group in audit.groups)
    has_probable = any(group.is_probable for group in audit.groups)
    for group in audit.groups:
        row = group.model_dump(exclude=nested | outcomes | weighted | later)
        for name in metrics[:leading]:
            row |= estimate_columns(name, getattr(group.metrics, name))
        row |= group.model_dump(include=outcomes)
        row["flagged_against"] = group.flag and group.flag.against
        row["declined_more_than"] = group.denial_gap and group.denial_gap.against
        for name in metrics[leading:]:
            row |= estimate_columns(name, getattr(group.metrics, name))
        if has_weights:
            row |= group.model_dump(include=weighted)
        if has_bounds:
            row["impact_ratio_worst"] = group.bounds and group.bounds.worst
            row["impact_ratio_best"] = group.bounds and group.bounds.best
        if has_probable:
            mean = group.probability_weighted
            row["is_probable"] = group.is_probable
            for name in ProbabilityWeighted.model_fields:
                row |= estimate_columns(f"probability_weighted_{name}", getattr(mean, name, None))
        yield row


def _class_shares(audit: Audit) -> Rows:
    for group in audit.groups:
        for name, share in group.class_shares.items():
            names = {"grouping": group.grouping, "group": group.group, "class": name}
            yield names | estimate_columns("share", share)


GROUPS_VIEW = View(
    name="groups",
    page="groups",
    title="Groups",
    section=groups_section,
    methods=_methods,
    tables=(
        CsvTable("groups.csv", _groups),
        CsvTable("class_shares.csv", _class_shares),
    ),
    weighting=WEIGHTED,
    needs_known_groups=False,
)
