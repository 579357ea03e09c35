"""Each group's verdict in words, the same on page one and in the section on groups."""

from evenhand.analyses.groups.error_findings import significant
from evenhand.analyses.groups.results import Contrast, Group, Verdict
from evenhand.result import Audit
from evenhand.settings.people import MISSING
from evenhand.text.blocks import Mark
from evenhand.text.vocabulary import Words
from evenhand.text.wording import capital

# What stands in place of an estimate that rests on too few people.
TOO_FEW = "too few to say"
_NOT_JUDGED: tuple[str, Mark] = ("Not judged", "muted")
_VERDICTS: dict[Verdict, tuple[str, Mark]] = {
    "inconclusive": ("Not settled", "caution"),
    "clear": ("Above the screen", "plain"),
    "reference": ("Reference", "muted"),
    "insufficient_n": (capital(TOO_FEW), "muted"),
    "not_evaluable": ("Cannot be compared", "muted"),
}


def approval_verdict(group: Group, words: Words) -> tuple[str, Mark]:
    """The verdict on a group's approvals, with its mark in a chart."""
    if group.flag and group.verdict == "reference":
        return "Reference, yet behind", "flag"
    if group.denial_gap and group.verdict == "reference":
        return "Reference, yet behind", "caution"
    if group.verdict == "flagged":
        return "Below the screen", "flag"
    if group.flag:
        return "Behind another group" if group.is_sufficient else "Few, yet behind", "flag"
    if group.below_screen:
        return "Below, perhaps by chance", "caution"
    if group.denial_gap:
        return f"{capital(words.terms.declined)} more often", "caution"
    if group.group == MISSING and group.is_sufficient:
        return _NOT_JUDGED
    return _VERDICTS[group.verdict]


def verdicts_explained(words: Words) -> str:
    """What the usual verdicts on approvals mean."""
    return (
        "Below the screen: the ratio is under it, and the gap is too large for chance. Above the "
        "screen: the ratio's whole interval is at or above it. Not settled: neither is shown. "
        "Behind: the counts alone put the group below the screen against another, beyond chance. "
        f"{capital(words.terms.declined)} more often: the {words.terms.decline} ratio is past the "
        "screen, beyond chance. The screen is a rule of thumb, not a legal standard."
    )


def prediction_verdict(audit: Audit, group: Group) -> tuple[str, Mark]:
    """The verdict on a group's average prediction, with its mark in a chart."""
    if not group.is_sufficient:
        return _VERDICTS["insufficient_n"]
    if group.group == MISSING:
        return _NOT_JUDGED
    contrast = prediction_contrast(audit, group)
    if contrast is None:
        return "Reference" if is_reference(audit, group) else "Not compared", "muted"
    if contrast in significant(audit, group.grouping, "mean_prediction"):
        return "Higher" if contrast.difference > 0 else "Lower", "caution"
    return "No clear gap", "plain"


def prediction_contrast(audit: Audit, group: Group) -> Contrast | None:
    """The test of a group's average prediction against its reference's, if there was one."""
    wanted = (group.grouping, group.group, "mean_prediction")
    matches = (one for one in audit.contrasts if (one.grouping, one.group, one.metric) == wanted)
    return next(matches, None)


def is_reference(audit: Audit, group: Group) -> bool:
    references = {(summary.name, summary.reference) for summary in audit.groupings}
    return (group.grouping, group.group) in references
