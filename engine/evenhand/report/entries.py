"""The matters and the findings as numbered entries, each with its responses."""

from evenhand.records import Finding, Matter
from evenhand.report.matters.gathering import matters_of
from evenhand.report.overview import LEVELS
from evenhand.report.responses import Response, responses_of
from evenhand.result import Audit, definition_of
from evenhand.text.blocks import Block, Entry, Heading, Paragraph, Remark, Section
from evenhand.text.wording import count, series


def finding_numbers(audit: Audit) -> dict[str, str]:
    """Each finding's number in the appendix, by its id."""
    return {finding.id: f"A{place}" for place, finding in enumerate(audit.findings, start=1)}


def matter_entry(audit: Audit, matter: Matter) -> Entry:
    """A matter in full, with the responses to any of its findings."""
    numbers = finding_numbers(audit)
    responses = responses_of(audit)
    remarks = []
    for name in matter.findings:
        if name in responses and name in numbers:
            addressee = "" if name == matter.findings[0] else f" to finding {numbers[name]}"
            remarks.append(_as_remark(responses[name], addressee))
    cited = [number for name, number in numbers.items() if name in matter.findings]
    noun = "finding" if len(cited) == 1 else "findings"
    return Entry(
        number=str(matter.number),
        level=matter.level,
        level_label=LEVELS[matter.level],
        headline=matter.headline,
        text=matter.detail,
        references=f"It rests on {noun} {series(cited, limit=len(cited))} in the appendix.",
        responses=tuple(remarks),
    )


def matters_section(audit: Audit) -> Section:
    """The conclusion and every matter, with nothing cut short."""
    content: list[Block] = []
    if conclusion := definition_of(audit).conclusion.strip():
        content.append(Remark(label="The analyst's conclusion", words=conclusion))
    content += [matter_entry(audit, matter) for matter in matters_of(audit)]
    left_over = [entry for entry in responses_of(audit).values() if entry.standing == "gone"]
    if left_over:
        content.append(Heading(text="Responses whose finding is gone"))
        content += [_as_remark(response) for response in left_over]
    return Section(key="matters", title="The matters in full", blocks=tuple(content))


def findings_section(audit: Audit) -> Section:
    """Every finding. A response stands with the matter, or here if there is none."""
    numbers = finding_numbers(audit)
    responses = responses_of(audit)
    matters = {name: matter for matter in matters_of(audit) for name in matter.findings}
    content: list[Block] = [
        _finding_entry(finding, numbers[finding.id], matters.get(finding.id), responses)
        for finding in audit.findings
    ]
    if not content:
        content = [Paragraph(text="There are no findings. That is not a pass.")]
    return Section(key="findings", title="Appendix: every finding", blocks=tuple(content))


def _finding_entry(
    finding: Finding, number: str, matter: Matter | None, responses: dict[str, Response]
) -> Entry:
    has_own_response = matter is None and finding.id in responses
    return Entry(
        number=number,
        level=finding.level,
        level_label=LEVELS[finding.level],
        headline=finding.headline,
        text=finding.detail,
        references="" if matter is None else f"Part of matter {matter.number}.",
        responses=(_as_remark(responses[finding.id]),) if has_own_response else (),
    )


def _as_remark(response: Response, addressee: str = "") -> Remark:
    return Remark(label=response.heading + addressee, words=response.text, warning=response.remark)


def no_matters(audit: Audit) -> str:
    """What stands in place of the matters where there are none."""
    unsettled = sum(group.verdict in ("inconclusive", "insufficient_n") for group in audit.groups)
    if not unsettled:
        return "Nothing that was assessed calls for attention. That is not a pass."
    return (
        f"No gap was shown, but for {count(unsettled, 'group')} there is too little data to rule "
        "one out. That is not a pass. The next step is to gather more."
    )
