"""The section on like for like: adjusted gaps in approvals, strata and matched pairs."""

from collections.abc import Sequence

from evenhand.analyses.controls.gaps_section import coefficient_tables, gap_blocks, strata_table
from evenhand.analyses.controls.results import Disparity, MatchedPair, Stratum
from evenhand.analyses.controls.words import GapWords
from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.records import Scalar
from evenhand.result import Audit
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Heading, Paragraph, Section, Table
from evenhand.text.wording import capital, decimal

TITLE = "Like for like"
_MOST_PAIRS = 10


def verdicts_explained(told: GapWords) -> str:
    return (
        "Flagged: the group is behind, by too much for chance. Above the screen: no gap against "
        "the group is shown, and the ratio's whole interval is at or above the screen. Not "
        "settled: neither is shown. An adjustment never removes the flag on a raw gap. What "
        f"remains may come from factors that are not in the data, and what goes may still be "
        f"unfair to {told.words.terms.people}, if a control is not justified."
    )


def strata_blocks(told: GapWords, grouping: str) -> list[Block]:
    """The pooled gaps of a grouping, the counts in each stratum, and the fit on both."""
    content = gap_blocks(told, grouping, "within")
    if gaps := [gap for gap in told.gaps_in(grouping, "within") if gap.strata]:
        content.append(_strata_table(told, gaps))
    return content + gap_blocks(told, grouping, "both")


def _strata_table(told: GapWords, gaps: Sequence[Disparity]) -> Table:
    notes = [text for gap in gaps if (text := _pooling_in_words(told, gap))]
    approved = capital(told.words.terms.approved)
    columns = [approved, f"{approved} in the reference", "Ratio", "Remark"]
    return strata_table(told, gaps, columns, _counts, notes)


def _counts(stratum: Stratum) -> list[Cell | str]:
    remark = "" if stratum.is_pooled else "Not pooled"
    return [
        f"{stratum.approved:,} of {stratum.rows:,}",
        f"{stratum.reference_approved:,} of {stratum.reference_rows:,}",
        blocks.estimate_cell(stratum.ratio, decimal, TOO_FEW if stratum.is_pooled else "none"),
        "Below the screen" if stratum.is_behind else remark,
    ]


def _pooling_in_words(told: GapWords, gap: Disparity) -> str:
    """What a pooled gap leaves out, whether its strata agree, and the demographic disparity."""
    raw = told.gaps_of(gap.grouping, gap.group)["raw"]
    parts = []
    if unpooled := sum(not stratum.is_pooled for stratum in gap.strata):
        parts.append(f"{unpooled:,} of {len(gap.strata):,} lack the reference or a decision")
    if (p_value := gap.breslow_day_p_value) is not None:
        verb = "differ" if p_value < SIGNIFICANCE else "are not shown to differ"
        parts.append(f"the gaps {verb} from one to another ({wording.p_clause(p_value)})")
    if gap.demographic_disparity is not None and raw.demographic_disparity is not None:
        terms = told.words.terms
        parts.append(
            f"their share of the {terms.declined} less their share of the {terms.approved} is "
            f"{wording.points(raw.demographic_disparity)} raw and "
            f"{wording.points(gap.demographic_disparity)} within"
        )
    return f"For {told.people(gap)[0]}, {'; '.join(parts)}." if parts else ""


def pair_blocks(told: GapWords, grouping: str) -> list[Block]:
    """How many of each group have a match, and the first pairs where the audit holds them."""
    audit = told.audit
    words = told.words
    terms = words.terms
    counts = [count for count in audit.pair_counts if count.grouping == grouping]
    if not counts:
        return []
    same = f" with the same {told.factors('within')}" if told.definition.within else ""
    note = (
        f"A match is the nearest of the {words.group(grouping, counts[0].reference)}{same} who was "
        f"{terms.approved} and is no better on any control. {_directions(told, grouping)}"
        "Pairs are leads for a file review, not evidence: there are many even where groups are "
        f"treated alike. {rows_left_out_in_words(audit, 'the pairs themselves')}"
    )
    rows = [
        [words.group_label(one.group), f"{one.declined:,}", f"{one.matched:,}", f"{one.listed:,}"]
        for one in counts
    ]
    columns = ["Group", capital(terms.declined), "With a match", "Pairs listed"]
    content: list[Block] = [blocks.table("Matched pairs", columns, rows, note=note.strip())]
    if pairs := [pair for pair in audit.matched_pairs if pair.grouping == grouping]:
        content.append(_pair_table(told, pairs))
    return content


def _directions(told: GapWords, grouping: str) -> str:
    """Say which way the fit takes each number to be better, and end with a space. Else empty."""
    fit = told.adjustment(grouping, "controls")
    assert fit is not None
    better = [
        f"{'higher' if one.estimate.value > 0 else 'lower'} {told.words.column(one.control)}"
        for one in fit.coefficients
        if one.level is None and one.estimate is not None
    ]
    return f"By the fit, better means {wording.series(better, limit=12)}. " if better else ""


def _pair_table(told: GapWords, pairs: Sequence[MatchedPair]) -> Table:
    words = told.words
    terms = words.terms
    gaps = told.gaps_in(pairs[0].grouping, "controls")
    flagged = {gap.group for gap in gaps if gap.verdict == "flagged"}
    ranked = sorted(pairs, key=lambda pair: (pair.group not in flagged, -pair.weaker_by))
    # One weak approval can be the match of a great many.
    by_match: dict[int, MatchedPair] = {}
    for pair in ranked:
        by_match.setdefault(pair.match, pair)
    rows: list[list[Cell | str]] = [
        [
            words.group_label(pair.group),
            Cell(
                text=pair.id or f"{pair.row}",
                detail=words.value(pair.stratum) if pair.stratum else "",
            ),
            pair.match_id or f"{pair.match}",
            "; ".join(f"{words.column(name)} {_both_values(pair, name)}" for name in pair.values),
        ]
        for pair in list(by_match.values())[:_MOST_PAIRS]
    ]
    columns = ["Group", capital(terms.declined), capital(terms.approved), "Their controls"]
    named_by = "id" if told.definition.id else "row in the file, counted from 0"
    note = (
        f"The pairs in which the {terms.approved} one is weakest, in flagged groups first. Each "
        f"{terms.person} is shown once, by their {named_by}."
    )
    return blocks.table("The first files to review", columns, rows, (3,), note)


def _both_values(pair: MatchedPair, control: str) -> str:
    return f"{_printed(pair.values[control])} against {_printed(pair.match_values[control])}"


def _printed(value: Scalar) -> str:
    return wording.significant(value, 7) if isinstance(value, float) else str(value)


def controls_section(audit: Audit) -> Section | None:
    told = GapWords(audit)
    if not told.gaps:
        return None
    content: list[Block] = []
    for grouping in told.groupings:
        content.append(Heading(text=f"By {told.words.grouping(grouping)}"))
        content += gap_blocks(told, grouping, "controls")
        content += coefficient_tables(told, grouping)
        content += strata_blocks(told, grouping)
        content += pair_blocks(told, grouping)
    content += [Heading(text="The verdicts"), Paragraph(text=verdicts_explained(told))]
    return Section(key="controls", title=TITLE, blocks=tuple(content))
