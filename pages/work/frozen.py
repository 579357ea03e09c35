"""Nested values that cannot be changed, and copies of them with one part replaced."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, TypeAlias

# The keys that lead to one value in nested mappings.
KeyPath: TypeAlias = tuple[str, ...]
Nested: TypeAlias = Mapping[str, Any]
EMPTY: Nested = MappingProxyType({})


def frozen(value: Any) -> Any:
    """Copy a value, with every mapping made read-only and every list a tuple."""
    if isinstance(value, Mapping):
        return MappingProxyType({key: frozen(part) for key, part in value.items()})
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    return value


def value_at(nested: Nested, path: KeyPath, default: Any = None) -> Any:
    value: Any = nested
    for key in path:
        if not isinstance(value, Mapping) or key not in value:
            return default
        value = value[key]
    return value


def with_value(nested: Nested, path: KeyPath, value: Any) -> Nested:
    """Copy `nested` with `value` at `path`."""
    key, *rest = path
    part = with_value(nested.get(key) or EMPTY, tuple(rest), value) if rest else frozen(value)
    return MappingProxyType({**nested, key: part})


def without_value(nested: Nested, path: KeyPath) -> Nested:
    """Copy `nested` with nothing at `path`."""
    key, *rest = path
    if not rest:
        return without(nested, [key])
    if not nested.get(key):
        return nested
    return with_value(nested, (key,), without_value(nested[key], tuple(rest)))


def only(nested: Nested, keys: Collection[str]) -> Nested:
    return MappingProxyType({key: nested[key] for key in nested if key in keys})


def without(nested: Nested, keys: Collection[str]) -> Nested:
    return MappingProxyType({key: nested[key] for key in nested if key not in keys})
