"""The private folder of finished chunks, from which a stopped audit resumes."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evenhand.errors import InputError, listing
from evenhand.storage.files import PART_NAME, cannot_write, write_files

_CHUNK_NAME = re.compile(r"\w+-[0-9a-f]{40}\.json")
# Where version 0.1 wrote a chunk before it moved it into place.
_STAGING_NAME = re.compile(r"\.writing-[a-z0-9_]{8}")
# A file that tests for free space. It is named like a chunk, in case a kill leaves it behind.
_PROBE_NAME = f"Room-{'0' * 40}.json"
_PROBE_BYTES = 2_000_000
# A younger part may belong to another command that is writing a file here now.
_ABANDONED_SECONDS = 60


@contextmanager
def kept_until_done(folder: Path) -> Iterator[Path]:
    """Give a folder inside `folder` for chunks, and remove it once the audit has succeeded."""
    chunks = folder / ".unfinished"
    try:
        _require_own(chunks)
        chunks.mkdir(0o700, exist_ok=True)
        chunks.chmod(0o700)
    except OSError as error:
        raise cannot_write(chunks, error) from None
    try:
        # Better to learn now than after the search that there is no room.
        write_files(chunks, {_PROBE_NAME: bytes(_PROBE_BYTES)}, is_private=True)
        (chunks / _PROBE_NAME).unlink()
        yield chunks
        with contextlib.suppress(OSError):
            _remove_leftovers(folder, chunks)
    finally:
        with contextlib.suppress(OSError):
            chunks.rmdir()


def _require_own(chunks: Path) -> None:
    """Raise InputError if the folder of chunks holds, or is, anything of the user's."""
    if not os.path.lexists(chunks):
        return
    if chunks.is_symlink() or not chunks.is_dir():
        problem = "is a link or a file"
    elif strangers := sorted(path.name for path in chunks.iterdir() if not _is_own(path)):
        problem = f"holds {listing(strangers)}, which Evenhand did not write"
    else:
        return
    raise InputError(
        f"Evenhand keeps unfinished work in the folder {chunks}, but that {problem}. Nothing was "
        "changed. Move it, or choose another folder."
    )


def _is_own(path: Path) -> bool:
    """Whether Evenhand wrote this entry of the folder of chunks, to judge by its name."""
    if path.is_symlink():
        return False
    if path.is_dir():
        return bool(_STAGING_NAME.fullmatch(path.name)) and all(map(_is_own, path.iterdir()))
    return bool(_CHUNK_NAME.fullmatch(path.name) or PART_NAME.fullmatch(path.name))


def _remove_leftovers(folder: Path, chunks: Path) -> None:
    """Remove the chunks, and the half-written files that a killed run left in `folder`."""
    for path in list(filter(_is_own, chunks.iterdir())):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    for path in folder.iterdir():
        is_part = PART_NAME.fullmatch(path.name)
        if is_part and time.time() - path.stat().st_ctime > _ABANDONED_SECONDS:
            path.unlink()
