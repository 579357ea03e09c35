"""How the group metrics are shown and exported."""

from evenhand.analyses.groups.results import GroupMetrics
from evenhand.analyses.groups.section import groups_section
from evenhand.analyses.views import CsvTable, Rows, View, estimate_columns
from evenhand.result import Audit, definition_of
from evenhand.settings.field_types import exact
from evenhand.settings.people import LARGE_GROUP
from evenhand.stats.intervals import LARGE, RARE, RESAMPLES


def _methods(audit: Audit) -> list[str]:
    definition = definition_of(audit)
    screen = float(exact(definition.screen))
    limits = definition.small_n
    return [
        "The impact ratio is a group's approval rate divided by the reference group's. The "
        f"{screen:g} line is a screening heuristic, not a legal standard. A group is flagged when "
        "its ratio is below the line and Fisher's two-sided exact test is under 0.05, after Holm's "
        "adjustment for every comparison in the audit. It is clear when its whole interval is at "
        "or above the line, and otherwise inconclusive. A small group, or the reference itself, is "
        "flagged on its counts by the same test. The denial ratio divides decline rates instead, "
        f"and is a finding when it is above {1 / screen:.3g} and the test agrees.",
        "A false positive is a declined row whose outcome was favourable, and a false negative an "
        "approved row whose outcome was not. The calibration gap is the mean predicted probability "
        "of a bad outcome less the share observed. Rows with no label count towards approval rates "
        "only. Errors, calibration, means and burden are tested against the reference, with Holm's "
        "adjustment over them all.",
        f"Intervals are 95% percentile intervals from {RESAMPLES:,} resamples within each group. "
        f"Where a rate has fewer than {RARE} rows on either side, Wilson's interval is used, and "
        f"MOVER for a ratio. Means over more than {LARGE:,} rows use the normal interval. A group "
        f"with fewer than {limits.rows} rows, or with under {LARGE_GROUP} rows and fewer than "
        f"{limits.per_outcome} of either true outcome, has its estimates withheld. In a larger "
        "group, too few outcomes withhold only the metrics that use them.",
    ]


def _groups(audit: Audit) -> Rows:
    metrics = list(GroupMetrics.model_fields)
    # The columns of any metric after this one follow all the others, so that none moves.
    leading = metrics.index("bad_rate_among_approved") + 1
    outcomes = {"labelled", "outcomes_known_for"}
    nested = {"metrics", "class_shares", "flag", "denial_gap", "rows_behind"}
    for group in audit.groups:
        row = group.model_dump(exclude=nested | outcomes)
        for name in metrics[:leading]:
            row |= estimate_columns(name, getattr(group.metrics, name))
        row |= group.model_dump(include=outcomes)
        row["flagged_against"] = group.flag and group.flag.against
        row["declined_more_than"] = group.denial_gap and group.denial_gap.against
        for name in metrics[leading:]:
            row |= estimate_columns(name, getattr(group.metrics, name))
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
)
