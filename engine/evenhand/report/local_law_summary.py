"""The summary to publish under Local Law 144. It holds its tables, and no other result."""

from evenhand.analyses.local_law_144.section import law_tables, rate_in_words, summary_facts
from evenhand.analyses.population.waterfall_section import waterfall
from evenhand.report.document import made_printable
from evenhand.report.front_page import warnings
from evenhand.report.number import report_number
from evenhand.report.pdf import typeset
from evenhand.result import Audit, words_of
from evenhand.text.blocks import Block, Document, Facts, Paragraph, Remark

_LIMITS = (
    "This summary does not certify that the tool is fair or lawful, nor that its auditor is "
    "independent."
)


def render_local_law_summary(audit: Audit) -> bytes:
    """Render the summary as a PDF, with nothing attached."""
    facts = [(label, text or "Not stated") for label, text in summary_facts(audit).items()]
    facts.append(("Assessed", words_of(audit).people(audit.scope.rows)))
    content: list[Block] = [Remark(label="Warning", words=text) for text in warnings(audit)]
    content += [Facts(facts=tuple(facts)), Paragraph(text=rate_in_words(audit))]
    content += law_tables(audit)
    if left_out := waterfall(audit):
        content.append(left_out)
    content.append(Paragraph(text=_LIMITS))
    document = Document(
        title=f"Summary of a bias audit under Local Law 144: {audit.title}",
        date=audit.scope.date,
        number=report_number(audit),
        front=tuple(content),
        sections=(),
    )
    return typeset(made_printable(document, audit))
