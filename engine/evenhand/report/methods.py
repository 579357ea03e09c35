"""How each figure was measured, in words for a reviewer, with this audit's own settings."""

from evenhand.report.requirements import requirement_blocks
from evenhand.report.views import VIEWS
from evenhand.result import Audit, definition_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Heading, Paragraph, Section

DISCLAIMER = (
    "This report measures and discloses. It does not certify that the model is fair, lawful or "
    "fit for use, and a result with no flag is not a pass."
)


def method_paragraphs(audit: Audit, analysis: str) -> list[str]:
    """Say how one analysis is measured."""
    return next(view for view in VIEWS if view.name == analysis).methods(audit)


def earlier_methods(audit: Audit) -> str:
    """Warn of an audit that was made before the methods were corrected. For any other, empty."""
    if audit.format > 1:
        return ""
    return (
        "This audit was saved in format 1, and is shown as it was saved. The methods described "
        "here are today's, which differ in small groups, denial ratios, contrasts, burden, "
        "proxies, proofs and policy tests. It may pass what they would not: run it again."
    )


def methods_section(audit: Audit, sections: list[Section]) -> Section:
    content: list[Block] = []
    if remark := earlier_methods(audit):
        content.append(Paragraph(text=remark))
    for section in sections:
        content.append(Heading(text=section.title))
        content += [Paragraph(text=text) for text in method_paragraphs(audit, section.key)]
    return Section(key="methods", title="Methods", blocks=tuple(content))


def provenance_section(audit: Audit) -> Section:
    scope = audit.scope
    definition = definition_of(audit)
    seed = definition.seed
    files = [[file.role, file.name, file.sha256] for file in scope.files]
    versions = ", ".join(f"{name} {version}" for name, version in scope.versions.items())
    text = f"Random seed {seed}. The same files, settings, seed and versions give the same results."
    rows = "with" if definition.attach_rows else "without"
    attached = (
        f"Every result is attached to the PDF as audit.json, {rows} the values of single "
        "rows. Evenhand opens it as a saved audit."
    )
    content: list[Block] = [
        Paragraph(text=f"{text} Versions: {versions}."),
        Paragraph(text=attached),
    ]
    if files:
        content.append(blocks.table("Files", ["Role", "Name", "SHA-256"], files, wide=(1,)))
    content += requirement_blocks(audit)
    return Section(key="provenance", title="Files and versions", blocks=tuple(content))
