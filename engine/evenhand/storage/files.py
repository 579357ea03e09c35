"""Reading and writing whole files, with messages instead of tracebacks."""

import contextlib
import hashlib
import io
import json
import os
import re
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evenhand.errors import InputError, cause
from evenhand.records import Record

MAX_BYTES = 2 * 10**9
# The names of files that are still being written.
PART_NAME = re.compile(r"\.evenhand-[0-9a-f]{16}\.part")


class SourceFile(Record):
    """A file that an audit read. `role` says what it was read as."""

    role: str
    name: str
    sha256: str


def read_file(path: Path) -> bytes:
    """Return a file's bytes, or raise InputError if it is absent, unreadable or too large."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_BYTES // 10**9} GB.")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(
            f"There is no file {path}. Paths in a definition are relative to the definition.",
            in_form=f"There is no file {path.name}. Upload it again.",
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_files(
    folder: Path, contents: Mapping[str, bytes | None], is_private: bool = False
) -> None:
    """Write every file, or else leave them all as they were. A content of None removes one.

    This replaces whatever has the same name, so a user's folder needs a check of its own first.
    """
    staged = {name: _spare_path(folder) for name in contents}
    try:
        folder.mkdir(0o700 if is_private else 0o777, parents=True, exist_ok=True)
        for name, content in contents.items():
            if content is not None:
                _stage(staged[name], content, folder / name, is_private)
        _put_in_place(folder, staged)
    except OSError as error:
        raise cannot_write(folder, error) from None
    finally:
        _discard(staged.values())


def cannot_write(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write to {folder}: {error.strerror}. Free some space or choose another folder."
    )


def _spare_path(folder: Path) -> Path:
    """An unused name in `folder`, for a file that is being written or kept as a backup."""
    # Not in a temporary folder, whose owner-only rights a file would keep on Windows.
    return folder / f".evenhand-{secrets.token_hex(8)}.part"


def _stage(path: Path, content: bytes, target: Path, is_private: bool) -> None:
    """Write `content` through to the disk at `path`, with the permissions of any `target`."""
    path.touch(0o600 if is_private else 0o666, exist_ok=False)
    with path.open("wb") as file:
        with contextlib.suppress(OSError):
            shutil.copymode(target, path)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(folder: Path, staged: Mapping[str, Path]) -> None:
    """Rename each staged file to its name, and undo them all if one fails."""
    backups = {name: _spare_path(folder) for name in staged}
    changed = []
    try:
        # The slow copies come first, so that a kill is unlikely to fall between two renames.
        for name, backup in backups.items():
            if len(staged) > 1 and (folder / name).is_file():
                shutil.copy2(folder / name, backup)
        for name, path in staged.items():
            try:
                _replace(folder / name, path)
            except PermissionError:
                raise InputError(
                    f"Cannot replace {folder / name}: it is protected, or open in another program. "
                    "Close it and run again. Nothing was changed."
                ) from None
            changed.append(name)
    except BaseException:
        for name in changed:
            _replace(folder / name, backups[name])
        raise
    finally:
        _discard(backups.values())


def _replace(target: Path, source: Path) -> None:
    """Move `source` over `target`, or remove `target` where there is no source."""
    if source.exists():
        source.replace(target)
    else:
        target.unlink(missing_ok=True)


def _discard(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def parse_json(content: bytes, name: str) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be read.") from None
    except ValueError as error:
        raise InputError(f"{name} is not JSON in UTF-8 ({cause(error)}).") from None


def trim_folder(folder: Path, max_bytes: int) -> None:
    """Delete the oldest files until the rest fit."""
    newest_first = sorted(folder.glob("*.*"), key=lambda path: path.stat().st_mtime, reverse=True)
    total_bytes = 0
    for path in newest_first:
        total_bytes += path.stat().st_size
        if total_bytes > max_bytes and path.is_file():
            path.unlink()


@contextmanager
def opened_zip(content: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive, or raise InputError if it is damaged or unpacks to too much."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # A member never unpacks to more than its stated size.
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{name} unpacks to over the limit of {MAX_BYTES // 10**9} GB.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is a damaged or locked archive ({cause(error)}).") from None


@dataclass(frozen=True)
class Sources:
    """Reads a definition's files, and records their hashes."""

    folder: Path
    # In the dashboard, where a setting must not reach any file but the visitor's own.
    is_confined: bool = False
    files: list[SourceFile] = field(default_factory=list)

    def path(self, relative: str | Path) -> Path:
        """The full path of a file that the definition names."""
        path = self.folder / relative
        if self.is_confined and not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(f"'{relative}' is not one of the files that you uploaded.")
        return path

    def read(self, role: str, relative: str | Path) -> tuple[bytes, str]:
        """Return a file's content and name, and record it among `files`."""
        content = read_file(self.path(relative))
        name = Path(relative).name
        self.files.append(SourceFile(role=role, name=name, sha256=sha256(content)))
        return content, name
