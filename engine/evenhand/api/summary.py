"""An audit in brief: as text for `print`, and as HTML for a notebook."""

import html
import textwrap
from collections import Counter
from dataclasses import dataclass

from evenhand.analyses.policy.words import tally
from evenhand.analyses.rules.findings import verdict_in_words
from evenhand.report.matters.gathering import matters_of
from evenhand.report.methods import DISCLAIMER
from evenhand.report.names import shortener_for
from evenhand.report.overview import LEVELS, audited
from evenhand.result import Audit
from evenhand.text.safe_text import shortened

_LINE_WIDTH = 100
_MOST_ENTRIES = 10
_NO_FINDINGS = "No findings in what was assessed."
# Only rules are coloured, so that the text suits a light theme and a dark one.
_LEVEL_COLOURS = {"flag": "#d1453b", "caution": "#d99a1b", "note": "#4a86c5"}
_GREY = "#8a8f98"


@dataclass(frozen=True)
class _Entry:
    headline: str
    detail: str = ""


@dataclass(frozen=True)
class _Listing:
    """The matters, the findings of one level, or what could not be assessed."""

    label: str
    entries: list[_Entry]
    colour: str
    # The audit's attribute that holds all the entries.
    attribute: str

    @property
    def heading(self) -> str:
        return f"{self.label} ({len(self.entries)})"

    @property
    def shown(self) -> list[_Entry]:
        """The first entries, and then one that says where the rest are."""
        left_out = len(self.entries) - _MOST_ENTRIES
        if left_out <= 0:
            return self.entries
        return [*self.entries[:_MOST_ENTRIES], _Entry(f"And {left_out} more in .{self.attribute}")]


@dataclass(frozen=True)
class _Summary:
    """What both forms show. All its text has been through `safe_text`."""

    title: str
    facts: dict[str, str]
    listings: list[_Listing]


def _summarise(audit: Audit) -> _Summary:
    safe_line = shortener_for(audit).line
    matters = [
        _Entry(safe_line(f"{matter.number}. {matter.headline}"), safe_line(matter.detail))
        for matter in matters_of(audit)
    ]
    listings = [_Listing("What matters most", matters, _GREY, "summary")]
    for level, label in LEVELS.items():
        findings = [
            _Entry(safe_line(finding.headline), safe_line(finding.detail))
            for finding in audit.findings
            if finding.level == level
        ]
        listings.append(_Listing(label, findings, _LEVEL_COLOURS[level], "findings"))
    omissions = [_Entry(safe_line(omission.text)) for omission in audit.not_assessed]
    listings.append(_Listing("Not assessed", omissions, _GREY, "not_assessed"))
    facts = [*audited(audit), *_checks(audit)]
    return _Summary(
        title=shortened(audit.title),
        facts={label: safe_line(text) for label, text in facts},
        listings=[listing for listing in listings if listing.entries],
    )


def _checks(audit: Audit) -> list[tuple[str, str]]:
    """Count the verdicts on rules and policy tests, which a long list of findings could hide."""
    facts = []
    if audit.verification is not None:
        verdicts = Counter(verdict_in_words(result) for result in audit.verification.results)
        counts = [f"{number:,} {verdict}" for verdict, number in verdicts.items()]
        facts.append(("Rules", "; ".join(counts)))
    if audit.suite is not None:
        facts.append(("Policy tests", tally(audit.suite)))
    return facts


def as_text(audit: Audit) -> str:
    """Return what was audited, the findings' headlines and what was not assessed, as plain text."""
    summary = _summarise(audit)
    label_width = max(map(len, summary.facts)) + 2
    facts = [_wrapped(text, label.ljust(label_width)) for label, text in summary.facts.items()]
    paragraphs = [summary.title, "\n".join(facts)]
    if not audit.findings:
        paragraphs.append(_NO_FINDINGS)
    for listing in summary.listings:
        entries = [_wrapped(entry.headline, "  - ") for entry in listing.shown]
        paragraphs.append("\n".join([listing.heading, *entries]))
    paragraphs.append(_wrapped(DISCLAIMER))
    return "\n\n".join(paragraphs)


def _wrapped(text: str, prefix: str = "") -> str:
    """Break the text into lines, the first after `prefix` and the others indented as far."""
    return textwrap.fill(
        text,
        _LINE_WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )


def as_html(audit: Audit) -> str:
    """Return the same summary as HTML, in which each finding opens to show its detail."""
    summary = _summarise(audit)
    parts = [f"<h3>{html.escape(summary.title)}</h3>", _facts_html(summary.facts)]
    if not audit.findings:
        parts.append(f"<p>{_NO_FINDINGS}</p>")
    parts += [_listing_html(listing) for listing in summary.listings]
    parts.append(f"<p><small>{html.escape(DISCLAIMER)}</small></p>")
    # These classes stop a notebook from setting the text between two dollar signs as a formula.
    classes = "tex2jax_ignore mathjax_ignore"
    style = "max-width: 60em; line-height: 1.5; overflow-wrap: anywhere"
    return f'<div class="{classes}" style="{style}">{"".join(parts)}</div>'


def _facts_html(facts: dict[str, str]) -> str:
    style = "text-align: left; vertical-align: top; padding: 0.1em 1em 0.1em 0"
    rows = [
        f'<tr><th scope="row" style="{style}; white-space: nowrap">{html.escape(label)}</th>'
        f'<td style="{style}">{html.escape(text)}</td></tr>'
        for label, text in facts.items()
    ]
    return f'<table style="margin-left: 0; font-size: inherit">{"".join(rows)}</table>'


def _listing_html(listing: _Listing) -> str:
    style = f"border-left: 4px solid {listing.colour}; margin: 1em 0; padding-left: 0.8em"
    entries = "".join(_entry_html(entry) for entry in listing.shown)
    return f'<div style="{style}"><strong>{listing.heading}</strong>{entries}</div>'


def _entry_html(entry: _Entry) -> str:
    style = "display: list-item; list-style-position: outside; margin: 0.2em 0 0.2em 1.2em"
    headline = html.escape(entry.headline)
    if not entry.detail:
        return f'<div style="{style}">{headline}</div>'
    return (
        f'<details><summary style="{style}; cursor: pointer">{headline}</summary>'
        f'<div style="margin: 0 0 0.6em 1.2em">{html.escape(entry.detail)}</div></details>'
    )
