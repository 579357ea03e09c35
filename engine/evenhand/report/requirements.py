"""What the model needs in order to run, for the report's record."""

from evenhand.result import Audit
from evenhand.subject.results import Requirement
from evenhand.text import blocks
from evenhand.text.blocks import Block, Paragraph

_UNKNOWN = (
    "The libraries and modules that the model needs are not known. They cannot be seen in a "
    "hosted model, and earlier releases of Evenhand did not record them."
)


def requirement_blocks(audit: Audit) -> list[Block]:
    """List the model's libraries and modules, or say why there is no list."""
    requirements = audit.scope.requirements
    if audit.scope.model is None:
        return []
    if requirements is None:
        return [Paragraph(text=_UNKNOWN)]
    if not requirements:
        return [Paragraph(text="The model needs no library or module beyond Evenhand itself.")]
    columns = ["Kind", "Name", "Version or SHA-256"]
    rows = [_row(requirement) for requirement in requirements]
    return [blocks.table("Libraries and modules that the model needs", columns, rows, wide=(1,))]


def _row(requirement: Requirement) -> list[str]:
    if requirement.version is not None:
        return ["library", requirement.name, requirement.version]
    return ["module", requirement.name, requirement.sha256 or "unknown: it has no file of its own"]
