"""Models that were saved by another version of their library than the one installed."""

import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from evenhand.errors import InputError, with_remedy


@dataclass(frozen=True)
class Mismatch:
    """A library that saved the model in another version than the one here."""

    library: str
    saved: str
    installed: str

    def __str__(self) -> str:
        return f"{self.library} {self.saved}, and {self.installed} is installed here"

    def refusal(self, problem: str) -> InputError:
        """An error that states the problem, and how to run the model in its own environment."""
        version = self.saved if self.saved[0].isdigit() else "VERSION"
        packages = f"{self.library}=={version} joblib pandas"
        predates_numpy_2 = re.match(r"0\.|1\.[0-4]\.", self.saved)
        if predates_numpy_2:
            packages += ' "numpy<2"'
        python = (
            r"model-env\Scripts\python.exe" if sys.platform == "win32" else "model-env/bin/python"
        )
        return with_remedy(
            f"The model was saved with {self}. {problem} Run it in an environment of its own: "
            f"`python -m venv model-env`, then `{python} -m pip install {packages}`, and",
            f"add `python: {python}` to the definition. Or refit it with the version here.",
            in_form=f"give the full path of {python} under 'Another Python'. Or refit it with the "
            "version here.",
            setting=("model",),
        )


def find_mismatch(
    caught: Sequence[warnings.WarningMessage], unloaded: bytes = b""
) -> Mismatch | None:
    """The other version that saved a model, as the warnings from loading it name it.

    A load can fail before any part warns. Then the bytes of the `unloaded` file may name it.
    """
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            return Mismatch(
                "scikit-learn", str(warning.message.original_sklearn_version), sklearn.__version__
            )
        text = " ".join(str(warning.message).split())
        if "older version of XGBoost" in text:
            return Mismatch("xgboost", "of another version", import_module("xgboost").__version__)
    stated = re.search(rb"_sklearn_version.{1,12}?(\d\.\d+\.\d+)", unloaded, re.DOTALL)
    if stated and stated[1].decode() != sklearn.__version__:
        return Mismatch("scikit-learn", stated[1].decode(), sklearn.__version__)
    return None
