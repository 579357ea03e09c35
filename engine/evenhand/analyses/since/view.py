"""How the changes since the last audit are shown and exported."""

from evenhand.analyses.since.results import Ratio
from evenhand.analyses.since.section import since_section
from evenhand.analyses.since.words import TITLE
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.definition import Definition
from evenhand.result import Audit, words_of


def _methods(audit: Audit) -> list[str]:
    if audit.since is None:
        return []
    people = words_of(audit).terms.people
    paragraphs = [
        "Both ratios of a group are taken against this audit's reference, or against the last "
        "one's if that cannot be used. A likelihood-ratio test asks whether they differ, with "
        "Holm's adjustment over all groups. The intervals are not adjusted. The fall that could "
        "be missed is the one that the test would show four times in five."
    ]
    if audit.since.is_of_added:
        paragraphs.append(
            f"The {people} who were added to those of the last audit are an independent sample, so "
            "their ratios are set beside the earlier ones."
        )
    elif audit.since.overlap.kind in ("same", "some"):
        paragraphs.append(
            f"The audits share {people}, so tests and intervals are paired. Where they were "
            "decided anew, and it is not known how, a change has no interval. It is then called "
            "worse or better only if it would be even between independent samples."
        )
    if audit.since.drift:
        paragraphs.append(
            f"Drift is the population stability index of today's {people} in the bins that the "
            "last audit kept, with a chi-squared test and Holm's adjustment. The kept counts are "
            "rounded to fives, and only groups of 100 or more have them."
        )
    return paragraphs


def _side_columns(name: str, side: Ratio | None) -> dict[str, float | None]:
    return {
        f"n_{name}": side.n if side else None,
        f"rate_{name}": side.rate if side else None,
        f"ratio_{name}": side.ratio.value if side else None,
    }


def _groups(audit: Audit) -> Rows:
    for change in audit.since.groups if audit.since else ():
        yield {
            **change.model_dump(include={"grouping", "group", "status", "reference"}),
            **_side_columns("before", change.before),
            **_side_columns("after", change.after),
            **estimate_columns("change", change.change),
            "p_value": change.p_value,
            "adjusted_p_value": change.adjusted_p_value,
            "detectable_fall": change.detectable_fall,
            "needs_pairing": change.needs_pairing,
            "is_of_added": change.is_of_added,
            "from_model": change.split.model.value if change.split else None,
            "from_applicants": change.split.applicants if change.split else None,
        }


def _findings(audit: Audit) -> Rows:
    return [change.model_dump() for change in audit.since.findings] if audit.since else []


def _drift(audit: Audit) -> Rows:
    return [drift.model_dump() for drift in audit.since.drift] if audit.since else []


def _has_previous(definition: Definition) -> bool:
    return definition.previous is not None


SINCE_VIEW = View(
    name="since",
    page="since",
    title=TITLE,
    section=since_section,
    methods=_methods,
    tables=(
        CsvTable("since.csv", _groups, _has_previous),
        CsvTable("since_findings.csv", _findings, _has_previous),
        CsvTable("since_drift.csv", _drift, _has_previous),
    ),
    weighting=WEIGHTED,
    needs_known_groups=False,
)
