"""The modules that a model is made of, and those that a module's source imports."""

import ast
import os
import pickle
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

# What a part is pickled as once it has been noted.
_NOTHING = (tuple, ())


class _ModuleFinder(pickle.Pickler):
    """Goes through an object as pickling does, and notes the module of every class and function."""

    def __init__(self, sink: Any) -> None:
        super().__init__(sink, pickle.HIGHEST_PROTOCOL)
        self.modules: set[str] = set()

    def reducer_override(self, part: Any) -> Any:
        if part is tuple:
            return NotImplemented
        if isinstance(part, ModuleType):
            self.modules.add(part.__name__)
            return _NOTHING
        if isinstance(part, type):
            self.modules.update(str(base.__module__) for base in part.__mro__)
            return _holding(_parts_stored_with(part))
        if isinstance(part, FunctionType):
            self.modules.add(str(part.__module__))
            return _holding(_parts_stored_with(part))
        try:
            recipe = part.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        except Exception:
            # A model in memory may hold anything, such as a lock or a connection.
            return _holding([type(part), getattr(part, "__dict__", None)])
        if isinstance(recipe, str):
            # A compiled function, which is saved by its name.
            self.modules.add(getattr(part, "__module__", None) or type(part).__module__)
            return _NOTHING
        # A container's recipe gives its contents through iterators.
        steps = [list(step) if isinstance(step, Iterator) else step for step in recipe]
        return _holding([type(part), *steps])


def _holding(parts: list[Any]) -> tuple[Any, ...]:
    """A recipe that visits these parts. As its state, since they may refer back to their owner."""
    return (*_NOTHING, parts)


def _parts_stored_with(code: type | FunctionType) -> list[Any]:
    """What a class or function uses, if it has no file whose imports would say so."""
    if file_of(code.__module__) or code.__module__ in sys.stdlib_module_names:
        return []
    if isinstance(code, type):
        return [value for value in vars(code).values() if isinstance(value, FunctionType)]
    return [code.__globals__[name] for name in code.__code__.co_names if name in code.__globals__]


def modules_in(model: Any) -> set[str]:
    """Name every module that a pickle of the model imports, and those of its base classes."""
    with Path(os.devnull).open("wb") as sink:
        finder = _ModuleFinder(sink)
        finder.dump(model)
    return finder.modules


def file_of(module: str) -> Path | None:
    """The file of a module that has been imported, if it has one."""
    # A model's `__main__` is the program that saved it, which need not be the one that is running.
    file = None if module == "__main__" else getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def imported_by(module: str) -> set[str]:
    """Name all that a module's source imports, inside functions too. Some may not be modules."""
    file = file_of(module)
    if file is None or file.suffix != ".py":
        return set()
    package = sys.modules[module].__package__
    names = {package} if package else set()
    # A relative import that goes higher than this fails, and so loads nothing.
    depth = len(package.split(".")) if package else 0
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= depth:
            source = resolve_name("." * node.level + (node.module or ""), package)
            names.add(source)
            names.update(f"{source}.{alias.name}" for alias in node.names)
    return names
