"""The libraries and modules that a model needs, each with its version or its hash."""

import sys
from functools import cache
from importlib.metadata import Distribution, distributions, version
from importlib.util import find_spec
from pathlib import Path

from evenhand.models.formats.foreign import ForeignModel
from evenhand.models.formats.hosted import HostedModel
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.imports import file_of, imported_by, modules_in
from evenhand.models.loading import LoadedModel
from evenhand.storage.files import sha256
from evenhand.subject.results import Requirement

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def requirements_of(model: LoadedModel | None) -> tuple[Requirement, ...] | None:
    """List what the model needs beyond Python and Evenhand. None where that cannot be known."""
    if model is None or isinstance(model.estimator, HostedModel):
        return None
    if isinstance(model.estimator, ForeignModel):
        found = {Requirement(**entry) for entry in model.estimator.requirements}
    elif isinstance(model.estimator, OnnxModel):
        found = _with_their_imports({"onnx", "onnxruntime"})
    else:
        try:
            found = _with_their_imports(modules_in([model.saved, model.estimator]))
        except RecursionError:
            return None
    return tuple(sorted(found, key=lambda entry: (entry.version is None, entry.name.lower())))


def _with_their_imports(modules: set[str]) -> set[Requirement]:
    """Describe the modules, and all that the user's own among them import in turn."""
    found: set[Requirement] = set()
    waiting = set(modules)
    seen = set()
    seen_libraries = set()
    while waiting:
        module = waiting.pop()
        seen.add(module)
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names or top == "evenhand":
            continue
        if top in seen_libraries:
            continue
        if libraries := _libraries_of(top):
            seen_libraries.add(top)
            found.update(Requirement(name=name, version=version(name)) for name in libraries)
        elif file := file_of(module):
            found.add(Requirement(name=module, sha256=sha256(file.read_bytes())))
            waiting |= imported_by(module) - seen
        elif module in modules:
            found.add(Requirement(name=module))
    return found


def _libraries_of(top: str) -> list[str]:
    """The installed libraries behind a top-level module. The user's own code has none.

    That includes a project installed for editing, whose code changes under one version.
    """
    libraries = [library.name for library, modules in _installed() if top in modules]
    specification = find_spec(top) if libraries else None
    if specification is None:
        return []
    places = [specification.origin or "", *(specification.submodule_search_locations or ())]
    is_installed = any(_LIBRARY_FOLDERS.intersection(Path(place).parts) for place in places)
    return libraries if is_installed else []


@cache
def _installed() -> list[tuple[Distribution, set[str]]]:
    """Each installed library with its top-level modules.

    `packages_distributions` takes ten times as long, to make a path of every installed file.
    """
    return [(library, _top_modules(library)) for library in distributions()]


def _top_modules(library: Distribution) -> set[str]:
    if declared := (library.read_text("top_level.txt") or "").split():
        return set(declared)
    records = (library.read_text("RECORD") or "").splitlines()
    sources = [line.partition(".py,")[0] for line in records if ".py," in line]
    return {source.partition("/")[0] for source in sources}
