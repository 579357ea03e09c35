"""Refusing classes and stored fields whose effect on a model's answers is not known."""

from collections.abc import Collection, Iterable
from typing import Any

from evenhand.errors import listing
from evenhand.exact.form import UnsupportedError
from evenhand.models.known_classes import is_library_class


def require_known_class(part: Any) -> None:
    """Refuse a subclass or a patched object, either of which may answer in its own way."""
    if not is_library_class(part):
        raise UnsupportedError(
            f"{type(part).__name__} is neither a known tree model nor a known additive one, as "
            "its library defines it"
        )


def require_known_fields(fields: Iterable[str], known: Collection[str]) -> None:
    """Refuse trees that store something new, since it may change where a row goes."""
    unknown = sorted(field for field in fields if field not in known)
    if unknown:
        raise UnsupportedError(f"its trees hold {listing(unknown)}, which Evenhand cannot read")
