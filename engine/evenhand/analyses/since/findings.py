"""Findings about what has changed since the last audit, and what could not be compared."""

from collections.abc import Iterator

from evenhand.analyses.since.results import GroupChange, Since
from evenhand.analyses.since.words import SinceWords, signed
from evenhand.definition import Definition
from evenhand.records import Finding, Level, NotAssessed
from evenhand.result import Audit
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import count, series, with_interval

SECTION = "since"
DOUBTS_ID = "since-doubts"


def change_id(change: GroupChange) -> str:
    return f"since/{change.grouping}/{change.group}"


def since_findings(audit: Audit, definition: Definition) -> Iterator[Finding]:
    if audit.since is None:
        return
    told = SinceWords(audit)
    if audit.since.was_edited:
        yield Finding(
            id="since-edited",
            level="caution",
            section=SECTION,
            headline="The last audit no longer matches its report number.",
            detail="Something in it was changed after it ran, so no comparison with it can be "
            "relied on. The next step is to compare with the original.",
        )
    if audit.since.doubts:
        yield _doubts_finding(told)
    changes = [change for change in audit.since.compared if change.is_shown or change.needs_pairing]
    for change in sorted(changes, key=lambda change: change.change.value if change.change else 0):
        yield _change_finding(change, told)
    for change in audit.since.compared:
        if change.hides_harm_by_model:
            yield _harm_finding(change, told)
    detail = [told.model, "" if audit.since.is_same_cut_off else "The cut-off has changed."]
    detail += [told.overlap, _findings_in_brief(told)]
    yield Finding(
        id="since",
        level="note",
        section=SECTION,
        headline=told.in_brief(),
        detail=" ".join(filter(None, detail)),
    )


def _doubts_finding(told: SinceWords) -> Finding:
    doubts = told.since.doubts
    people = told.words.terms.people
    causes = {doubt.cause for doubt in doubts}
    steps = []
    if "setting" in causes:
        steps.append("to run both audits with the same settings")
    if causes & {"more_unknown", "new_flagged"}:
        steps.append(
            f"to check whether {people} have lost or changed their group, or to merge small groups"
        )
    if "unknown_fell" in causes:
        steps.append(f"to find out who the {people} of unknown group are")
    if "earlier_rows" in causes:
        steps.append(f"to audit the new {people} alone, or to keep the earlier rows together")
    return Finding(
        id=DOUBTS_ID,
        level="caution",
        section=SECTION,
        headline="The comparison with the last audit is in doubt.",
        detail=f"{told.doubts(doubts)} That could make a gain or hide a fall. The next step is "
        f"{series(steps)}.",
    )


def _change_finding(change: GroupChange, told: SinceWords) -> Finding:
    assert change.after is not None
    who = told.who(change)
    detail = " ".join([told.figures(change), told.why(change), *told.caveats_of_why(change)])
    level: Level = "caution"
    if change.needs_pairing:
        overlap = told.since.overlap
        verb = "may share" if overlap.is_suspected else "share"
        people = told.words.terms.people
        headline = f"the ratio of {who} has moved, and the audits {verb} {people}"
        detail += f" {_how_to_settle(told.since, people)}"
    elif change.leaves_reference_behind:
        headline = f"{told.reference(change)} have fallen behind {who} since the last audit"
    else:
        verb = "seem" if told.is_doubtful_gain(change) else "are"
        headline = f"{who} {verb} {change.status} off than at the last audit"
        if change.is_against_own_rate:
            headline += f" relative to {told.reference(change)}, though {told.own_rate(change)}"
        elif change.gains_by_references_fall:
            headline += f" relative to {told.reference(change)}, whose own rate fell"
        if change.status == "better":
            level = "note"
        elif change.after.ratio.value < 1:
            level = "flag"
    return Finding(
        id=change_id(change),
        level=level,
        section=SECTION,
        headline=sentence(headline),
        detail=detail,
        about=change.grouping,
    )


def _harm_finding(change: GroupChange, told: SinceWords) -> Finding:
    """The fall that a new model makes, where other applicants or chance make up for it."""
    assert change.split is not None
    assert change.after is not None
    people = told.words.terms.people
    sentences = [
        f"On today's {people}, it changes their ratio to {told.reference(change)} by "
        f"{with_interval(change.split.model, signed)}.",
        f"The ratio as a whole shows no clear fall since the last audit, because the {people} and "
        f"chance add {signed(change.split.applicants)}.",
        *told.split_caveats(),
        "The next step is to justify the change, or to undo it.",
    ]
    return Finding(
        id=f"since-model/{change.grouping}/{change.group}",
        level="flag" if change.after.ratio.value < 1 else "caution",
        section=SECTION,
        headline=sentence(f"the change in {told.changed_part} leaves {told.who(change)} worse off"),
        detail=" ".join(sentences),
        about=change.grouping,
    )


def _how_to_settle(since: Since, people: str) -> str:
    """What a change that is left open turns on, and the next step."""
    overlap = since.overlap
    question = "which decisions changed"
    step = f"to audit new {people} alone, or to run both audits on one file"
    if overlap.kind == "same":
        has_models = since.model != "none"
        step = "to add the earlier model" if has_models else "to review the decisions that differ"
    elif overlap.is_partly_matched:
        question = f"whether the rows that partly match are the same {people}"
        step = f"to give {people} an id that is theirs in every period, or to audit new ones alone"
    elif overlap.kind == "unknown":
        question = f"whether the audits share {people}"
        step = "to run the last audit again, and this one, with a column that identifies each row"
    return f"Whether that is more than chance turns on {question}. The next step is {step}."


def _findings_in_brief(told: SinceWords) -> str:
    statuses = [change.status for change in told.since.findings]
    tallies = [
        f"{statuses.count(status):,} {status}"
        for status in ("new", "worse", "better", "gone")
        if status in statuses
    ]
    return f"Findings that differ: {series(tallies)}." if tallies else ""


def since_gaps(audit: Audit, definition: Definition) -> Iterator[NotAssessed]:
    if audit.since is None:
        return
    told = SinceWords(audit)
    for name, text in (*told.uncompared(), *_other_gaps(told, definition)):
        yield NotAssessed(id=f"since/{name}".rstrip("/"), section=SECTION, text=sentence(text))


def _other_gaps(told: SinceWords, definition: Definition) -> Iterator[tuple[str, str]]:
    since = told.since
    words = told.words
    if unchecked := sum(change.status == "not_rechecked" for change in since.findings):
        text = (
            f"This audit could not check {count(unchecked, 'earlier finding')} again in the same "
            "way. That is no sign of improvement."
        )
        yield "findings", text
    if since.format == 1:
        text = (
            "The last audit was saved in format 1. It kept no histograms, so drift could not be "
            "measured, and a finding may differ only because the methods have been corrected."
        )
        yield "drift", text
    elif not since.has_histograms:
        yield "drift", "Drift could not be measured, since the last audit kept no histograms."
    elif not since.drift:
        yield "drift", "Drift could not be measured, for want of a score or feature to compare."
    elif since.unmatched_features:
        text = (
            f"Drift in {words.columns(since.unmatched_features)} could not be measured, for want "
            "of a matching histogram in both audits."
        )
        yield "drift", text
    if since.drift and (probable := definition.probable_groupings):
        names = series([words.grouping(name) for name in probable], conjunction="or")
        yield "probable", f"Drift by {names} is not measured, since that needs known groups."
    unsplit = [change for change in since.compared if change.is_shown and change.split is None]
    if unsplit or (since.compared and since.has_unchecked_model):
        is_in_doubt = any(since.doubts_about(change.grouping) for change in unsplit)
        need = "audits that are like for like" if is_in_doubt else "both models"
        text = (
            f"How much of a change is the model's and how much comes from the {words.terms.people} "
            f"is not known, since that needs {need}."
        )
        yield "split", text
