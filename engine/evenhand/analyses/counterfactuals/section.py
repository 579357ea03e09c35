"""Charts and tables of the counterfactual scores and of burden."""

from evenhand.analyses.counterfactuals.findings import (
    budget_in_words,
    categories_in_words,
    searched_rows,
    special_codes_in_words,
)
from evenhand.analyses.counterfactuals.results import Burden, Counterfactual, SearchSummary
from evenhand.analyses.counterfactuals.scores_section import fairness_tile, score_tiles
from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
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
    Tiles,
)
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, percent

MEANING = (
    "A counterfactual is the smallest change to someone's details that alters the model's result."
)
_STATUSES = {
    "optimal": "proved nearest",
    "found": "valid, though a nearer one may exist",
    "impossible": "proved not to exist",
    "not_found": "not found",
}
_AIMS = {"better": "a better result", "worse": "a worse result", "other": "another result"}


def search_in_words(audit: Audit, search: SearchSummary) -> str:
    words = words_of(audit)
    method = "An exact search" if search.method == "exact" else "A search by trial and error"
    results = [f"{number:,} {_STATUSES[status]}" for status, number in search.statuses.items()]
    text = (
        f"{method} covered {searched_rows(audit)}. Counterfactuals: {'; '.join(results) or 'none'}."
    )
    caveats = [
        *categories_in_words(search.unlisted_categories, words),
        *special_codes_in_words(search, words),
    ]
    text = " ".join([text, *caveats, *budget_in_words(search)])
    if search.shift is not None:
        text += f" Each moves the {words.prediction} by at least {amount(search.shift)}."
    one_by_one = f"each {words.terms.person}'s own counterfactuals"
    if definition_of(audit).counterfactuals.explain:
        one_by_one += " and the further cases that were explained"
    if left_out := rows_left_out_in_words(audit, one_by_one):
        text += f" {left_out}"
    return text


def burden_chart(search: SearchSummary, grouping: str, words: Words) -> Chart:
    points = [
        blocks.point(
            f"{words.group_label(entry.group)} ({entry.searched:,} searched)",
            entry.burden,
            amount,
            _absence(entry),
            remark="rough" if entry.is_rough else "",
        )
        for entry in search.burdens
        if entry.grouping == grouping
    ]
    caption = (
        "Burden is how much a group must change: the share of it that needs a better result, times "
        "its average distance to one. Changing one category is a distance of about 1. Lines are "
        "95% intervals."
    )
    return blocks.chart(f"Burden by {words.grouping(grouping)}", caption, points)


def burden_table(audit: Audit, search: SearchSummary, grouping: str) -> Table:
    words = words_of(audit)
    terms = words.terms
    entries = [entry for entry in search.burdens if entry.grouping == grouping]
    has_bracket = search.method == "exact" and any(map(_is_unproved, entries))
    has_distances = any(entry.distance for entry in entries)
    rows = [_burden_row(entry, has_distances, has_bracket, words) for entry in entries]
    bearers = "Could do better" if audit.scope.approved is None else capital(terms.declined)
    columns = ["Group", capital(terms.people), bearers, "Searched", "No way out", "Burden"]
    note = "Anyone with no way out counts at the largest distance found."
    if has_distances:
        columns.insert(columns.index("Burden"), "Distance")
        note += " Only a larger average distance shows that a group has further to go."
    if any(entry.burden and entry.is_rough for entry in entries):
        note += f" With fewer than 30 such {terms.people} searched, an interval is rough."
    if has_bracket:
        columns.append("Proved range")
        note += (
            " Some changes were not proved nearest, so a perfect search would give a burden "
            "within the range."
        )
    return blocks.table(f"The {terms.people} behind each burden", columns, rows, note=note)


def _burden_row(
    entry: Burden, has_distances: bool, has_bracket: bool, words: Words
) -> list[Cell | str]:
    declined_share = ""
    no_way_out_share = ""
    if entry.burden:
        declined_share = percent(entry.declined_share)
        if entry.weighted_share is not None:
            declined_share += " by weight"
        elif entry.searched:
            no_way_out_share = percent(entry.without_counterfactual / entry.searched)
    row: list[Cell | str] = [
        words.group_label(entry.group),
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


def spread_chart(search: SearchSummary, grouping: str, words: Words) -> Chart:
    points = []
    for entry in search.burdens:
        if entry.grouping != grouping:
            continue
        spread = None
        if entry.spread:
            low, _, median, _, high = entry.spread
            spread = Estimate(value=median, low=low, high=high, method="percentiles")
        absent = "no one needs one" if entry.burden else _absence(entry)
        label = f"{words.group_label(entry.group)} ({entry.searched:,} searched)"
        points.append(blocks.point(label, spread, amount, absent))
    caption = (
        f"Among {words.terms.people} who need a better result, the dot is the median distance to "
        "one, and the line holds the middle 90% of them. It is not a confidence interval."
    )
    title = f"Spread of distances, by {words.grouping(grouping)}"
    return blocks.chart(title, caption, points)


def feature_use_chart(search: SearchSummary, words: Words, limit: int = 12) -> Chart:
    is_for_better = any(use.share_of_better for use in search.features)
    shares = {
        use.feature: use.share_of_better if is_for_better else use.share for use in search.features
    }
    ranked = sorted(shares.items(), key=lambda pair: -(pair[1] or 0))
    points = [
        Point(label=capital(words.column(name)), text=percent(share), value=share)
        for name, share in ranked[:limit]
        if share
    ]
    which = " to a better result" if is_for_better else ""
    caption = f"The share of nearest counterfactuals{which} that change each input."
    return blocks.chart(
        "Which inputs change most often", caption, points, as_percent=True, bars=True
    )


def explained_table(audit: Audit, limit: int = 100) -> Table:
    """The options for the further rows that the definition asks to have explained."""
    has_approval = audit.scope.approved is not None
    words = words_of(audit)
    rows: list[list[Cell | str]] = [
        [
            Cell(text=str(entry.row), detail=entry.id or ""),
            option_in_words(entry, words, has_approval),
        ]
        for entry in audit.explained
    ]
    note = "Cases are numbered from 0 in their own file, and count towards no score."
    if len(rows) > limit:
        note += f" These are the first {limit} of {len(rows):,}; the exports have them all."
    return blocks.table("Further cases", ["Case", "Option"], rows[:limit], wide=(1,), note=note)


def change_count_chart(search: SearchSummary, words: Words) -> Chart:
    labels = ["1 input", *(f"{number} inputs" for number in range(2, 6)), "6 or more"]
    points = [
        Point(label=label, text=percent(share), value=share)
        for label, share in zip(labels, search.change_counts, strict=True)
    ]
    caption = f"The share of {words.terms.people} whose nearest counterfactual changes this many."
    return blocks.chart("How many inputs change", caption, points, as_percent=True, bars=True)


def constraint_table(search: SearchSummary, words: Words) -> Table:
    rows = [
        [capital(words.column(use.feature)), words.value(use.constraint)] for use in search.features
    ]
    return blocks.table("What the search could change", ["Input", "Limits"], rows, wide=(0, 1))


def option_in_words(entry: Counterfactual, words: Words, has_approval: bool) -> str:
    """Describe a counterfactual, such as "Approved if duration were 18, not 24"."""
    aim = _AIMS.get(entry.direction, words.terms.approval)
    if entry.status == "impossible":
        return f"No permitted change gives {aim}; this is proved."
    if entry.status == "not_found":
        return f"The search found no change that gives {aim}; one may exist."
    steps = []
    for step in entry.steps:
        after = words.value(wording.cell(step.after))
        before = words.value(wording.cell(step.before))
        steps.append(f"{words.column(step.feature)} were {after}, not {before}")
    claim = "A smaller change may exist."
    if entry.status == "optimal":
        claim = "No smaller change exists." if entry.option == 1 else "No other way is smaller."
    result = capital(_result_in_words(entry, words, has_approval))
    return f"{result} if {'; and '.join(steps)}. {claim}"


def _result_in_words(entry: Counterfactual, words: Words, has_approval: bool) -> str:
    result = words.value(wording.cell(entry.outcome))
    if entry.direction == "approval":
        return f"{words.terms.approved} as {result}"
    if isinstance(entry.outcome, float):
        return f"predicted {amount(entry.outcome)}"
    if entry.outcome is not None:
        return f"predicted as {result}"
    if has_approval:
        return words.terms.approved if entry.direction == "better" else words.terms.declined
    return _AIMS[entry.direction]


def counterfactual_section(audit: Audit) -> Section | None:
    search = audit.search
    if search is None:
        return None
    words = words_of(audit)
    content: list[Block] = [Paragraph(text=MEANING)]
    if search.change_counts:
        content += [feature_use_chart(search, words), change_count_chart(search, words)]
    content += [Paragraph(text=search_in_words(audit, search)), score_tiles(audit, search)]
    for grouping in audit.scores.fairness:
        content += [
            Heading(text=f"By {words.grouping(grouping)}"),
            burden_chart(search, grouping, words),
            Tiles(tiles=(fairness_tile(audit, search, grouping),)),
            burden_table(audit, search, grouping),
            spread_chart(search, grouping, words),
        ]
    if audit.explained:
        content.append(explained_table(audit))
    content += [Heading(text="Constraints"), constraint_table(search, words)]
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
