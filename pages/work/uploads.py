"""What the dashboard keeps on disk. It is applicants' data: private, bounded in size and age."""

import contextlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from evenhand.errors import InputError
from evenhand.storage.files import sha256, write_files

IDLE_SECONDS = 12 * 3600
_PREFIX = "evenhand-visitor-"
_LIMIT_VARIABLE = "EVENHAND_STORAGE_GB"
# File systems allow 255. The rest is room for a number, where two files share a name.
_NAME_BYTES = 250


class Uploads:
    """Every file that a visitor has uploaded, under its hash.

    None is ever replaced or deleted alone, so an earlier draft or audit still finds its own.
    """

    def __init__(self, folder: Path) -> None:
        self._stored = folder / "uploads"
        self._laid_out = folder / "files"

    def keep(self, content: bytes) -> str:
        """Store a file and return its hash, unless the dashboard would be over its limit."""
        digest = sha256(content)
        if not self.path(digest).exists():
            _require_room(len(content))
            write_files(self._stored, {digest: content})
        return digest

    def path(self, digest: str) -> Path:
        return self._stored / digest

    def read(self, digest: str) -> bytes:
        return self.path(digest).read_bytes()

    def lay_out(self, files: Mapping[str, str]) -> None:
        """Make the worker's folder hold exactly these files, given as hashes by their names."""
        shutil.rmtree(self._laid_out, ignore_errors=True)
        self._laid_out.mkdir()
        for name, digest in files.items():
            (self._laid_out / name).hardlink_to(self.path(digest))


def new_folder() -> Path:
    """Make a folder for one visitor, which only the dashboard's user can open."""
    return Path(tempfile.mkdtemp(prefix=_PREFIX))


def safe_name(name: str) -> str:
    """An upload's name as one file name that every system accepts."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)
    ending = name.encode()[-_NAME_BYTES:].decode(errors="ignore")
    return ending.lstrip(". ") or "upload"


def delete_abandoned() -> None:
    """Delete the folders that a dashboard left behind when it was killed.

    A running dashboard touches its own regularly, so they never look old.
    """
    for folder in _visitor_folders():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > 2 * IDLE_SECONDS:
                shutil.rmtree(folder)


def _require_room(size: int) -> None:
    limit = float(os.environ.get(_LIMIT_VARIABLE, 10))
    used_bytes = sum(map(_upload_bytes, _visitor_folders()))
    if used_bytes + size > limit * 10**9:
        raise InputError(
            f"The dashboard keeps at most {limit:g} GB of uploads, and is full. Save your work and "
            f"delete your files, or ask its operator to raise {_LIMIT_VARIABLE}."
        )


def _visitor_folders() -> list[Path]:
    return list(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"))


def _upload_bytes(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.glob("uploads/*"))
    except OSError:
        return 0
