"""Files that were made for a visitor to download. Each stays as it was made."""

import re
import secrets
import shutil
from pathlib import Path

from evenhand.storage.files import write_files

_KEPT_FILES = 8


def offer(folder: Path, name: str, content: bytes) -> str:
    """Keep a file in a visitor's folder, and return the key that finds it."""
    key = secrets.token_hex(16)
    downloads = folder / "downloads"
    write_files(downloads / key, {name: content})
    oldest_first = sorted(downloads.iterdir(), key=lambda path: path.stat().st_mtime_ns)
    for old in oldest_first[:-_KEPT_FILES]:
        shutil.rmtree(old, ignore_errors=True)
    return key


def find(folder: Path, key: str) -> Path | None:
    if not re.fullmatch("[0-9a-f]{32}", key):
        return None
    return next(folder.glob(f"downloads/{key}/*"), None)
