"""What the dashboard keeps on disk. It is applicants' data: private, bounded in size and age."""

import contextlib
import os
import re
import secrets
import shutil
import tempfile
import time
from pathlib import Path

from evenhand.errors import InputError
from evenhand.storage.files import write_files

IDLE_SECONDS = 12 * 3600
_PREFIX = "evenhand-visitor-"
_LIMIT_VARIABLE = "EVENHAND_STORAGE_GB"


def new_folder() -> Path:
    """Make a folder for one visitor, which only the dashboard's user can open."""
    return Path(tempfile.mkdtemp(prefix=_PREFIX))


def safe_name(name: str) -> str:
    """An upload's name as one short file name that every system accepts."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)
    return name[-60:].lstrip(". ") or "upload"


def free_name(folder: Path, name: str, content: bytes) -> str:
    """A name like `name`, under which the folder holds either nothing or this very content."""
    path = folder / name
    while path.exists() and path.read_bytes() != content:
        path = folder / f"{path.stem[:50]}-{secrets.token_hex(2)}{path.suffix}"
    return path.name


def keep_upload(folder: Path, name: str, content: bytes) -> None:
    """Write an upload, unless that would take all visitors together over the limit."""
    limit = float(os.environ.get(_LIMIT_VARIABLE, 10))
    used_bytes = sum(map(_upload_bytes, _visitor_folders()))
    if used_bytes + len(content) > limit * 10**9:
        raise InputError(
            f"The dashboard keeps at most {limit:g} GB of uploads, and is full. Delete files that "
            f"you no longer need, or ask its operator to raise {_LIMIT_VARIABLE}."
        )
    write_files(folder, {name: content})


def delete_abandoned() -> None:
    """Delete the folders that a dashboard left behind when it was killed.

    A running dashboard touches its own regularly, so they never look old.
    """
    for folder in _visitor_folders():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > 2 * IDLE_SECONDS:
                shutil.rmtree(folder)


def _visitor_folders() -> list[Path]:
    return list(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"))


def _upload_bytes(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.glob("files/*"))
    except OSError:
        return 0
