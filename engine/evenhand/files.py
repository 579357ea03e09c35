"""Reading and writing whole files, with messages instead of tracebacks."""

import contextlib
import hashlib
import io
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evenhand.errors import InputError, cause
from evenhand.records import Record

MAX_BYTES = 2 * 10**9
_LEAST_ROOM = 2_000_000


class SourceFile(Record):
    role: str
    name: str
    sha256: str


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_BYTES // 10**9} GB.")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(
            f"There is no file {path}. Paths in a definition are relative to the definition."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write every file in full before any replaces an older one."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, content in contents.items():
                with Path(staging, name).open("wb") as file:
                    file.write(content)
                    os.fsync(file.fileno())
            for name in contents:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Free some space or choose another folder."
        ) from None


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


@contextmanager
def kept_until_done(folder: Path) -> Iterator[Path]:
    """A private place under `folder` for finished chunks, from which a stopped run resumes."""
    chunks = folder / ".unfinished"
    try:
        # Better to learn now than after the search that there is no room.
        write_files(chunks, {"room": bytes(_LEAST_ROOM)})
        (chunks / "room").unlink()
        chunks.chmod(0o700)
        yield chunks
    finally:
        with contextlib.suppress(OSError):
            chunks.rmdir()
    for leftover in (chunks, *folder.glob(".writing-*")):
        shutil.rmtree(leftover, ignore_errors=True)


def trim_folder(folder: Path, max_bytes: int) -> None:
    """Delete the oldest files until the rest fit."""
    for path in sorted(folder.glob("*.*"), key=lambda path: -path.stat().st_mtime):
        max_bytes -= path.stat().st_size
        if max_bytes < 0 and path.is_file():
            path.unlink()


@contextmanager
def opened_zip(content: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """A member never unpacks to more than its stated size, so the sizes can be checked first."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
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
        path = self.folder / relative
        if self.is_confined and not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(f"'{relative}' is not one of the files that you uploaded.")
        return path

    def read(self, role: str, relative: str | Path) -> tuple[bytes, str]:
        content, name = read_file(self.path(relative)), Path(relative).name
        self.files.append(SourceFile(role=role, name=name, sha256=sha256(content)))
        return content, name
