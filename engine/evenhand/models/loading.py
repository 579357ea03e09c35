"""From a model file or address to an object that predicts. Loading a pickle runs its code."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from evenhand.definition import Definition
from evenhand.errors import InputError, cause, install_command, refusal_at, with_remedy
from evenhand.models.adapting import adapt
from evenhand.models.formats import boosters, mlflow_folders
from evenhand.models.formats.catboost_files import load_catboost
from evenhand.models.formats.foreign import ForeignModel
from evenhand.models.formats.hosted import HostedModel
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.models.formats.silas import is_tree
from evenhand.models.formats.silas_files import forest_in_folder, forest_in_zip, lone_tree
from evenhand.models.formats.skops_files import load_skops
from evenhand.models.neighbours import load_with_neighbours, missing_module
from evenhand.models.versions import Mismatch, find_mismatch
from evenhand.runtime.watchdog import watching
from evenhand.settings.model_options import BoosterOptions, is_address
from evenhand.storage.files import SourceFile, Sources, opened_zip, parse_json

_OPTIONAL_LIBRARIES = (
    *("lightgbm", "xgboost", "catboost", "statsmodels"),
    *("optbinning", "interpret", "imblearn"),
)


@dataclass(frozen=True)
class LoadedModel:
    estimator: Any
    mismatch: Mismatch | None = None
    # What was chosen or assumed in readying it.
    remarks: tuple[str, ...] = ()
    # Whether it is XGBoost's trees alone, without the settings that they were fitted with.
    is_bare_xgboost: bool = False
    # The object as it was read or passed, where it was then adapted.
    saved: Any = None


def ready_model(
    saved: Any, definition: Definition, mismatch: Mismatch | None = None
) -> LoadedModel:
    """A model that was read from a file or passed as an object, ready to be asked."""
    adapted = adapt(saved, definition)
    return LoadedModel(adapted.estimator, mismatch, adapted.remarks, adapted.is_bare_xgboost, saved)


def _load_json(content: bytes, name: str) -> Any:
    if b'"learner"' not in content:
        raise InputError(
            f"{name} is neither an XGBoost model nor a Silas tree. For a Silas forest, give its "
            "directory or a zip of it."
        )
    return boosters.load_xgboost(content, name)


def _load_zip(content: bytes, name: str) -> Any:
    with opened_zip(content, name) as archive:
        if any(Path(member).name == mlflow_folders.MANIFEST for member in archive.namelist()):
            raise InputError(
                f"{name} holds an MLflow model. Unpack it, and give its folder or the model's own "
                "file there, such as model.pkl."
            )
        return forest_in_zip(archive, name)


def _load_by_content(content: bytes, name: str) -> Any:
    """Load a booster's own format if the file begins as one, and otherwise a pickle.

    A library's own format may stand under any ending, such as MLflow's model.lgb.
    """
    if content.startswith(b"CBM1"):
        return load_catboost(content, name)
    if content.startswith(b"{"):
        return boosters.load_xgboost(content, name)
    if content.startswith((b"tree\n", b"tree\r")):
        return boosters.load_lightgbm(content, name)
    return joblib.load(io.BytesIO(content))


# None of these runs code from the file. A file with any other ending may be a pickle.
READERS: dict[str, Callable[[bytes, str], Any]] = {
    ".skops": load_skops,
    ".json": _load_json,
    ".ubj": boosters.load_xgboost,
    ".txt": boosters.load_lightgbm,
    ".cbm": load_catboost,
    ".onnx": OnnxModel,
    ".zip": _load_zip,
}


def may_run_code(name: str) -> bool:
    """Whether a model of this name may be a pickle, which runs code as it loads."""
    return not is_address(name) and Path(name).suffix.lower() not in READERS


def load_model(definition: Definition, sources: Sources) -> LoadedModel:
    """Load the definition's model from an address, a folder or a file, and list it in `sources`."""
    source = str(definition.model)
    if is_address(source):
        hosted = HostedModel(source, definition.hosted)
        sources.files.append(
            SourceFile(role="model", name=hosted.address, sha256="none: it is hosted")
        )
        return LoadedModel(hosted)

    path = sources.path(source)
    if (path / mlflow_folders.MANIFEST).is_file() and not sources.is_confined:
        path = mlflow_folders.model_file_in(path)
        source = str(path.absolute())
    if path.is_dir():
        forest, digest = forest_in_folder(path)
        sources.files.append(SourceFile(role="model", name=path.resolve().name, sha256=digest))
        return LoadedModel(forest)

    content, name = sources.read("model", source)
    with watching():
        if definition.python:
            return _load_in_other_python(definition, path, sources.folder)
        return _load_file(definition, path, content, name)


def _load_in_other_python(definition: Definition, path: Path, folder: Path) -> LoadedModel:
    """Start the model under `python`, which is a file seen from `folder`, or else a command."""
    if definition.booster != BoosterOptions():
        raise refusal_at(
            ("booster",),
            "it cannot change a model that 'python' runs.",
            in_form="The booster's options cannot change a model that runs in another Python.",
        )
    python = str(definition.python)
    interpreter = folder / Path(python).expanduser()
    if interpreter.is_file():
        python = str(interpreter.absolute())
    return LoadedModel(ForeignModel(python, path))


def _load_file(definition: Definition, path: Path, content: bytes, name: str) -> LoadedModel:
    """Load a file in this process, by the reader for its ending."""
    ending = path.suffix.lower()
    if ending == ".json":
        parsed = parse_json(content, name)
        if is_tree(parsed):
            return LoadedModel(lone_tree(path, parsed))

    load = partial(READERS.get(ending, _load_by_content), content, name)
    with warnings.catch_warnings(record=True) as caught:
        # The libraries tell of another version by a warning.
        warnings.simplefilter("always")
        try:
            saved = load_with_neighbours(load, path.parent) if may_run_code(name) else load()
            return ready_model(saved, definition, find_mismatch(caught))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise _why_not_loaded(name, error, find_mismatch(caught, content)) from None


def _why_not_loaded(name: str, error: BaseException, mismatch: Mismatch | None) -> InputError:
    """The likeliest cause of a failure to load, with its remedy."""
    absent = missing_module(error) if isinstance(error, ModuleNotFoundError) else ""
    if absent in _OPTIONAL_LIBRARIES:
        return InputError(f"{name} needs {absent}. Install it with: {install_command(absent)}")
    if mismatch:
        return mismatch.refusal(f"It does not load ({cause(error)}).")
    if absent:
        return with_remedy(
            f"{name} needs the Python module '{absent}', which is not installed here.",
            "Put it in the model's folder, install it beside Evenhand, or name an interpreter "
            "that has it with 'python'.",
            in_form="Upload it under 'Model options', install it beside Evenhand, or name an "
            "interpreter that has it under 'Another Python'.",
        )
    if not may_run_code(name):
        return InputError(
            f"{name} is not a saved model, or it is damaged, or a newer library wrote it "
            f"({cause(error)}). Save it again, or update the library here."
        )
    if type(error).__name__ == "PatsyError":
        return InputError(
            f"The formula in {name} uses a name from the program that fitted it ({cause(error)}). "
            "A saved formula can use its own functions and NumPy's, as np, so write bands as "
            "C(np.digitize(age, [25, 40])), or make the column before fitting."
        )
    if isinstance(error, AttributeError):
        return InputError(
            f"{name} refers to code that is not here ({cause(error)}). Classes and functions in a "
            "model must live in an importable module, not in the notebook that trained it."
        )
    return InputError(
        f"{name} is not a saved model, or it is damaged ({cause(error)}). Save the fitted model "
        "with joblib.dump(model, 'model.joblib') and try again."
    )
