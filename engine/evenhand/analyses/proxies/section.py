"""Charts and tables of the proxy audit and the invariance check."""

from evenhand.analyses.groups.verdict_words import TOO_FEW
from evenhand.analyses.proxies.findings import BY_CONSTRUCTION, lowest_plausible
from evenhand.analyses.proxies.notes import left_out_notes, untried_notes
from evenhand.analyses.proxies.results import NOTABLE_AUROC, DirectEffect, Invariance, Proxy
from evenhand.result import Audit, words_of
from evenhand.text import blocks, wording
from evenhand.text.blocks import Block, Cell, Chart, Heading, Paragraph, Point, Section, Table
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import Words
from evenhand.text.wording import amount, capital, decimal, signed

AUROC_MEANING = (
    "The figure (AUROC) says how well the permitted inputs tell an attribute's groups apart: 0.5 "
    "is a guess and 1 is certainty."
)
_GUESS = (0.5, "a guess")
_NOT_ASSESSED = "not assessed"


def proxy_chart(audit: Audit) -> Chart:
    words = words_of(audit)
    points = [
        blocks.point(
            capital(words.grouping(proxy.attribute)),
            proxy.auroc,
            decimal,
            _NOT_ASSESSED,
            "caution" if _is_notable(proxy) else "plain",
            remark=_given_away(proxy),
        )
        for proxy in audit.proxy
    ]
    caption = (
        f"{AUROC_MEANING} Two test models try, a linear one and one of trees. Lines are the linear "
        f"one's 95% intervals. A triangle means that either is surely above {NOTABLE_AUROC}, on "
        "average or for one group."
    )
    title = "How well the permitted inputs reveal each attribute"
    return blocks.chart(title, caption, points, include=(0.4, 1), line=_GUESS)


def _is_notable(proxy: Proxy) -> bool:
    return proxy.auroc is not None and lowest_plausible(proxy) > NOTABLE_AUROC


def _given_away(proxy: Proxy) -> str:
    """The highest figure for one group, where it is beyond chance."""
    sure = [exposure.auroc for exposure in proxy.exposures if exposure.low > NOTABLE_AUROC]
    return f"(one group {decimal(max(sure))})" if sure else ""


def proxy_table(audit: Audit) -> Table:
    words = words_of(audit)
    has_exposures = any(proxy.exposures for proxy in audit.proxy)
    rows = []
    for proxy in audit.proxy:
        row: list[Cell | str] = [
            capital(words.grouping(proxy.attribute)),
            f"{proxy.rows:,}" if proxy.auroc else "",
            blocks.estimate_cell(proxy.auroc, decimal, _NOT_ASSESSED),
            blocks.estimate_cell(proxy.boosted_auroc, decimal, _NOT_ASSESSED),
        ]
        if has_exposures:
            row.append(_most_exposed(proxy, words))
        row.append(retold(proxy.not_evaluable or "", words) or _strongest_features(proxy, words))
        rows.append(row)
    notes = [note for proxy in audit.proxy for note in left_out_notes(proxy, words)]
    if any(proxy.is_sampled for proxy in audit.proxy):
        notes.append(
            f"These use a sample of the {words.people(audit.scope.rows)}, drawn group by group and "
            "weighted back; the intervals include its error."
        )
    if has_exposures:
        notes.append(
            "With more than two groups, AUROC is their average. The easiest group is the "
            "highest of many figures, so its lower bound allows for that choice."
        )
    columns = ["Attribute", capital(words.terms.people), "AUROC, linear", "AUROC, trees"]
    if has_exposures:
        columns.append("Easiest group")
    columns.append("Strongest single inputs")
    wide = tuple(range(4, len(columns)))
    return blocks.table(
        "What reveals each attribute", columns, rows, wide=wide, note=" ".join(notes)
    )


def _strongest_features(proxy: Proxy, words: Words) -> str:
    strongest = proxy.features[:3]
    return ", ".join(f"{words.column(entry.feature)} {decimal(entry.auroc)}" for entry in strongest)


def _most_exposed(proxy: Proxy, words: Words) -> str:
    if not proxy.exposures:
        return ""
    highest = proxy.exposures[0]
    group = words.group_label(highest.group)
    return f"{group} {decimal(highest.auroc)} (at least {decimal(highest.low)})"


def feature_chart(proxy: Proxy, words: Words, limit: int = 15) -> Chart:
    points = [
        Point(
            label=capital(words.column(entry.feature)), text=decimal(entry.auroc), value=entry.auroc
        )
        for entry in proxy.features[:limit]
    ]
    caption = (
        f"Each input's own AUROC, over {words.people(proxy.rows)}. A strong proxy is not "
        "always what causes a gap."
    )
    title = f"Inputs that reveal {words.grouping(proxy.attribute)}"
    return blocks.chart(title, caption, points, include=(0.4, 1), line=_GUESS)


def invariance_table(audit: Audit) -> Table:
    words = words_of(audit)
    keys = ["scores", "decisions"]
    for key in ("bands", "reasons"):
        if any(getattr(check, f"{key}_changed") is not None for check in audit.invariance):
            keys.append(key)
    rows = []
    for check in audit.invariance:
        changes = [_changes_in_words(check, key) for key in keys]
        attribute = capital(words.grouping(check.attribute))
        rows.append([attribute, _input_in_words(check), f"{check.rows:,}", *changes])
    notes = [
        f"Each {words.terms.person} is given the attribute's other values, with all else the same."
    ]
    if any(check.rows < audit.scope.rows for check in audit.invariance):
        notes.append(f"These are a sample of the {words.people(audit.scope.rows)}.")
    for check in audit.invariance:
        notes += untried_notes(check, words)
        if check.not_evaluable:
            reason = retold(check.not_evaluable, words)
            notes.append(f"For {words.grouping(check.attribute)}, {reason}.")
    if any(_input_in_words(check) == "no" for check in audit.invariance):
        notes.append(f"Where it is not an input, nothing can change. {BY_CONSTRUCTION}")
    columns = ["Attribute", "Model input", capital(words.terms.people)]
    columns += [f"{key.capitalize()} changed" for key in keys]
    return blocks.table(
        "What changes with the attribute alone", columns, rows, note=" ".join(notes)
    )


def _input_in_words(check: Invariance) -> str:
    """Answer whether the attribute is an input of the model."""
    if check.is_input:
        return "yes"
    if check.not_evaluable:
        return "unknown"
    return "not in any trial" if check.is_unread_by_trial else "no"


def _changes_in_words(check: Invariance, key: str) -> str:
    """How many of the scores, decisions, bands or reasons changed, or why that is not known."""
    number = getattr(check, f"{key}_changed")
    if check.not_evaluable:
        return _NOT_ASSESSED
    if _input_in_words(check) == "no":
        return "0, by construction"
    if number is None:
        return "not tried" if key == "reasons" else "not given by the model"
    return f"{number:,} of {check.reasons_rows}" if key == "reasons" else f"{number:,}"


def direct_use_tables(audit: Audit) -> list[Table]:
    """The invariance table, and the size of any change that it shows."""
    effects = [effect for check in audit.invariance for effect in check.effects]
    tables = [invariance_table(audit)]
    if effects:
        tables.append(_effect_table(effects, words_of(audit)))
    return tables


def _effect_table(effects: list[DirectEffect], words: Words) -> Table:
    columns = ["Group", "Value given", capital(words.terms.people)]
    rows: list[list[Cell | str]] = [
        [
            capital(words.group(effect.grouping, effect.group)),
            words.value(effect.value),
            f"{effect.rows:,}",
        ]
        for effect in effects
    ]
    if any(effect.score_change for effect in effects):
        is_prediction = effects[0].score == "prediction"
        score = words.prediction if is_prediction else f"chance of {words.terms.approval}"
        columns.append(f"Average change in {score}")
        show = signed(amount) if is_prediction else wording.points
        for row, effect in zip(rows, effects, strict=True):
            row.append(blocks.estimate_cell(effect.score_change, show, TOO_FEW))
    if effects[0].gained is not None:
        columns += [f"Newly {words.terms.approved}", f"Newly {words.terms.declined}"]
        for row, effect in zip(rows, effects, strict=True):
            row += [f"{effect.gained:,}", f"{effect.lost:,}"]
    note = (
        "What the model does when a group is given its reference's value, with all else the same. "
        "A band's value is its median. Without a reference, the largest group stands in."
    )
    return blocks.table("Size of direct use", columns, rows, note=note)


def proxy_section(audit: Audit) -> Section | None:
    content: list[Block] = []
    if audit.proxy:
        lead = "Leaving an attribute out of a model does not hide it, if other inputs reveal it."
        content.append(Paragraph(text=lead))
        if any(proxy.auroc for proxy in audit.proxy):
            content.append(proxy_chart(audit))
        content.append(proxy_table(audit))
    if audit.invariance:
        content += [Heading(text="Direct use"), *direct_use_tables(audit)]
    return Section(key="proxy", title="Proxies", blocks=tuple(content)) if content else None
