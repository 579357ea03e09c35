"""A user's folder, in which only files that Evenhand wrote are ever replaced or removed."""

import contextlib
import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from evenhand.errors import InputError
from evenhand.report.other_formats import OTHER_FORMATS
from evenhand.report.unlisted_outputs import recognise_outputs
from evenhand.result import Audit
from evenhand.storage.files import cannot_write, sha256, write_files

MANIFEST = ".evenhand-files"
_HEADING = b"# The SHA-256 of each file that Evenhand wrote here. It replaces no other.\n"
_ENTRY = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)


@contextmanager
def reserved(folder: Path) -> Iterator["OutputFolder"]:
    """Make the folder, and keep every other run out of it meanwhile."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = _lock(folder)
    except OSError as error:
        raise cannot_write(folder, error) from None
    if lock is None:
        raise InputError(
            f"Another run of Evenhand is writing to {folder}. Wait for it to end, or choose "
            "another folder."
        )
    try:
        yield OutputFolder(folder)
    finally:
        os.close(lock)


def _lock(folder: Path) -> int | None:
    """Lock the folder, or return None if another process has it.

    The lock lasts until the descriptor that is returned is closed, or the process dies.
    """
    if sys.platform == "win32":
        try:
            return os.open(folder / ".evenhand-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            return None
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError:
        # Some network file systems have no locks, which is no reason to refuse them.
        pass
    return descriptor


class OutputFolder:
    """A reserved folder, whose manifest tells Evenhand's own files from the user's."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inputs: list[Path] = []
        # By name, the hashes of the contents that Evenhand is known to have written.
        self._written = _read_manifest(path / MANIFEST)
        if "audit.json" not in self._written:
            for name in recognise_outputs(path):
                self._written[name].add(_digest(path / name))

    def protect(self, inputs: Iterable[Path]) -> None:
        """Keep these files as they are, even if an earlier run wrote them."""
        self._inputs += inputs

    def files_read_by(self, audit: Audit) -> list[Path]:
        """The earlier outputs that this audit took as inputs, known by their content."""
        digests = {file.sha256 for file in audit.scope.files}
        return [self._path / name for name, known in self._written.items() if known & digests]

    def require_free(self, names: Iterable[str]) -> None:
        """Raise InputError unless every one of these files can be written without loss."""
        clashes = []
        for name in names:
            if reason := self._why_kept(name):
                clashes.append(f"{name} {reason}")
        if clashes:
            raise InputError(
                f"Writing to {self._path} would replace what must be kept: {'; '.join(clashes)}. "
                "Nothing was changed. Choose another folder, or move what is in the way."
            )

    def changes_for(self, contents: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        """What must be written or removed for the folder to hold `contents`. A clash is raised."""
        changes: dict[str, bytes | None] = {}
        for name, content in contents.items():
            if content is None:
                if (self._path / name).exists() and not self._why_kept(name):
                    changes[name] = None
            elif _digest(self._path / name) != sha256(content):
                changes[name] = content
        self.require_free(changes)
        return changes

    def write(self, contents: Mapping[str, bytes | None]) -> list[str]:
        """Write all of the files or none. A content of None removes an earlier output.

        The report's other formats are the exception: where a file that must be kept has such a
        name, the rest are written without it. Returns a warning for each that was left out.
        """
        in_the_way = self._formats_in_the_way(contents)
        contents = {name: content for name, content in contents.items() if name not in in_the_way}
        changes = self.changes_for(contents)
        # The manifest goes first and lists the old contents too, so that every file is still
        # known if the process is killed midway.
        write_files(self._path, {MANIFEST: self._manifest_with(contents), **changes})
        self._written = _read_manifest(self._path / MANIFEST)
        return [
            f"{self._path / name} {reason}, so it was left as it is and may not match this audit. "
            "To get a new one, move it and write the report again."
            for name, reason in in_the_way.items()
        ]

    def _formats_in_the_way(self, contents: Mapping[str, bytes | None]) -> dict[str, str]:
        """By name, why each of the report's other formats cannot be written."""
        reasons = {}
        for name in OTHER_FORMATS:
            content = contents.get(name)
            is_change = content is not None and _digest(self._path / name) != sha256(content)
            if is_change and (reason := self._why_kept(name)):
                reasons[name] = reason
        return reasons

    def _manifest_with(self, contents: Mapping[str, bytes | None]) -> bytes:
        """A manifest of the earlier outputs that are still unchanged, and of `contents`."""
        entries = set()
        for name, known_digests in self._written.items():
            digest = _digest(self._path / name)
            if digest in known_digests:
                entries.add((name, digest))
        for name, content in contents.items():
            if content is not None and not self._is_input(name):
                entries.add((name, sha256(content)))
        lines = "".join(f"{digest}  {name}\n" for name, digest in sorted(entries))
        return _HEADING + lines.encode()

    def _why_kept(self, name: str) -> str | None:
        """Why this file may not be replaced, or None if it may."""
        path = self._path / name
        if not os.path.lexists(path):
            return None
        if self._is_input(name):
            return "is an input"
        if path.is_symlink():
            return "is a link"
        if not self._written.get(name):
            return "is not known to be Evenhand's own"
        if _digest(path) not in self._written[name]:
            return "has changed since Evenhand wrote it"
        return None

    def _is_input(self, name: str) -> bool:
        for path in self._inputs:
            # By identity, which sees through links, and through case where the disk ignores it.
            with contextlib.suppress(OSError, ValueError):
                if path.samefile(self._path / name):
                    return True
        return False


def _read_manifest(path: Path) -> defaultdict[str, set[str]]:
    """The digests that a manifest lists for each name. An absent manifest lists none."""
    written: defaultdict[str, set[str]] = defaultdict(set)
    if not os.path.lexists(path):
        return written
    text = ""
    with contextlib.suppress(OSError):
        if path.is_file() and not path.is_symlink():
            text = path.read_text(encoding="utf-8", errors="replace")
    if not text.startswith(_HEADING.decode()):
        raise InputError(
            f"{path} cannot be read as Evenhand's list of the files that it wrote. Move it, or "
            "choose another folder."
        )
    for digest, name in _ENTRY.findall(text):
        written[name].add(digest)
    return written


def _digest(path: Path) -> str:
    """The file's SHA-256, or nothing where there is no file to read."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
