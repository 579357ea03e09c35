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
    kind: str
    # No manifest lies beside a single file, so an earlier one is known by its exact form.
    is_own: Callable[[bytes], bool]

    def require_free(self, path: Path | None) -> None:
        """Raise InputError if writing to `path` would lose something."""
        if path is None or not os.path.lexists(path):
            return
        if path.is_symlink() or not path.is_file():
            problem = "is a folder, a link or a device"
        elif (content := read_file(path)) and not self.is_own(content):
            problem = f"is not {self.kind} as Evenhand wrote it"
        else:
            return
        raise InputError(
            f"{path} {problem}, so it is not replaced. Choose another name, or move it."
        )

    def write(self, path: Path | None, content: bytes) -> None:
        if path is not None:
            self.require_free(path)
            write_files(path.parent, {path.name: content})


def _is_junit(content: bytes) -> bool:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError):
        return False
    classes = {case.get("classname", "").split(".")[0] for case in root.iter("testcase")}
    written = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    # A parser reads every line ending as a line feed.
    return classes == {"evenhand"} and written.splitlines() == content.splitlines()


def _is_verdicts(content: bytes) -> bool:
    try:
        entries = json.loads(content)
        has_keys = all(entry.keys() >= _VERDICT_KEYS for entry in entries)
        written = json.dumps(entries, indent=1, ensure_ascii=False).encode()
    except (AttributeError, RecursionError, TypeError, ValueError):
        return False
    return isinstance(entries, list) and has_keys and written == content


JUNIT_FILE = ResultFile("a JUnit report", _is_junit)
VERDICTS_FILE = ResultFile("a list of verdicts", _is_verdicts)
