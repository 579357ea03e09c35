"""The parts of a model, and whether they are of classes whose behaviour is known."""

import inspect
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_LIBRARIES = (
    *("sklearn.", "xgboost.", "lightgbm.", "catboost.", "statsmodels.", "optbinning."),
    *("interpret.", "imblearn.", "evenhand.models.formats."),
)
_ANSWERS = ("predict", "predict_proba", "decision_function")
_METHODS = (*_ANSWERS, "transform")
# statsmodels' results store a matrix under the name of one of their methods.
_STORED_OVER = {"normalized_cov_params"}


def is_library_class(part: Any) -> bool:
    """Whether `part` is of a known library's own class, with none of its methods replaced."""
    kind = type(part)
    if not kind.__module__.startswith(_LIBRARIES):
        return False
    module = sys.modules.get(kind.__module__)
    if getattr(module, kind.__name__, None) is not kind:
        # The class only claims to come from that module.
        return False
    if not _method_names(kind).isdisjoint(getattr(part, "__dict__", ())):
        # An attribute of the instance hides a method.
        return False
    return all(_is_library_code(inspect.getattr_static(kind, name, None)) for name in _METHODS)


def is_exact(estimator: Any) -> bool:
    """Whether the model and every model or transformer inside it is of a library's own class."""
    return all(map(is_library_class, parts_of(estimator)))


def is_plain_sklearn(estimator: Any) -> bool:
    """Whether the model runs scikit-learn's code alone, with no function of the user's."""
    parts = parts_of(estimator)
    are_sklearns = all(type(part).__module__.startswith("sklearn.") for part in parts)
    has_function = any(getattr(part, "func", None) is not None for part in parts)
    return are_sklearns and not has_function and is_exact(estimator)


def parts_of(estimator: Any) -> list[Any]:
    """The model, and every model or transformer that it holds, at any depth."""
    parts = [estimator]
    seen = {id(estimator)}
    # The list grows while it is walked.
    for part in parts:
        attributes = list(getattr(part, "__dict__", {}).values())
        for inner in _estimators_among(attributes):
            if id(inner) not in seen:
                seen.add(id(inner))
                parts.append(inner)
    return parts


def _estimators_among(value: Any) -> Iterator[Any]:
    """The value if it is an estimator, or the estimators in it if it is a list or tuple."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _estimators_among(item)
    # By class, since a pandas object answers to its columns' names.
    elif any(hasattr(type(value), name) for name in ("fit", *_ANSWERS)):
        yield value


@lru_cache
def _method_names(kind: Any) -> frozenset[str]:
    names = (name for name in dir(kind) if inspect.isfunction(inspect.getattr_static(kind, name)))
    return frozenset([*names, *_METHODS]) - _STORED_OVER


def _is_library_code(method: Any) -> bool:
    """Whether a known library defines the method and any that it wraps. An absent one passes."""
    # scikit-learn keeps a method that only some instances have in a descriptor's `fn`.
    method = getattr(method, "fn", method)
    if method is None:
        return True
    if not inspect.isfunction(method):
        # Compiled code, such as a tree's own, names its class or its module.
        owner = getattr(method, "__objclass__", method)
        return str(getattr(owner, "__module__", "")).startswith(_LIBRARIES)
    functions = (method, inspect.unwrap(method))
    return all(_defining_module(function).startswith(_LIBRARIES) for function in functions)


def _defining_module(function: Any) -> str:
    """The module in which a function was written. `functools.wraps` copies `__module__`."""
    return str(getattr(function, "__globals__", {}).get("__name__", ""))
