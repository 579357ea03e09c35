"""Tables of the group metrics."""

from collections.abc import Sequence

from evenhand.analyses.groups.count_words import size_in_words
from evenhand.analyses.groups.results import Group
from evenhand.analyses.groups.unknown_findings import bounds_in_words
from evenhand.analyses.groups.verdict_words import (
    TOO_FEW,
    approval_verdict,
    prediction_contrast,
    prediction_verdict,
)
from evenhand.analyses.groups.words import METRICS
from evenhand.records import Estimate
from evenhand.result import Audit, definition_of, words_of
from evenhand.settings.field_types import exact
from evenhand.text import blocks, wording
from evenhand.text.blocks import Cell, Table
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, percent, signed, spell

APPROVAL_METRICS = ("impact_ratio", "approval_rate", "denial_ratio")
# More would leave no room on the page for the groups' names.
_MOST_METRICS = 4
# A figure this small beside its interval is the rounding of arithmetic.
_ROUNDING = 1e-9
_P_VALUE_MEANING = (
    "The p-value says how often chance alone would give so large a gap. It is adjusted for the "
    "number of comparisons, and under 0.05 counts as too large for chance."
)


def groups_of(audit: Audit, grouping: str) -> list[Group]:
    return [group for group in audit.groups if group.grouping == grouping]


def measured(audit: Audit, grouping: str) -> list[str]:
    """The metrics that have an estimate for some group, most telling first."""
    groups = groups_of(audit, grouping)
    return [name for name in METRICS if any(getattr(group.metrics, name) for group in groups)]


def predicted_classes(audit: Audit, grouping: str) -> list[str]:
    names = [name for group in groups_of(audit, grouping) for name in group.class_shares]
    return list(dict.fromkeys(names))


def absence(group: Group, metric: str = "") -> str:
    """What stands in place of an estimate that a group lacks."""
    if not group.is_sufficient:
        return TOO_FEW
    if metric in ("", "mean_prediction", *APPROVAL_METRICS) or group.labelled is None:
        return blocks.UNDEFINED
    return "withheld"


def group_tables(audit: Audit, grouping: str) -> list[Table]:
    words = words_of(audit)
    groups = groups_of(audit, grouping)
    metrics = measured(audit, grouping)
    screen = float(exact(definition_of(audit).screen))
    tables = []
    if audit.scope.approved is not None and groups[0].is_probable:
        return [_probable_table(groups, words, screen), _both_methods_table(groups, words, screen)]
    if audit.scope.approved is not None:
        tables += [_approval_table(groups, words, screen), _decline_table(groups, words, screen)]
    other_metrics = [name for name in metrics if name not in APPROVAL_METRICS]
    if audit.scope.approved is None and "mean_prediction" in metrics:
        tables.append(_prediction_table(audit, groups, words))
        other_metrics.remove("mean_prediction")
    if other_metrics or not tables:
        tables.append(_error_table(audit, groups, other_metrics[:_MOST_METRICS]))
    if further_metrics := other_metrics[_MOST_METRICS:]:
        further = _error_table(audit, groups, further_metrics)
        tables.append(further.model_copy(update={"title": f"{further.title}, continued"}))
    if classes := predicted_classes(audit, grouping):
        tables.append(_class_table(groups, classes, words))
    return tables


def _approval_table(groups: Sequence[Group], words: Words, screen: float) -> Table:
    terms = words.terms
    show_ratio = wording.beside(screen)
    rows: list[list[Cell | str]] = [
        [
            words.group_label(group.group),
            _size_cell(group),
            f"{group.approved:,}",
            blocks.estimate_cell(group.metrics.approval_rate, percent, absence(group)),
            blocks.estimate_cell(group.metrics.impact_ratio, show_ratio, absence(group)),
            _p_value_cell(group, groups, words),
            _verdict_cell(group, words, screen),
        ]
        for group in groups
    ]
    columns = [
        "Group",
        capital(terms.people),
        capital(terms.approved),
        _rate_title(groups),
        "Impact ratio",
    ]
    note = f"Small figures are 95% intervals. {_P_VALUE_MEANING}{_bounds_note(groups, words)}"
    return blocks.table(
        f"{capital(terms.approval)}s",
        [*columns, "p-value", "Verdict"],
        rows,
        wide=(0, 6),
        note=note,
    )


def _bounds_note(groups: Sequence[Group], words: Words) -> str:
    """What bounds are, after a space. Empty where no group has any."""
    if not any(group.bounds for group in groups):
        return ""
    return (
        f" Bounds are the lowest and highest ratio possible, whoever the {words.terms.people} of "
        "unknown group are. They are given where they lie on either side of the screen."
    )


def _probable_table(groups: Sequence[Group], words: Words, screen: float) -> Table:
    """The estimated rates, with no count of approvals, since none is known."""
    terms = words.terms
    show_ratio = wording.beside(screen)
    rows: list[list[Cell | str]] = [
        [
            words.group_label(group.group),
            _size_cell(group),
            blocks.estimate_cell(group.metrics.approval_rate, percent, absence(group)),
            blocks.estimate_cell(group.metrics.impact_ratio, show_ratio, absence(group)),
            blocks.estimate_cell(
                group.metrics.denial_ratio, wording.beside(1 / screen), absence(group)
            ),
            _p_value_cell(group, groups, words),
            _verdict_cell(group, words, screen),
        ]
        for group in groups
    ]
    ratios = ["Impact ratio", METRICS["denial_ratio"].title_in(words)]
    columns = ["Group", capital(terms.people), "Estimated rate", *ratios, "p-value", "Verdict"]
    note = (
        f"The effective number is that of {terms.people} of known group who would tell as much. "
        f"Other small figures are 95% intervals. {_P_VALUE_MEANING}{_bounds_note(groups, words)}"
    )
    return blocks.table(f"{capital(terms.approval)}s", columns, rows, wide=(0, 6), note=note)


def _both_methods_table(groups: Sequence[Group], words: Words, screen: float) -> Table:
    show_ratio = wording.beside(screen)
    rows: list[list[Cell | str]] = []
    for group in groups:
        mean = group.probability_weighted
        lack = absence(group)
        rows.append(
            [
                words.group_label(group.group),
                blocks.estimate_cell(group.metrics.approval_rate, percent, lack),
                blocks.estimate_cell(mean.approval_rate if mean else None, percent, lack),
                blocks.estimate_cell(group.metrics.impact_ratio, show_ratio, lack),
                blocks.estimate_cell(mean.impact_ratio if mean else None, show_ratio, lack),
            ]
        )
    columns = ["Group", "Estimated rate", "Rate by the mean", "Impact ratio", "Ratio by the mean"]
    note = (
        f"The mean counts each {words.terms.person} in every group, by the probability of being in "
        "it. That blurs the groups, and so shrinks their gaps."
    )
    return blocks.table("Beside the probability-weighted mean", columns, rows, note=note)


def _size_cell(group: Group) -> Cell:
    effective = "" if group.effective_n is None else f"{int(group.effective_n):,} effective"
    return Cell(text=size_in_words(group), detail=effective)


def _rate_title(groups: Sequence[Group]) -> str:
    return "Rate" if groups[0].rate is None else "Weighted rate"


def _p_value_cell(group: Group, groups: Sequence[Group], words: Words) -> Cell:
    """The adjusted p-value, and what it is against where that is not the reference."""
    if group.adjusted_p_value is None or group.compared_with is None:
        return Cell(text="")
    if not (group.is_sufficient or group.flag or group.denial_gap):
        # A high p-value from a few people would read as a pass.
        return Cell(text="")
    has_reference = any(other.verdict == "reference" for other in groups)
    against = "" if has_reference else f"against {words.group_label(group.compared_with)}"
    return Cell(text=wording.p_value(group.adjusted_p_value), detail=against)


def _verdict_cell(group: Group, words: Words, screen: float) -> Cell:
    verdict, _ = approval_verdict(group, words)
    details = []
    gap = group.flag or group.denial_gap
    if gap and gap.against != group.compared_with:
        p_clause = wording.p_clause(gap.adjusted_p_value)
        details.append(f"against {words.group_label(gap.against)}, {p_clause}")
    if group.rows_to_settle:
        details.append(f"needs about {words.people(group.rows_to_settle)}")
    if group.bounds:
        details.append(f"bounds {bounds_in_words(group.bounds, screen)}")
    return Cell(text=verdict, detail="; ".join(details))


def _decline_table(groups: Sequence[Group], words: Words, screen: float) -> Table:
    terms = words.terms
    show_ratio = wording.beside(1 / screen)
    rows: list[list[Cell | str]] = [
        [
            words.group_label(group.group),
            f"{group.n - (group.approved or 0):,}",
            blocks.estimate_cell(_decline_rate(group), percent, absence(group)),
            blocks.estimate_cell(group.metrics.denial_ratio, show_ratio, absence(group)),
            "" if group.shortfall is None else f"{group.shortfall:,}",
        ]
        for group in groups
    ]
    ratio = METRICS["denial_ratio"]
    columns = [
        "Group",
        capital(terms.declined),
        _rate_title(groups),
        ratio.title_in(words),
        "Shortfall",
    ]
    note = (
        f"The ratio is a group's {terms.decline} rate over the reference group's. The shortfall is "
        f"how many more {terms.approval}s would bring a group to the reference's rate."
    )
    return blocks.table(f"{capital(terms.decline)}s", columns, rows, note=note)


def _decline_rate(group: Group) -> Estimate | None:
    """The rest of the approval rate, with the same interval turned round."""
    rate = group.metrics.approval_rate
    if rate is None:
        return None
    low = None if rate.high is None else 1 - rate.high
    high = None if rate.low is None else 1 - rate.low
    return Estimate(value=1 - rate.value, low=low, high=high, method=rate.method)


def _prediction_table(audit: Audit, groups: Sequence[Group], words: Words) -> Table:
    rows: list[list[Cell | str]] = []
    for group in groups:
        contrast = prediction_contrast(audit, group)
        verdict, _ = prediction_verdict(audit, group)
        rows.append(
            [
                words.group_label(group.group),
                _size_cell(group),
                blocks.estimate_cell(group.metrics.mean_prediction, amount, absence(group)),
                signed(amount)(contrast.difference) if contrast else "",
                wording.p_value(contrast.adjusted_p_value) if contrast else "",
                verdict,
            ]
        )
    columns = ["Group", capital(words.terms.people), "Average", "Gap", "p-value", "Verdict"]
    note = (
        "The gap is a group's average less the reference group's. Small figures are 95% "
        f"intervals. {_P_VALUE_MEANING}"
    )
    return blocks.table(capital(words.prediction), columns, rows, note=note)


def _class_table(groups: Sequence[Group], classes: Sequence[str], words: Words) -> Table:
    rows: list[list[Cell | str]] = []
    for group in groups:
        shares = [group.class_shares.get(name) for name in classes]
        cells = [blocks.estimate_cell(share, percent, absence(group)) for share in shares]
        rows.append([words.group_label(group.group), *cells])
    columns = ["Group", *(capital(words.value(name)) for name in classes)]
    return blocks.table("Predicted classes", columns, rows)


def _error_table(audit: Audit, groups: Sequence[Group], names: Sequence[str]) -> Table:
    words = words_of(audit)
    has_outcomes = groups[0].good is not None

    def size(group: Group) -> Cell:
        if group.is_probable:
            return _size_cell(group)
        if has_outcomes:
            return Cell(text=f"{group.good:,} / {group.bad:,}")
        if group.labelled is None or group.labelled == group.n:
            return Cell(text=f"{group.n:,}")
        return Cell(text=f"{group.n:,}", detail=f"{group.labelled:,} with an outcome")

    def estimate(group: Group, name: str) -> Cell:
        value = getattr(group.metrics, name)
        if value and value.high is not None and abs(value.value) < _ROUNDING * abs(value.high):
            value = value.model_copy(update={"value": 0.0})
        return blocks.estimate_cell(value, METRICS[name].show, absence(group, name))

    rows: list[list[Cell | str]] = [
        [words.group_label(group.group), size(group), *(estimate(group, name) for name in names)]
        for group in groups
    ]
    columns = [
        "Group",
        "Favourable / not" if has_outcomes else capital(words.terms.people),
        *(METRICS[name].title_in(words) for name in names),
    ]
    is_of_errors = has_outcomes or (names and "mean_prediction" not in names)
    title = "Errors" if is_of_errors else "Predictions"
    return blocks.table(title, columns, rows, note=_error_note(audit, names, has_outcomes))


def _error_note(audit: Audit, names: Sequence[str], has_outcomes: bool) -> str:
    """Say what a favourable outcome is, and what each of these metrics means."""
    words = words_of(audit)
    definition = definition_of(audit)
    sentences = []
    if has_outcomes and audit.scope.good_labels and definition.label:
        values = words.values(audit.scope.good_labels, conjunction="or")
        label = words.column(definition.label)
        sentences.append(f"Favourable means only that {label} is recorded as {values}.")
    for name in names:
        meaning = METRICS[name].meaning_in(words)
        sentences.append(f"{METRICS[name].title_in(words)}: {meaning[0].lower()}{meaning[1:]}")
    if "expected_cost" in names:
        costs = definition.costs
        sentences.append(
            f"A wrong {words.terms.decline} costs {spell(costs.false_positive)}, and a wrong "
            f"{words.terms.approval} {spell(costs.false_negative)}."
        )
    return " ".join(sentences)
