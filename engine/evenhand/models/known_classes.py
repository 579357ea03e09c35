"""The parts of a model, and whether they are of classes whose behaviour is known."""

import inspect
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_LIBRARIES = ("sklearn.", "xgboost.", "lightgbm.", "catboost.", "evenhand.models.formats.")
_ANSWERS = ("predict", "predict_proba", "decision_function")
_METHODS = (*_ANSWERS, "transform")


def is_library_class(part: Any) -> bool:
    """Whether `part` is of a known library's own class, with none of its methods replaced."""
    kind = type(part)
    if not kind.__module__.startswith(_LIBRARIES):
        return False
    if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is not kind:
        return False
    if not _method_names(kind).isdisjoint(getattr(part, "__dict__", ())):
        return False
    return all(_is_library_code(inspect.getattr_static(kind, name, None)) for name in _METHODS)


def is_exact(estimator: Any) -> bool:
    """Whether the model and every model or transformer inside it is of a library's own class."""
    return all(map(is_library_class, parts_of(estimator)))


def parts_of(estimator: Any) -> list[Any]:
    """The model, and every model or transformer that it holds, at any depth."""
    parts = [estimator]
    seen = {id(estimator)}
    for part in parts:
        for inner in _estimators_among(list(getattr(part, "__dict__", {}).values())):
            if id(inner) not in seen:
                seen.add(id(inner))
                parts.append(inner)
    return parts


def _estimators_among(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _estimators_among(item)
    # By class, since a pandas object answers to its columns' names.
    elif any(hasattr(type(value), name) for name in ("fit", *_ANSWERS)):
        yield value


@lru_cache
def _method_names(kind: Any) -> frozenset[str]:
    own = (name for name in dir(kind) if inspect.isfunction(inspect.getattr_static(kind, name)))
    return frozenset([*own, *_METHODS])


def _is_library_code(method: Any) -> bool:
    # scikit-learn keeps a method that only some instances have in a descriptor's `fn`.
    method = getattr(method, "fn", method)
    if method is None:
        return True
    if not inspect.isfunction(method):
        # Compiled code, such as a tree's own, names its class or its module.
        owner = getattr(method, "__objclass__", method)
        return str(getattr(owner, "__module__", "")).startswith(_LIBRARIES)
    layers = (method, inspect.unwrap(method))
    return all(
        getattr(layer, "__globals__", {}).get("__name__", "").startswith(_LIBRARIES)
        for layer in layers
    )
