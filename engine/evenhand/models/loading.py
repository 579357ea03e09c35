"""From a model file to an object that predicts. Loading a pickle runs the code in it."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from evenhand.definition import Definition
from evenhand.errors import InputError, cause
from evenhand.files import SourceFile, opened_zip, parse_json, read_file, sha256
from evenhand.models.silas import is_tree
from evenhand.models.silas_files import forest_in_folder, forest_in_zip, lone_tree


@dataclass(frozen=True)
class LoadedModel:
    estimator: Any
    # The scikit-learn version that saved the model, where it is not the one installed.
    saved_with: str | None = None


def load_model(path: Path, definition: Definition) -> tuple[LoadedModel, SourceFile]:
    if path.is_dir():
        forest, digest = forest_in_folder(path)
        return LoadedModel(forest), SourceFile(
            role="model", name=path.resolve().name, sha256=digest
        )
    content = read_file(path)
    file = SourceFile(role="model", name=path.name, sha256=sha256(content))
    if path.suffix.lower() == ".zip":
        with opened_zip(content, path.name) as archive:
            return LoadedModel(forest_in_zip(archive, path.name)), file
    if path.suffix.lower() == ".json" and is_tree(tree := parse_json(content, path.name)):
        return LoadedModel(lone_tree(path, tree)), file
    return _unpickled(content, path.name), file


def _unpickled(content: bytes, name: str) -> LoadedModel:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            estimator = joblib.load(io.BytesIO(content))
        except (Exception, SystemExit) as error:
            raise InputError(_why_not_loaded(name, error, _saved_with(caught))) from None
    return LoadedModel(estimator, _saved_with(caught))


def _saved_with(caught: list[warnings.WarningMessage]) -> str | None:
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            return str(warning.message.original_sklearn_version)
    return None


def _why_not_loaded(name: str, error: BaseException, saved_with: str | None) -> str:
    if saved_with:
        return (
            f"{name} was saved with scikit-learn {saved_with} and does not load in "
            f"{sklearn.__version__} ({cause(error)}). Refit and save it with {sklearn.__version__}."
        )
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{name} needs the Python module '{error.name}', which is not installed here. "
            "Install it beside Evenhand, or put its folder on PYTHONPATH."
        )
    if isinstance(error, AttributeError):
        return (
            f"{name} refers to code that is not here ({cause(error)}). Classes and functions in a "
            "model must live in an importable module, not in the notebook that trained it."
        )
    return (
        f"{name} is not a saved model, or it is damaged ({cause(error)}). "
        "Save the fitted model with joblib.dump(model, 'model.joblib') and try again."
    )


def may_run_code(name: str) -> bool:
    """A file is only ever unpickled if its name is not that of another format."""
    return Path(name).suffix.lower() not in (".zip",)
