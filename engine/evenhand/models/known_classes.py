"""Whether a model is made only of classes whose behaviour is known."""

import sys
from collections.abc import Iterator
from typing import Any

_LIBRARIES = ("sklearn.", "xgboost.", "lightgbm.", "catboost.", "evenhand.models.formats.")
_METHODS = ("predict", "predict_proba", "decision_function", "transform")


def is_library_class(part: Any) -> bool:
    """Whether `part` is of a known library's own class, with none of its methods replaced."""
    kind = type(part)
    if not kind.__module__.startswith(_LIBRARIES):
        return False
    if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is not kind:
        return False
    return not any(method in getattr(part, "__dict__", ()) for method in _METHODS)


def is_exact(estimator: Any) -> bool:
    """Whether the model and every model or transformer inside it is of a library's own class."""
    if not is_library_class(estimator):
        return False
    attributes = list(getattr(estimator, "__dict__", {}).values())
    return all(is_exact(part) for part in _estimators_among(attributes))


def _estimators_among(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _estimators_among(item)
    elif not isinstance(value, type) and _is_estimator(value):
        yield value


def _is_estimator(value: Any) -> bool:
    # A pandas object has a `transform` too, but no `fit`.
    return hasattr(value, "fit") or any(hasattr(value, name) for name in _METHODS[:3])
