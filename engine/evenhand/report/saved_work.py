"""Saved work: one zip with a definition and its files, which `evenhand audit` runs unpacked."""

import io
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError, listing
from evenhand.records import Record
from evenhand.report.document import open_saved
from evenhand.result import Audit
from evenhand.storage.files import MAX_BYTES, opened_zip, parse_json
from evenhand.storage.yaml_files import parse_yaml, validated

DEFINITION = "audit.yaml"
_AUDIT = "saved-audit.json"
_CONTENTS = "contents.json"
# No file of the user's may have one of these names.
RESERVED_NAMES = (DEFINITION, _AUDIT, _CONTENTS)
TOO_LARGE = "With these files the zip would be too large to open. Leave them out."
_FORMAT = 1
_MOST_FILES = 200
_LEAVES_FOLDER = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")


class _Contents(Record):
    """What a zip was saved with, so that a lost part can be told from one that was left out."""

    format: int
    files: tuple[str, ...]


@dataclass(frozen=True)
class SavedWork:
    definition: Definition
    # By name. Any file that the definition names may have been left out.
    files: Mapping[str, bytes]
    # The finished audit of this very definition, if there was one.
    audit: Audit | None = None

    def to_zip(self) -> bytes:
        """Raises InputError if the zip would be too large to open."""
        members = {DEFINITION: self.definition.without_secrets().to_yaml().encode(), **self.files}
        if self.audit is not None:
            members[_AUDIT] = self.audit.to_json().encode()
        contents = _Contents(format=_FORMAT, files=tuple(members))
        members[_CONTENTS] = contents.model_dump_json(indent=1).encode()
        if len(members) > _MOST_FILES or sum(map(len, members.values())) > MAX_BYTES:
            raise InputError(TOO_LARGE)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return buffer.getvalue()


def open_work(content: bytes, name: str) -> SavedWork:
    """Read saved work. Raises InputError if it is too large, unsafe to unpack or incomplete."""
    with opened_zip(content, name) as archive:
        members = _members_beside_definition(archive, name)
        files = {file_name: archive.read(member) for file_name, member in members.items()}
    where = f"{DEFINITION} in {name}"
    definition = definition_from(parse_yaml(files[DEFINITION], where), where)

    # A zip that was put together by hand does not say what it left out.
    expected = _listed_files(files, name) or (definition.specs, definition.suite)
    if lacking := [part for part in dict.fromkeys(expected) if part and part not in files]:
        raise InputError(f"{name} lacks {listing(lacking)}. Use the zip as it was saved.")
    audit = open_named_audit(files[_AUDIT], f"{_AUDIT} in {name}") if _AUDIT in files else None
    own_files = {part: files[part] for part in files if part not in RESERVED_NAMES}
    return SavedWork(definition, own_files, audit)


def open_named_audit(content: bytes, name: str) -> Audit:
    """Open a saved audit, and name its file in any refusal."""
    try:
        return open_saved(content)
    except InputError as error:
        raise InputError(f"{name} cannot be opened. {error}") from None


def _members_beside_definition(archive: zipfile.ZipFile, name: str) -> dict[str, zipfile.ZipInfo]:
    """The files in the definition's folder, which a person who zips it again may have nested."""
    members = archive.infolist()
    if len(members) > _MOST_FILES:
        raise InputError(f"{name} holds more than {_MOST_FILES} files, so it is not saved work.")
    if escaping := [entry.filename for entry in members if _LEAVES_FOLDER.search(entry.filename)]:
        raise InputError(f"{name} has a path that leaves its folder: {listing(escaping)}.")
    paths = {PurePosixPath(entry.filename): entry for entry in members if not entry.is_dir()}
    folders = [path.parent for path in paths if path.name == DEFINITION]
    if not folders:
        raise InputError(f"{name} lacks '{DEFINITION}', so it is not saved work.")
    if len(folders) > 1:
        raise InputError(f"{name} holds '{DEFINITION}' more than once. Zip one folder alone.")
    return {path.name: entry for path, entry in paths.items() if path.parent == folders[0]}


def _listed_files(files: Mapping[str, bytes], name: str) -> tuple[str, ...]:
    """The files that the zip says it has. One that was put together by hand says nothing."""
    if _CONTENTS not in files:
        return ()
    where = f"{_CONTENTS} in {name}"
    content = parse_json(files[_CONTENTS], where)
    if isinstance(content, dict) and content.get("format", _FORMAT) != _FORMAT:
        raise InputError(f"{name} was saved by a newer Evenhand. Upgrade Evenhand to open it.")
    return validated(_Contents, content, where).files
