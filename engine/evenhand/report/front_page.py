"""Page one: what was audited, the conclusion, the chart, the matters and the limits."""

import re
import textwrap

from evenhand.analyses.controls.words import GapWords
from evenhand.analyses.since.words import SinceWords
from evenhand.report.entries import matter_entry, no_matters
from evenhand.report.group_chart import group_chart
from evenhand.report.matters.gathering import cautions_left_out, matters_of
from evenhand.report.methods import DISCLAIMER, earlier_methods
from evenhand.report.number import UNNUMBERED, number_warning
from evenhand.report.overview import audited
from evenhand.result import Audit, definition_of
from evenhand.text.blocks import Block, Entry, Facts, Heading, Paragraph, Remark
from evenhand.text.wording import count

# The most letters of each kind of text. The body has them all in full.
_FACT_LETTERS = 200
_CONCLUSION_LETTERS = 600
_RESPONSE_LETTERS = 200
_GAP_LETTERS = 220
# Once the matters have used this many words, a flag keeps its figures and next step, and a
# caution its headline.
_MATTER_WORDS = 190
_OVERLEAF = "(More overleaf.)"
_SENTENCE_END = re.compile(r"(?<=[\w)%]{2}\.) (?=[A-Z])")


def front_page(audit: Audit) -> tuple[Block, ...]:
    content: list[Block] = [Remark(label="Warning", words=text) for text in warnings(audit)]
    if audit.report_number is None and audit.format > 1:
        content.append(Remark(label="Warning", words=UNNUMBERED))
    content.append(Facts(facts=front_facts(audit)))
    if conclusion := definition_of(audit).conclusion.strip():
        content.append(Remark(label="Conclusion", words=_cut(conclusion, _CONCLUSION_LETTERS)))
    if chart := group_chart(audit):
        content.append(chart)
    content.append(Heading(text="What matters most"))
    content += _brief_matters(audit) or [Paragraph(text=no_matters(audit))]
    if further := further_in_words(audit):
        content.append(Paragraph(text=further))
    content.append(Heading(text="What could not be assessed"))
    content.append(Paragraph(text=_gaps_in_brief(audit)))
    content.append(Paragraph(text=DISCLAIMER))
    return tuple(content)


def warnings(audit: Audit) -> list[str]:
    """What a reader must know before relying on any figure."""
    return [text for text in [number_warning(audit), earlier_methods(audit)] if text]


def front_facts(audit: Audit) -> tuple[tuple[str, str], ...]:
    """What was audited, in brief, and whether the gaps are adjusted."""
    facts = [(label, _cut(text, _FACT_LETTERS)) for label, text in audited(audit)]
    if audit.since is not None:
        facts.append(("Change", SinceWords(audit).in_brief()))
    if not audit.groups:
        return tuple(facts)
    # The chart names the groups.
    facts = [fact for fact in facts if fact[0] != "Groups"]
    return (*facts, ("Gaps", _cut(_adjustment_in_words(audit), _FACT_LETTERS)))


def _adjustment_in_words(audit: Audit) -> str:
    bases = dict.fromkeys(gap.basis for gap in audit.disparities if gap.unadjusted)
    bases.pop("both", None)
    if not bases:
        return "Not adjusted for other differences, so they show no cause."
    conditions = ", and ".join(map(GapWords(audit).condition, bases))
    which = "those of known groups" if definition_of(audit).probable_groupings else "them"
    return f"Raw in the chart. The report also gives {which} {conditions}."


def further_in_words(audit: Audit) -> str:
    """Say how many cautions belong to no matter. Empty if none does."""
    cautions = cautions_left_out(audit)
    if not cautions:
        return ""
    return f"The list of findings has {count(len(cautions), 'more point')} to look into."


def _brief_matters(audit: Audit) -> list[Block]:
    entries: list[Block] = []
    used = 0
    for matter in matters_of(audit):
        entry = matter_entry(audit, matter)
        length = len(matter.detail.split())
        has_room = not entries or used + length <= _MATTER_WORDS
        text = entry.text
        if not has_room:
            text = _figures_and_next_step(text) if matter.level == "flag" else _OVERLEAF
        entries.append(_in_brief(entry, text))
        used += len(matter.headline.split()) + (length if has_room else 0)
    return entries


def _in_brief(entry: Entry, text: str) -> Entry:
    responses = [
        Remark(
            label=remark.label,
            words=_cut(remark.words, _RESPONSE_LETTERS),
            warning="The figures have changed since it was written." if remark.warning else "",
        )
        for remark in entry.responses[:1]
    ]
    return entry.model_copy(update={"text": text, "references": "", "responses": tuple(responses)})


def _figures_and_next_step(text: str) -> str:
    first, *others = _SENTENCE_END.split(text)
    steps = [sentence for sentence in others if "next step" in sentence]
    remark = [] if steps == others else [_OVERLEAF]
    return " ".join([first, *steps, *remark])


def _gaps_in_brief(audit: Audit) -> str:
    """As many of the omissions as fit in two lines, and the number of the others."""
    texts = [gap.text for gap in audit.not_assessed]
    if not texts:
        return "Every analysis that was asked for could be carried out."
    shown = [_cut(texts[0], _GAP_LETTERS)]
    for text in texts[1:]:
        if len(" ".join([*shown, text])) > _GAP_LETTERS:
            break
        shown.append(text)
    if others := len(texts) - len(shown):
        shown.append(f"The report lists {others:,} more.")
    return " ".join(shown)


def _cut(text: str, letters: int) -> str:
    """The text on one line, with a mark where it was cut short."""
    text = " ".join(text.split())
    if len(text) <= letters:
        return text
    return f"{textwrap.wrap(text[: letters + 1], letters)[0]} … (in full overleaf)"
