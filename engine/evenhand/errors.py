"""The errors that users see, and helpers that word them."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Any, TypeAlias

from evenhand.text.safe_text import shortened

# The path of a setting, or else words that name a place.
Place: TypeAlias = tuple[str, ...] | str
# A form has one field for all the entries of each, so a message there has to name its entry.
_TABLES = ("features", "categories")


class InputError(ValueError):
    """A file, setting or model cannot be used. The message names the cause and the remedy.

    Attributes:
        setting: The path of the key at fault, such as `("groups", "age", "reference")`, where an
            entry of a list is named by its title. Empty if no one key is.
        in_form: The message for someone who fills in a form, and so knows no keys and no flags.
    """

    def __init__(
        self, message: str = "", *more: object, setting: Iterable[str] = (), in_form: str = ""
    ) -> None:
        super().__init__(message, *more)
        self.setting = tuple(setting)
        self.in_form = in_form or message


class UnavailableError(Exception):
    """The inputs do not allow an analysis. The message says what they lack."""


def refusal_at(
    place: Place, problem: str, *, in_form: str = "", inside: Iterable[str] = ()
) -> InputError:
    """An error that reads 'key > key: problem', and in a form has the problem alone.

    `in_form` replaces a problem that speaks of keys. `inside` continues the setting's path beyond
    the part that the message names.
    """
    in_form = in_form or problem
    if isinstance(place, str):
        return InputError(f"{place}: {problem}", setting=inside, in_form=f"{place}: {in_form}")
    if place[0] in _TABLES and len(place) > 1:
        in_form = f"For '{place[1]}', {in_form}"
    return InputError(
        f"{' > '.join(place)}: {problem}",
        setting=(*place, *inside),
        in_form=in_form[0].upper() + in_form[1:],
    )


def with_remedy(fact: str, remedy: str, *, in_form: str, setting: Iterable[str] = ()) -> InputError:
    """An error whose `fact` suits every reader, and whose remedy is worded twice."""
    return InputError(f"{fact} {remedy}", setting=setting, in_form=f"{fact} {in_form}")


@contextmanager
def blaming(*setting: str) -> Iterator[None]:
    """Give this setting to an InputError that names none, or only the start of its path."""
    try:
        yield
    except InputError as error:
        if error.setting == setting[: len(error.setting)]:
            error.setting = setting
        raise


def listing(values: Iterable[object], limit: int = 8) -> str:
    """Quote the first few values and count the rest."""
    quoted = [f"'{shortened(str(value))}'" for value in values]
    if len(quoted) > limit:
        return f"{', '.join(quoted[:limit])} and {len(quoted) - limit} more"
    return ", ".join(quoted)


def suggestion(name: object, known: Iterable[object]) -> str:
    """Point to the nearest known name, or list the known names when none is near."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    near = get_close_matches(str(name).casefold(), by_folded, n=1)
    if near:
        return f"Did you mean '{shortened(by_folded[near[0]])}'?"
    return f"Choose from {listing(by_folded.values(), limit=15)}." if by_folded else ""


def cause(error: BaseException) -> str:
    """Another library's exception, short enough to stand inside a message."""
    text = " ".join(str(error).split()).rstrip(".")
    return f"{type(error).__name__}: {text[:300]}" if text else type(error).__name__


def optional_library(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs {module}. Install it with: {install_command(module)}"
        ) from None


def install_command(module: str) -> str:
    packages = {
        "xgboost": "xgboost" if sys.platform == "darwin" else "xgboost-cpu",
        "onnx": "onnx onnxruntime",
        "onnxruntime": "onnx onnxruntime",
        "interpret": "interpret-core",
        "imblearn": "imbalanced-learn",
        "distributed": '"dask[distributed]"',
    }
    return f"pip install {packages.get(module, module)}"
