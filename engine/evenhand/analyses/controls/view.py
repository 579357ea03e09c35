"""How adjusted gaps, strata and matched pairs are shown and exported."""

from evenhand.analyses.controls.results import APPROVAL, MOST_LEFT_OUT
from evenhand.analyses.controls.section import TITLE, controls_section
from evenhand.analyses.views import CsvTable, Rows, View, estimate_columns
from evenhand.definition import Definition
from evenhand.result import Audit, definition_of, words_of


def _methods(audit: Audit) -> list[str]:
    definition = definition_of(audit)
    words = words_of(audit)
    terms = words.terms
    paragraphs = []
    if definition.controls:
        controls = words.columns(definition.controls, limit=len(definition.controls))
        paragraphs += [
            f"The controls are {controls}. For each grouping, a logistic regression of "
            f"{terms.approval} on the groups and the controls is fitted, with robust errors. The "
            f"adjusted gap is the average, over all the {terms.people} in the fit, of their chance "
            f"of {terms.approval} as members of the group less their chance as members of the "
            "reference. A number enters as a straight line in the log-odds, so a rule of another "
            "shape can leave a gap that is not the group's.",
            "For matched pairs, the fit says which way each control is better. Nearness is "
            "measured in standard deviations, and pairs are ranked by how much weaker the "
            f"{terms.approved} one is in the fit.",
        ]
    if definition.within:
        name = words.column(definition.within)
        paragraphs.append(
            f"The pooled gap sets a group's {terms.approval}s against those expected at the "
            f"reference's rate in each {name}. Its odds ratio and test are Mantel and Haenszel's, "
            "and Breslow and Day's test asks whether the gaps differ from one to another."
        )
    if any(gap.basis == "both" and gap.outcome == APPROVAL for gap in audit.disparities):
        paragraphs.append(
            "Each adjustment alone can hide what the two show together, so a further regression "
            "has both. No adjusted gap counts as above the screen against it."
        )
    paragraphs.append(
        "All these tests are adjusted together by Holm's method. No gap counts as above the screen "
        f"where over {MOST_LEFT_OUT:.0%} of either group had to be left out."
    )
    return paragraphs


def _disparities(audit: Audit) -> Rows:
    for gap in audit.disparities:
        row = gap.model_dump(include={"grouping", "group", "reference", "outcome", "basis", "rows"})
        for name in ("difference", "ratio", "odds_ratio", "standardised", "unadjusted"):
            row |= estimate_columns(name, getattr(gap, name))
        for name in (
            *("p_value", "adjusted_p_value", "verdict", "is_reversed"),
            *("group_rows", "reference_rows", "left_out", "reference_left_out"),
            *("demographic_disparity", "breslow_day_p_value", "is_contradicted"),
        ):
            row[name] = getattr(gap, name)
        recheck = gap.without_far
        row |= estimate_columns("without_far", recheck.difference if recheck else None)
        row["without_far_verdict"] = recheck.verdict if recheck else None
        yield row | {"obstacle": gap.obstacle and gap.obstacle.cause}


def _coefficients(audit: Audit) -> Rows:
    for fit in audit.adjustments:
        for coefficient in fit.coefficients:
            yield {
                **fit.model_dump(include={"grouping", "outcome", "rows"}),
                **coefficient.model_dump(exclude={"estimate"}),
                **estimate_columns("coefficient", coefficient.estimate),
            }


def _strata(audit: Audit) -> Rows:
    for gap in audit.disparities:
        for stratum in gap.strata:
            yield {
                **gap.model_dump(include={"grouping", "group", "reference", "outcome"}),
                **stratum.model_dump(exclude={"ratio", "difference"}),
                **estimate_columns("difference", stratum.difference),
                **estimate_columns("ratio", stratum.ratio),
            }


def _pairs(audit: Audit) -> Rows:
    hidden = {"values", "match_values"}
    if not audit.definition.get("id"):
        hidden |= {"id", "match_id"}
    for pair in audit.matched_pairs:
        row = pair.model_dump(exclude=hidden)
        for name, value in pair.values.items():
            row[f"declined: {name}"] = value
            row[f"approved: {name}"] = pair.match_values[name]
        yield row


def _has_controls(definition: Definition) -> bool:
    return bool(definition.controls)


def _has_gaps(definition: Definition) -> bool:
    return bool(definition.controls or definition.within or definition.amounts)


PAIRS = CsvTable("matched_pairs.csv", _pairs, is_expected=_has_controls)
CONTROLS_VIEW = View(
    name="controls",
    page="controls",
    title=TITLE,
    section=controls_section,
    methods=_methods,
    tables=(
        # The first three hold the amounts' rows too.
        CsvTable("disparities.csv", _disparities, is_expected=_has_gaps),
        CsvTable("coefficients.csv", _coefficients, is_expected=_has_controls),
        CsvTable("strata.csv", _strata, is_expected=lambda definition: bool(definition.within)),
        PAIRS,
    ),
    weighting=(
        "Gaps, fits and their tests are weighted by {weight}. Counts, the check for proxies and "
        "the distances of pairs take each {person} once, and no test asks whether strata differ."
    ),
)
