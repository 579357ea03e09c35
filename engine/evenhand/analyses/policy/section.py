"""The chart and table of the policy tests."""

from evenhand.analyses.policy.finding_words import (
    counts_approval,
    measure_in_words,
    telling_notes,
    topic_in_words,
)
from evenhand.analyses.policy.results import Measure, PolicyResult, SuiteResult
from evenhand.analyses.policy.words import (
    DEFINITION_FILE,
    STATUSES,
    figure,
    tally,
    validate_command,
)
from evenhand.result import Audit, definition_of, words_of
from evenhand.text import blocks
from evenhand.text.blocks import Block, Cell, Chart, Mark, Point, Section, Table
from evenhand.text.retelling import retold
from evenhand.text.vocabulary import sentence
from evenhand.text.wording import capital, spell

MEANING = (
    "Only Passed is a pass. Not evaluable means that the data cannot answer the test, and "
    "Error that it could not be run."
)
HOW_TO_REPEAT = (
    f"Save the audit's definition as {DEFINITION_FILE} beside the files that it names. It brings "
    "the decision rule, folds and groupings, so this command gives the same results:"
)
_MARKS: dict[str, Mark] = {"passed": "plain", "failed": "flag"}
# A p-value can be so small that its zeros would fill the page.
_TINY = 1e-6


def command_for(audit: Audit) -> str | None:
    """The command that repeats the audit's policy tests, if files alone can."""
    definition = definition_of(audit)
    if audit.scope.model is not None and definition.model is None:
        return None
    return validate_command(definition)


def title_in_words(result: PolicyResult, audit: Audit) -> str:
    """The test's name for a reader, such as `Equal approval rates by sex`."""
    is_of_approval = counts_approval(result, definition_of(audit))
    return capital(topic_in_words(result, words_of(audit), is_of_approval))


def measure_names(result: PolicyResult, audit: Audit) -> list[str]:
    """What each of the test's measures is, in their order."""
    words = words_of(audit)
    is_of_approval = counts_approval(result, definition_of(audit))
    phrases = [measure_in_words(one, result, words, is_of_approval) for one in result.measures]
    return [capital(phrase.removeprefix("the ")) for phrase in phrases]


def remarks_on(result: PolicyResult, audit: Audit) -> list[str]:
    """Why the test ended as it did, where its measures do not say, and its notes."""
    remarks = telling_notes(result, definition_of(audit))
    # The detail of a failure would only repeat the measures that were missed.
    is_explained = result.status == "failed" and not all(one.is_met for one in result.measures)
    if result.detail and not is_explained:
        remarks.insert(0, result.detail_in_form or result.detail)
    words = words_of(audit)
    return [sentence(retold(remark, words)) for remark in remarks]


def limit_in_words(measure: Measure) -> str:
    return f"{measure.bound} {spell(measure.limit)}"


def value_in_words(measure: Measure) -> str:
    """The measured value, written out, on its own side of the limit."""
    if 0 < abs(measure.value) < _TINY < abs(measure.limit):
        return "almost 0"
    return spell(float(figure(measure).replace(",", "")))


def policy_chart(audit: Audit, suite: SuiteResult) -> Chart:
    points = [_margin_point(result, title_in_words(result, audit)) for result in suite.results]
    caption = (
        "The room that each test's tightest figure has left, as a share of its limit, up to 100% "
        "either way. To the left of the line, the limit is missed."
    )
    return blocks.chart(
        "How near each test is to its limit",
        caption,
        points,
        include=(-1, 1),
        as_percent=True,
        line=(0, "the limit"),
    )


def _margin_point(result: PolicyResult, title: str) -> Point:
    status = STATUSES[result.status]
    mark = _MARKS.get(result.status, "caution")
    is_within_limits = all(measure.is_met for measure in result.measures)
    if not result.measures or (is_within_limits and not result.passed):
        # A point on the safe side of the line would look like a pass.
        return Point(label=title, text=status, mark=mark)
    return Point(label=title, text=status, value=min(map(_margin, result.measures)), mark=mark)


def _margin(measure: Measure) -> float:
    """How far a value is inside its limit, as a share of the limit from -1 to 1."""
    distance = abs(measure.value - measure.limit)
    share = min(distance / abs(measure.limit), 1) if measure.limit else float(distance > 0)
    return share if measure.is_met else -share


def suite_title(audit: Audit, suite: SuiteResult) -> str:
    return f"{capital(words_of(audit).value(suite.name))}: {tally(suite)}"


def policy_table(audit: Audit, suite: SuiteResult) -> Table:
    rows = [row for result in suite.results for row in _result_rows(result, audit)]
    return blocks.table(
        suite_title(audit, suite),
        ["Test", "Result", "Measure", "Value", "Limit"],
        rows,
        wide=(0, 2),
        note=MEANING,
    )


def _result_rows(result: PolicyResult, audit: Audit) -> list[list[Cell | str]]:
    """One row for each measure of a test. Only the first names the test and its status."""
    title = Cell(text=title_in_words(result, audit), detail=" ".join(remarks_on(result, audit)))
    head: list[Cell | str] = [title, STATUSES[result.status]]
    if not result.measures:
        return [[*head, "", "", ""]]
    rows = []
    for measure, name in zip(result.measures, measure_names(result, audit), strict=True):
        value = Cell(text=value_in_words(measure), detail="" if measure.is_met else "missed")
        rows.append([*head, name, value, limit_in_words(measure)])
        head = ["", ""]
    return rows


def policy_section(audit: Audit) -> Section | None:
    suite = audit.suite
    if suite is None:
        return None
    content: list[Block] = [policy_table(audit, suite)]
    if any(result.measures for result in suite.results):
        content.insert(0, policy_chart(audit, suite))
    return Section(key="suite", title="Policy tests", blocks=tuple(content))
