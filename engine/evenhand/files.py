"""Reading and writing whole files, with messages instead of tracebacks."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from evenhand.errors import InputError
from evenhand.records import Record

MAX_BYTES = 2 * 10**9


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
