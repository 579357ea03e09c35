"""Models that were saved by another version of their library than the one installed."""

import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from evenhand.errors import InputError


@dataclass(frozen=True)
class Mismatch:
    """A library that saved the model in another version than the one here."""

    library: str
    saved: str
    installed: str

    def __str__(self) -> str:
        return f"{self.library} {self.saved}, and {self.installed} is installed here"

    def refusal(self, problem: str) -> InputError:
        pin = f"{self.library}=={self.saved if self.saved[0].isdigit() else 'VERSION'}"
        old_numpy = ' "numpy<2"' * bool(re.match(r"0\.|1\.[0-4]\.", self.saved))
        python = (
            r"model-env\Scripts\python.exe" if sys.platform == "win32" else "model-env/bin/python"
        )
        return InputError(
            f"The model was saved with {self}. {problem} Run it in an environment of its own: "
            f"`python -m venv model-env`, then `{python} -m pip install {pin} joblib "
            f"pandas{old_numpy}`, and add `python: {python}` to the definition. Or "
            "refit it with the version here."
        )


def find_mismatch(
    caught: Sequence[warnings.WarningMessage], unloaded: bytes = b""
) -> Mismatch | None:
    """A load can fail before any part warns, and then the file's own bytes may name the version."""
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            return Mismatch(
                "scikit-learn", str(warning.message.original_sklearn_version), sklearn.__version__
            )
        if "older version of XGBoost" in " ".join(str(warning.message).split()):
            return Mismatch("xgboost", "of another version", import_module("xgboost").__version__)
    stated = re.search(rb"_sklearn_version.{1,12}?(\d\.\d+\.\d+)", unloaded, re.DOTALL)
    if stated and stated[1].decode() != sklearn.__version__:
        return Mismatch("scikit-learn", stated[1].decode(), sklearn.__version__)
    return None
