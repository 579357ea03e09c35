"""What the dashboard keeps on disk. It is applicants' data: private, bounded in size and age."""

import contextlib
import os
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
    """Only this user can open it."""
    return Path(tempfile.mkdtemp(prefix=_PREFIX))


def keep_upload(folder: Path, name: str, content: bytes) -> None:
    limit = float(os.environ.get(_LIMIT_VARIABLE, 10))
    if len(content) + sum(map(_size, _folders())) > limit * 10**9:
        raise InputError(
            f"The dashboard keeps at most {limit:g} GB of uploads, and is full. Delete files that "
            f"you no longer need, or ask its operator to raise {_LIMIT_VARIABLE}."
        )
    write_files(folder, {name: content})


def delete_abandoned() -> None:
    """Folders that a dashboard left behind when it was killed. Those in use are touched."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > 2 * IDLE_SECONDS:
                shutil.rmtree(folder)


def _folders() -> list[Path]:
    return list(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"))


def _size(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.glob("files/*"))
    except OSError:
        return 0
