"""Unpacking a table that was compressed, such as `data.csv.gz`."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from evenhand.data.limits import SizeLimit
from evenhand.errors import InputError, cause, listing
from evenhand.storage.files import opened_zip

ZIP = b"PK\x03\x04"
_CHUNK = 2**24
_OPENERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


def unpacked(content: bytes, limit: SizeLimit) -> bytes | None:
    """The one file inside a compressed file or a zip archive. None for anything else."""
    if content.startswith(ZIP):
        return _only_member(content, limit)
    for signature, opener in _OPENERS.items():
        if content.startswith(signature):
            try:
                with opener(io.BytesIO(content)) as stream:
                    size = _size_within(stream, limit)
                with opener(io.BytesIO(content)) as stream:
                    return bytes(stream.read(size))
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(
                    f"{limit.name} is a damaged compressed file ({cause(error)})."
                ) from None
    return None


def _size_within(stream: Any, limit: SizeLimit) -> int:
    """Count the bytes without keeping them, so that a refusal costs no memory."""
    size = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        limit.require(size, "its content")
    return size


def _only_member(content: bytes, limit: SizeLimit) -> bytes | None:
    """The one file in a zip archive. None for a workbook, which is an archive too."""
    with opened_zip(content, limit.name) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return None
        members = [member for member in archive.infolist() if not _is_clutter(member)]
        if len(members) != 1:
            contents = listing((member.filename for member in members), limit=4) or "nothing"
            raise InputError(
                f"{limit.name} is an archive of {contents}, not of one table. Unpack it, or save "
                "it as .xlsx or CSV."
            )
        limit.require(members[0].file_size, "its content")
        with archive.open(members[0]) as stream:
            return stream.read(members[0].file_size)


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    """Whether the member is a folder, or one of the files that macOS adds."""
    name = member.filename
    return member.is_dir() or name.startswith("__MACOSX/") or name.endswith(".DS_Store")
