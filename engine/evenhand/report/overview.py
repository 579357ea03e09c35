"""What was audited, and what could not be."""

from evenhand.analyses.population.recoding_section import recoding_table
from evenhand.analyses.population.waterfall_section import waterfall
from evenhand.definition import Definition
from evenhand.records import Level
from evenhand.result import Audit, definition_of, words_of
from evenhand.text.blocks import Block, Bullets, Facts, Paragraph, Remark, Section
from evenhand.text.model_kinds import kind_in_words
from evenhand.text.vocabulary import Words, sentence
from evenhand.text.wording import capital, count, percent, series

LEVELS: dict[Level, str] = {"flag": "Flagged", "caution": "Look into", "note": "Note"}


def audited(audit: Audit) -> list[tuple[str, str]]:
    """What was audited, as pairs of a label and its text."""
    definition = definition_of(audit)
    words = words_of(audit)
    titles = [words.grouping(grouping.title) for grouping in definition.groups]
    return [
        *analysts_words(definition),
        ("Model", _model_in_words(audit, definition, words)),
        ("Data", _data_in_words(audit, words)),
        *_weights_in_words(audit, definition, words),
        ("Decision", _decision_in_words(audit, definition, words)),
        ("Groups", capital(series(titles, limit=10)) or "None chosen"),
    ]


def _model_in_words(audit: Audit, definition: Definition, words: Words) -> str:
    scope = audit.scope
    if not scope.model:
        what = "decisions" if definition.decision else "scores"
        column = words.column(definition.decision or definition.score or "")
        return f"None. The recorded {what} ({column}) were audited."
    return sentence(f"{kind_in_words(scope.model)}, with {count(len(scope.features), 'input')}")


def _data_in_words(audit: Audit, words: Words) -> str:
    text = words.people(audit.scope.rows)
    if words.label:
        text += f", with their actual {words.outcome}"
    if audit.scope.good_labels:
        text += f", where {words.values(audit.scope.good_labels, conjunction='or')} is favourable"
    if left_out := audit.scope.rows_in_file - audit.scope.rows:
        verb = "was" if left_out == 1 else "were"
        text += f". Of the file's {audit.scope.rows_in_file:,} rows, {left_out:,} {verb} left out"
    return f"{text}."


def _weights_in_words(audit: Audit, definition: Definition, words: Words) -> list[tuple[str, str]]:
    if definition.weight is None:
        return []
    column = words.column(definition.weight)
    effective = audit.scope.effective_rows
    if effective is None:
        return [("Weights", f"Figures are weighted by {column}, which is the same for everyone.")]
    text = (
        f"Figures are weighted by {column} unless they say otherwise, and counts are not. The "
        f"sample is worth {words.people(round(effective))} of equal weight."
    )
    return [("Weights", text)]


def _decision_in_words(audit: Audit, definition: Definition, words: Words) -> str:
    scope = audit.scope
    if scope.approved is None:
        return scope.decision
    share = percent(scope.approval_rate)
    if scope.weighted_approval_rate is not None:
        share += " by weight"
    if audit.reconciliation is not None:
        share += ", as recorded"
    elif definition.out_of_fold:
        share += f", pooled over {definition.out_of_fold} folds"
    verb = "is" if scope.approved == 1 else "are"
    return f"{scope.decision} In all, {scope.approved:,} {verb} {words.terms.approved} ({share})."


def analysts_words(definition: Definition) -> list[tuple[str, str]]:
    """The owner, purpose and data period, where the analyst gave them."""
    words = {
        "Owner": definition.owner,
        "Purpose": definition.purpose,
        "Data period": definition.data_period,
    }
    return [(label, text) for label, text in words.items() if text.strip()]


def scope_section(audit: Audit) -> Section:
    """What was audited, in full, with the analyst's notes."""
    content: list[Block] = [Facts(facts=tuple(audited(audit)))]
    notes = definition_of(audit).notes.split("\n\n")
    content += [Remark(words=note.strip()) for note in notes if note.strip()]
    if audit.population is None:
        # Otherwise they stand in that section.
        content += filter(None, [waterfall(audit), recoding_table(audit)])
        content += [Paragraph(text=remark) for remark in audit.scope.remarks]
    return Section(key="scope", title="Scope", blocks=tuple(content))


def gaps_section(audit: Audit) -> Section:
    texts = tuple(gap.text for gap in audit.not_assessed)
    content = (Bullets(items=texts),) if texts else ()
    return Section(key="not_assessed", title="What could not be assessed", blocks=content)
