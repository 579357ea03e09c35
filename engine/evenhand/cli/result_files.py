"""The single files that `validate` and `verify` write, which replace only their own kind."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from evenhand.errors import InputError
from evenhand.storage.files import read_file, write_files

_VERDICT_KEYS = {"name", "verdict", "rule", "is_vacuous", "counterexample", "domain", "ranges"}


@dataclass(frozen=True)
class ResultFile:
    """A kind of result file, and the test that tells whether Evenhand wrote a given one."""

    kind: str
    # No manifest lies beside a single file, so an earlier one is known by its exact form.
    is_own: Callable[[bytes], bool]

    def require_free(self, path: Path | None) -> None:
        """Raise InputError if writing to `path` would lose something."""
        if path is None or not os.path.lexists(path):
            return
        if path.is_symlink() or not path.is_file():
            problem = "is a folder, a link or a device"
        elif self._is_replaceable(read_file(path)):
            return
        else:
            problem = f"is not {self.kind} as Evenhand wrote it"
        raise InputError(
            f"{path} {problem}, so it is not replaced. Choose another name, or move it."
        )

    def write(self, path: Path | None, content: bytes) -> None:
        """Write the file, if a path was given and nothing would be lost."""
        if path is not None:
            self.require_free(path)
            write_files(path.parent, {path.name: content})

    def _is_replaceable(self, content: bytes) -> bool:
        return not content or self.is_own(content)


def _is_junit(content: bytes) -> bool:
    """Whether this is a JUnit report of Evenhand's tests, laid out as Evenhand writes it."""
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError):
        return False
    classes = {case.get("classname", "").split(".")[0] for case in root.iter("testcase")}
    rewritten = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    # A parser reads every line ending as a line feed.
    return classes == {"evenhand"} and rewritten.splitlines() == content.splitlines()


def _is_verdicts(content: bytes) -> bool:
    """Whether this is a list of verdicts, laid out as Evenhand writes it."""
    try:
        entries = json.loads(content)
        has_keys = all(entry.keys() >= _VERDICT_KEYS for entry in entries)
        rewritten = json.dumps(entries, indent=1, ensure_ascii=False).encode()
    except (AttributeError, RecursionError, TypeError, ValueError):
        return False
    return isinstance(entries, list) and has_keys and rewritten == content


JUNIT_FILE = ResultFile("a JUnit report", _is_junit)
VERDICTS_FILE = ResultFile("a list of verdicts", _is_verdicts)
