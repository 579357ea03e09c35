"""A suite's results as JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evenhand.analyses.policy.results import PolicyResult, SuiteResult
from evenhand.analyses.policy.words import supporting_lines
from evenhand.text.safe_text import Shortener, shortened

# Not evaluable counts as an error, since CI servers would let `skipped` through.
_TAGS = {"failed": "failure", "error": "error", "not_evaluable": "error"}


def junit_xml(suite: SuiteResult) -> bytes:
    tags = [_TAGS.get(result.status) for result in suite.results]
    shortener = Shortener([suite.name, *(result.about for result in suite.results)])
    attributes = {
        "name": shortener.line(suite.name),
        "tests": str(len(tags)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": "0",
    }
    root = Element("testsuites")
    body = SubElement(root, "testsuite", attributes)
    for result, name, tag in zip(suite.results, _case_names(suite.results), tags, strict=True):
        case = SubElement(body, "testcase", classname="evenhand", name=name)
        if tag:
            SubElement(case, tag, message=shortener.line(result.detail), type=result.status)
        lines = map(shortener.line, supporting_lines(result))
        SubElement(case, "system-out").text = "\n".join(lines)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _case_names(results: Sequence[PolicyResult]) -> list[str]:
    """A distinct name for each test, since GitLab keeps only the first test of a name.

    The only test of its type has its class name, as in modeltest. Others add their column, and
    then a count.
    """
    tests_of_type = Counter(result.name for result in results)
    seen = Counter[str]()
    names = []
    for result in results:
        name = result.name
        if tests_of_type[name] > 1 and result.about:
            name = f"{name}[{shortened(result.about)}]"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return names
