"""Charts and tables of the counterfactual scores and of burden."""

from evenhand.analyses.counterfactuals.findings import searched_rows
from evenhand.analyses.counterfactuals.results import Burden, Counterfactual, SearchSummary
from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import (
    UNDEFINED,
    Block,
    Cell,
    Chart,
    Heading,
    Paragraph,
    Point,
    Section,
    Table,
    Tile,
    Tiles,
)
from evenhand.text.wording import amount, count, percent, score

MEANING = "A counterfactual is the smallest change to a row that alters the model's outcome."
_STATUSES = {
    "optimal": "proved nearest",
    "found": "valid, though a nearer one may exist",
    "impossible": "proved not to exist",
    "not_found": "not found",
}
_AIMS = {
    "better": "A better outcome",
    "worse": "A worse outcome",
    "other": "Another outcome",
    "approval": "Approval",
}
_DECLINED_ONLY = " Declined rows only."


def search_in_words(audit: Audit, search: SearchSummary) -> str:
    method = "An exact search" if search.method == "exact" else "A genetic search"
    results = [f"{number:,} {_STATUSES[status]}" for status, number in search.statuses.items()]
    text = (
        f"{method} covered {searched_rows(audit)}. Counterfactuals: {'; '.join(results) or 'none'}."
    )
    if search.shift is not None:
        text += f" Each moves the prediction by at least {amount(search.shift)}."
    if search.reason:
        text += f" The exact search was not used, because {search.reason}."
    by_row = "each row's own counterfactuals"
    if definition_of(audit).counterfactuals.explain:
        by_row += " and the further rows that were explained"
    if left_out := rows_left_out_in_words(audit, by_row):
        text += f" {left_out}"
    return text


def score_tiles(audit: Audit, search: SearchSummary) -> Tiles:
    robustness = _robustness_tile(audit.scores.robustness, search)
    explainability = _explainability_tile(audit.scores.explainability, search)
    return Tiles(tiles=(robustness, explainability))


def _robustness_tile(robustness: Estimate | None, search: SearchSummary) -> Tile:
    detail = ""
    if robustness and search.mean_distance and search.typical_distance:
        detail = (
            f"95% interval {wording.span(robustness, score)}. Mean distance "
            f"{amount(search.mean_distance.value)}, where rows with the same decision are "
            f"{amount(search.typical_distance)} apart."
        )
        if search.scope == "declined":
            detail += _DECLINED_ONLY
    return Tile(
        label="Robustness",
        value=score(robustness.value) if robustness else UNDEFINED,
        detail=detail,
        meaning="0 to 100: higher when it takes a larger change to alter a decision.",
    )


def _explainability_tile(explainability: Estimate | None, search: SearchSummary) -> Tile:
    detail = ""
    if explainability and search.mean_changes:
        detail = (
            f"95% interval {wording.span(explainability, score)}. "
            f"{search.mean_changes.value:.2f} features change on average."
        )
        if search.scope == "declined":
            detail += _DECLINED_ONLY
        if search.rows_without_counterfactual:
            detail += f" Leaves out {search.rows_without_counterfactual:,} with no counterfactual."
    return Tile(
        label="Explainability",
        value=score(explainability.value) if explainability else UNDEFINED,
        detail=detail,
        meaning="0 to 100: higher when fewer features have to change.",
    )


def fairness_tile(audit: Audit, search: SearchSummary, grouping: str) -> Tile:
    fairness = audit.scores.fairness.get(grouping)
    baseline = next((entry for entry in search.baselines if entry.grouping == grouping), None)
    detail = "It needs two groups with an estimate, and some burden."
    if baseline:
        detail = (
            f"Equal groups of these sizes would score about {score(baseline.expected)} by chance "
            f"({wording.p_clause(baseline.p_value)})."
        )
    return Tile(
        label=f"Fairness of burden by {grouping}",
        value=score(fairness.value) if fairness else UNDEFINED,
        detail=detail,
        meaning="100 when groups bear the same burden, 0 when one bears it all. Not a grade.",
    )


def burden_chart(search: SearchSummary, grouping: str) -> Chart:
    points = [
        blocks.point(
            f"{entry.group} ({entry.searched:,} searched)",
            entry.burden,
            amount,
            _absence(entry),
            remark="rough" if entry.is_rough else "",
        )
        for entry in search.burdens
        if entry.grouping == grouping
    ]
    caption = (
        "The share of the group that needs a better outcome, times its mean distance to one. "
        "Changing one category is a distance of about 1. Lines are 95% intervals."
    )
    return blocks.chart(f"Burden by {grouping}", caption, points)


def burden_table(audit: Audit, search: SearchSummary, grouping: str) -> Table:
    entries = [entry for entry in search.burdens if entry.grouping == grouping]
    has_bracket = search.method == "exact" and any(map(_is_unproved, entries))
    has_distances = any(entry.distance for entry in entries)
    rows = [_burden_row(entry, has_distances, has_bracket) for entry in entries]
    bearers = "Could do better" if audit.scope.approved is None else "Declined"
    columns = ["Group", "Rows", bearers, "Searched", "No way out", "Burden"]
    note = "A row with no way out counts at the largest distance found."
    if has_distances:
        columns.insert(columns.index("Burden"), "Mean distance")
        note += " Only a larger mean distance shows that a group has further to go."
    if any(entry.burden and entry.is_rough for entry in entries):
        note += " With fewer than 30 such rows searched, an interval is rough."
    if has_bracket:
        columns.append("Proved bracket")
        note += (
            " Some rows were not proved nearest, so a perfect search would give a burden "
            "within the bracket."
        )
    return blocks.table("The rows behind each burden", columns, rows, note=note)


def _burden_row(entry: Burden, has_distances: bool, has_bracket: bool) -> list[Cell | str]:
    declined_share = ""
    no_way_out_share = ""
    if entry.burden:
        declined_share = percent(entry.declined / entry.n)
        if entry.searched:
            no_way_out_share = percent(entry.without_counterfactual / entry.searched)
    row: list[Cell | str] = [
        entry.group,
        f"{entry.n:,}",
        Cell(text=f"{entry.declined:,}", detail=declined_share),
        f"{entry.searched:,}",
        Cell(text=f"{entry.without_counterfactual:,}", detail=no_way_out_share),
    ]
    if has_distances:
        row.append(blocks.estimate_cell(entry.distance, amount, _absence(entry)))
    row.append(blocks.estimate_cell(entry.burden, amount, _absence(entry)))
    if has_bracket:
        row.append(_bracket(entry))
    return row


def spread_chart(search: SearchSummary, grouping: str) -> Chart:
    points = []
    for entry in search.burdens:
        if entry.grouping != grouping:
            continue
        spread = None
        if entry.spread:
            low, _, median, _, high = entry.spread
            spread = Estimate(value=median, low=low, high=high, method="percentiles")
        absent = "no such rows" if entry.burden else _absence(entry)
        label = f"{entry.group} ({count(entry.searched, 'row')})"
        points.append(blocks.point(label, spread, amount, absent))
    caption = (
        "Among rows that need a better outcome, the dot is the median distance, and the line "
        "holds the middle 90% of them. It is not a confidence interval."
    )
    return blocks.chart(f"Spread of distances, by {grouping}", caption, points)


def feature_use_chart(search: SearchSummary, limit: int = 12) -> Chart:
    is_for_better = any(use.share_of_better for use in search.features)
    shares = {
        use.feature: use.share_of_better if is_for_better else use.share for use in search.features
    }
    ranked = sorted(shares.items(), key=lambda pair: -(pair[1] or 0))
    points = [
        Point(label=name, text=percent(share), value=share)
        for name, share in ranked[:limit]
        if share
    ]
    which = " to a better outcome" if is_for_better else ""
    caption = f"The share of nearest counterfactuals{which} that change each feature."
    return blocks.chart(
        "Which features change most often", caption, points, as_percent=True, bars=True
    )


def explained_table(audit: Audit, limit: int = 100) -> Table:
    """The options for the further rows that the definition asks to have explained."""
    has_approval = audit.scope.approved is not None
    rows = [[str(entry.row), option_in_words(entry, has_approval)] for entry in audit.explained]
    note = "Rows are counted from 0 in their own file, and count towards no score."
    if len(rows) > limit:
        note += f" These are the first {limit} of {len(rows):,}; explained.csv has them all."
    return blocks.table("Further rows", ["Row", "Option"], rows[:limit], wide=(1,), note=note)


def change_count_chart(search: SearchSummary) -> Chart:
    labels = ["1 feature", *(f"{number} features" for number in range(2, 6)), "6 or more"]
    points = [
        Point(label=label, text=percent(share), value=share)
        for label, share in zip(labels, search.change_counts, strict=True)
    ]
    caption = "The share of rows whose nearest counterfactual changes this many features."
    return blocks.chart("How many features change", caption, points, as_percent=True, bars=True)


def constraint_table(search: SearchSummary) -> Table:
    rows = [[use.feature, use.constraint] for use in search.features]
    return blocks.table("What the search could change", ["Feature", "Limits"], rows, wide=(0, 1))


def option_in_words(entry: Counterfactual, has_approval: bool) -> str:
    """Describe a counterfactual, such as "Approved if duration were 18, not 24"."""
    aim = _AIMS[entry.direction].lower()
    if entry.status == "impossible":
        return f"No permitted change gives {aim}; this is proved."
    if entry.status == "not_found":
        return f"The search found no change that gives {aim}; one may exist."
    steps = [
        f"{step.feature} were {_quoted(step.after)}, not {_quoted(step.before)}"
        for step in entry.steps
    ]
    claim = "A smaller change may exist."
    if entry.status == "optimal":
        claim = "No smaller change exists." if entry.option == 1 else "No other way is smaller."
    return f"{_outcome_in_words(entry, has_approval)} if {'; and '.join(steps)}. {claim}"


def _outcome_in_words(entry: Counterfactual, has_approval: bool) -> str:
    if entry.direction == "approval":
        return f"Approved as '{wording.cell(entry.outcome)}'"
    if isinstance(entry.outcome, float):
        return f"Predicted {amount(entry.outcome)}"
    if entry.outcome is not None:
        return f"Predicted '{wording.cell(entry.outcome)}'"
    if has_approval:
        return "Approved" if entry.direction == "better" else "Declined"
    return _AIMS[entry.direction]


def _quoted(value: object) -> str:
    return f"'{value}'" if isinstance(value, str) else wording.cell(value)


def counterfactual_section(audit: Audit) -> Section | None:
    search = audit.search
    if search is None:
        return None
    content: list[Block] = [
        Paragraph(text=f"{MEANING} {search_in_words(audit, search)}"),
        score_tiles(audit, search),
    ]
    if search.change_counts:
        content += [feature_use_chart(search), change_count_chart(search)]
    for grouping in audit.scores.fairness:
        content += [
            Heading(text=f"By {grouping}"),
            Tiles(tiles=(fairness_tile(audit, search, grouping),)),
            burden_chart(search, grouping),
            burden_table(audit, search, grouping),
            spread_chart(search, grouping),
        ]
    if audit.explained:
        content.append(explained_table(audit))
    content += [Heading(text="Constraints"), constraint_table(search)]
    return Section(key="counterfactuals", title="Counterfactuals", blocks=tuple(content))


def _absence(entry: Burden) -> str:
    """What stands in place of an estimate that a group lacks."""
    return UNDEFINED if entry.is_sufficient else TOO_FEW


def _is_unproved(entry: Burden) -> bool:
    """Whether the burden is above its proved lower bound, by more than rounding."""
    return entry.burden is not None and (entry.lower_bound or 0) < entry.burden.value * (1 - 1e-9)


def _bracket(entry: Burden) -> str:
    """The range in which a perfect search's burden would lie."""
    if entry.burden is None:
        return ""
    return f"{amount(entry.lower_bound or 0)} to {amount(entry.burden.value)}"
