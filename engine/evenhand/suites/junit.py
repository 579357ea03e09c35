"""A suite's results as JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evenhand.suites.results import SuiteResult
from evenhand.suites.words import supporting_lines

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A test that is not evaluable is no `skipped`, which CI servers would let through.
_TAGS = {"failed": "failure", "error": "error", "not_evaluable": "error"}


def junit_xml(suite: SuiteResult) -> bytes:
    tags = [_TAGS.get(result.status) for result in suite.results]
    counts = {
        "tests": len(tags),
        "failures": tags.count("failure"),
        "errors": tags.count("error"),
        "skipped": 0,
    }
    root = Element("testsuites")
    body = SubElement(
        root, "testsuite", {"name": _legal(suite.name)} | {k: str(v) for k, v in counts.items()}
    )
    for result, tag in zip(suite.results, tags, strict=True):
        case = SubElement(body, "testcase", classname="evenhand", name=result.name)
        if tag:
            SubElement(case, tag, message=_legal(result.detail), type=result.status)
        SubElement(case, "system-out").text = _legal("\n".join(supporting_lines(result)))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)
