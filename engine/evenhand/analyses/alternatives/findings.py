"""Findings about what carries a gap, and about other models."""

from collections.abc import Iterator

from evenhand.analyses.comparison.evidence import is_shown
from evenhand.analyses.comparison.results import Alternatives, Change, Comparison, ScoreGap, Variant
from evenhand.data.values import spell
from evenhand.result import Audit, Finding
from evenhand.text import wording
from evenhand.text.wording import Format, amount, count, decimal, percent, series, with_interval

_FAMILIES = {
    "same": "the same model",
    "logistic": "a linear model",
    "tree": "a small decision tree",
    "boosted": "shallow boosted trees",
}


def variant_in_words(variant: Variant) -> str:
    changes = [
        *[f"without {series(variant.dropped)}"] * bool(variant.dropped),
        *[f"with {series(variant.coarsened)} coarsened"] * bool(variant.coarsened),
        *(
            f"with {key.split('__')[-1]} = {spell(value)}"
            for key, value in variant.settings.items()
        ),
    ]
    return f"{_FAMILIES[variant.family]} {', '.join(changes)}".strip()


def signed(show: Format) -> Format:
    return lambda value: ("+" if value > 0 else "") + show(value)


def whose_decisions(audit: Audit) -> list[str]:
    """Beside a record, sentences that say that an analysis is of the model; else none."""
    record = audit.reconciliation
    if record is None:
        return []
    sentences = [
        f"This describes the model, not the record in '{record.column}', from which it differs in "
        f"{record.differing:,} of {count(record.rows, 'row')}."
    ]
    if record.is_refuted:
        sentences.append("The model, as it was read, did not make that record.")
    return sentences


def remedy_findings(audit: Audit) -> Iterator[Finding]:
    for finding in _findings(audit):
        detail = " ".join([finding.detail, *whose_decisions(audit)])
        yield finding.model_copy(update={"detail": detail})


def _findings(audit: Audit) -> Iterator[Finding]:
    for grouping in dict.fromkeys(gap.grouping for gap in audit.score_gaps):
        gaps = [gap for gap in audit.score_gaps if gap.grouping == grouping]
        shown = [gap for gap in gaps if is_shown(gap.gap, gap.adjusted_p_value)]
        widest = max(shown or gaps, key=lambda gap: abs(gap.gap.value))
        yield _drivers(audit, widest, len(shown or gaps))
    if audit.alternatives is not None:
        yield alternative_finding(audit.alternatives)
    yield from map(_comparison, audit.comparisons)


def sides_in_words(gap: ScoreGap) -> str:
    """A closing clause on the rows that a gap rests on, where the audit has their numbers."""
    if gap.group_rows is None or gap.reference_rows is None:
        return ""
    return f", from {count(gap.group_rows, 'row')} against {gap.reference_rows:,}"


def _drivers(audit: Audit, gap: ScoreGap, gaps: int) -> Finding:
    own = [one for one in audit.drivers if (one.grouping, one.group) == (gap.grouping, gap.group)]
    leading = [
        (one.feature, one.share)
        for one in own[:3]
        if one.share and (one.share.low or 0) > 0 and is_shown(one.part, one.adjusted_p_value)
    ]
    size = (
        f"Its mean score differs from that of '{gap.reference}' by "
        f"{with_interval(gap.gap, amount)}, in {gap.unit}{sides_in_words(gap)}."
    )
    headline = f"the gap in score for '{gap.group}' is too uncertain to split among the features."
    shares = ""
    if not gap.is_adverse:
        headline = (
            f"'{gap.group}' does not score worse on average, so no feature's mean explains "
            "its lower approval rate."
        )
    elif leading and is_shown(gap.gap, gap.adjusted_p_value):
        headline = (
            f"{series([name for name, _ in leading])} "
            f"{'carry' if leading[1:] else 'carries'} the largest "
            f"{'parts' if leading[1:] else 'part'} of the gap for '{gap.group}'."
        )
        shares = (
            " Shares of it: "
            f"{'; '.join(f'{name} {with_interval(share, percent)}' for name, share in leading)}."
        )
    return Finding(
        id=f"drivers/{gap.grouping}/{gap.group}",
        level="note",
        section="drivers",
        about=f"{gap.grouping}: {gap.group}",
        headline=f"{gap.grouping}: {headline}",
        detail=size + shares + f" It is the widest of {gaps} gaps by {gap.grouping}." * (gaps > 1),
    )


def alternative_finding(found: Alternatives) -> Finding:
    tried = (
        f"{count(sum(trial.problem is None for trial in found.trials), 'model')} were tried on "
        f"{found.choosing_rows:,} rows, at an equal approval rate"
    )
    headline = f"no less discriminatory model was found for '{found.group}'."
    detail = (
        f"{tried}. None brought the impact ratio nearer to 1 while losing at most "
        f"{found.max_loss:g} of AUROC."
    )
    if found.chosen is not None:
        auroc, ratio, *others = found.changes
        harmed = [f"'{one.group}'" for one in others if _is_harm(one)]
        detail = f"{tried}. The best was {variant_in_words(found.trials[found.chosen].variant)}."
        if auroc.difference and ratio.difference:
            detail += (
                f" On the other {found.confirming_rows:,} rows it changed the impact ratio "
                f"from {ratio.before:.2f} to {ratio.after:.2f}, by "
                f"{with_interval(ratio.difference, signed(decimal))}, and AUROC by "
                f"{with_interval(auroc.difference, signed(wording.fine))}."
            )
        if found.is_confirmed:
            headline = f"a less discriminatory model was found for '{found.group}'."
        else:
            detail += (
                f" That does not confirm a ratio nearer to 1 within a loss of {found.max_loss:g}."
            )
            if is_shown(ratio.difference, None) and not _has_moved(ratio):
                detail += " Given how many groups there were to choose from, it could be chance."
        detail += f" It lowers the ratio of {series(harmed)}." * bool(harmed)
    if not found.is_confirmed:
        detail += " One may still exist."
    return Finding(
        id="alternatives",
        level="caution" if found.is_confirmed else "note",
        section="alternatives",
        headline=f"{found.grouping}: {headline}",
        detail=detail,
    )


def _has_moved(change: Change) -> bool:
    return is_shown(change.difference, change.adjusted_p_value)


def _is_harm(change: Change) -> bool:
    """Whether an impact ratio is shown to fall, and ends below 1."""
    return _has_moved(change) and (change.after or 0) < min(change.before or 0, 1)


def _comparison(comparison: Comparison) -> Finding:
    ratios = [one for one in comparison.changes if one.measure == "impact_ratio" and one.difference]
    moved = [
        f"'{one.group}' from {one.before:.2f} to {one.after:.2f}"
        for one in ratios
        if _has_moved(one)
    ]
    first = [
        one for one in comparison.movements if one.grouping == comparison.movements[0].grouping
    ]
    people = (
        f"Of {sum(one.n for one in first):,} rows, {sum(one.gain for one in first):,} would gain "
        "approval and "
        f"{sum(one.lose for one in first):,} would lose it. " * bool(first)
    )
    headline = (
        f"changes the impact ratio of {series(moved, limit=3)}"
        if moved
        else "changes no impact ratio by more than chance would"
    )
    about = f"It is {comparison.description}, on the same rows and settings."
    return Finding(
        id=f"comparison/{comparison.model}",
        level="note",
        section="comparison",
        about=comparison.model,
        headline=f"{comparison.model} {headline if ratios else 'was compared'}.",
        detail=" ".join([f"{people}{about}", *comparison.withheld]),
    )
