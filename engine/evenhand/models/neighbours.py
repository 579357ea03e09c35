"""Python modules that lie beside a pickled model, and define some of its classes."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import cloudpickle

# Each top-level module that was imported from beside a model, with its folder.
_imported: dict[str, str] = {}


def load_with_neighbours(load: Callable[[], Any], folder: Path) -> Any:
    """Call `load`, and again with `folder` on the path if it lacks a module that is there."""
    location = str(folder.resolve())
    importlib.invalidate_caches()
    _forget_other_folders(location)
    try:
        model = load()
    except ModuleNotFoundError as error:
        absent = missing_module(error)
        if location in sys.path or not _lies_in(absent, location):
            raise
        # At the end, so that no file there stands in for an installed module.
        sys.path.append(location)
        model = load()
        _imported[absent] = location
    if location in _imported.values():
        _send_by_value(location)
    return model


def missing_module(error: ModuleNotFoundError) -> str:
    """The top-level module of the one that could not be imported."""
    return (error.name or "").split(".")[0]


def _lies_in(module: str, location: str) -> bool:
    return bool(module) and PathFinder.find_spec(module, [location]) is not None


def _forget_other_folders(location: str) -> None:
    """Unload the modules from other models' folders that have a namesake at `location`.

    Two models may each have a module of the same name, and each must get its own.
    """
    for module, other in list(_imported.items()):
        if other != location and _lies_in(module, location):
            del _imported[module]
            if other in sys.path:
                sys.path.remove(other)
            for name in [name for name in sys.modules if name.split(".")[0] == module]:
                del sys.modules[name]


def _send_by_value(location: str) -> None:
    """Have the modules from `location` pickled whole, and not by name.

    Helper processes and a cluster's workers do not have the folder on their path.
    """
    # Before version 1.6, joblib has a copy of its own.
    picklers = {cloudpickle, sys.modules.get("joblib.externals.cloudpickle", cloudpickle)}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        beside = (str(Path(location, f"{name}.py")), str(Path(location, name, "__init__.py")))
        if file in beside:
            _imported[name] = location
            for pickler in picklers:
                pickler.register_pickle_by_value(module)
