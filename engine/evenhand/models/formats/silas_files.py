"""Finding a Silas model's files, and never any outside its own directory."""

import hashlib
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from evenhand.errors import InputError
from evenhand.models.formats.silas import METADATA, SUMMARY, SilasForest, read_forest
from evenhand.storage.files import read_file


def forest_in_folder(folder: Path, lone_tree: Any = None) -> tuple[SilasForest, str]:
    """The model, and a hash of every file that it was read from."""
    digest = hashlib.sha256()
    root = folder.resolve()

    def read(relative: str) -> bytes:
        path = (root / _checked_path(relative, root.name)).resolve()
        if not path.is_relative_to(root):
            raise _outside_error(relative, root.name)
        if not path.is_file():
            raise InputError(f"{root.name} is not a whole Silas model: it has no {relative}.")
        content = read_file(path)
        digest.update(content)
        return content

    return read_forest(read, root.name, lone_tree), digest.hexdigest()


def lone_tree(path: Path, content: Any) -> SilasForest:
    """A forest of the one tree at `path`, with the names from the model directory around it."""
    for folder in path.absolute().parents[:2]:
        if (folder / SUMMARY).is_file():
            forest, _ = forest_in_folder(folder, content)
            return forest
    raise InputError(
        f"{path.name} is a lone Silas tree, which holds no names. Keep it in its model's "
        f"directory, beside or below {SUMMARY} and {METADATA}."
    )


def forest_in_zip(archive: zipfile.ZipFile, name: str) -> SilasForest:
    """The one model in an archive. It is read in memory, and never unpacked to disk."""
    members = {member.replace("\\", "/"): member for member in archive.namelist()}
    roots = [
        PurePosixPath(member).parent for member in members if PurePosixPath(member).name == SUMMARY
    ]
    if len(roots) != 1:
        raise InputError(
            f"{name} must hold one Silas model, but has {len(roots)} files called {SUMMARY}."
        )

    def read(relative: str) -> bytes:
        member = members.get(str(roots[0] / _checked_path(relative, name)))
        if member is None:
            raise InputError(f"{name} is not a whole Silas model: it has no {relative}.")
        return archive.read(member)

    return read_forest(read, name)


def _checked_path(relative: str, name: str) -> PurePosixPath:
    """The path with either kind of slash, refused if it leaves the model's directory."""
    path = PureWindowsPath(relative)
    if path.anchor or ".." in path.parts:
        raise _outside_error(relative, name)
    return PurePosixPath(*path.parts)


def _outside_error(relative: str, name: str) -> InputError:
    return InputError(f"{name} points to '{relative}', which is outside the model's directory.")
