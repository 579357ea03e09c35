"""Finding the model's own file in a folder that MLflow saved."""

from pathlib import Path

from evenhand.errors import InputError, listing
from evenhand.storage.files import read_file
from evenhand.storage.yaml_files import parse_yaml

MANIFEST = "MLmodel"
# For each flavour, the key that names its file.
_FILE_KEYS = {
    "sklearn": "pickled_model",
    "xgboost": "data",
    "lightgbm": "data",
    "catboost": "data",
    "onnx": "data",
    "statsmodels": "data",
}


def model_file_in(folder: Path) -> Path:
    """The file that the folder's manifest names, for the first flavour that Evenhand reads."""
    manifest = parse_yaml(read_file(folder / MANIFEST), MANIFEST)
    flavours = manifest.get("flavors") if isinstance(manifest, dict) else None
    if not isinstance(flavours, dict):
        raise InputError(f"{MANIFEST} in {folder.name} lists no flavors. Give the model's file.")
    for flavour, key in _FILE_KEYS.items():
        settings = flavours.get(flavour)
        if isinstance(settings, dict) and key in settings:
            path = folder / str(settings[key])
            if not path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{MANIFEST} points to a file outside {folder.name}.")
            return path
    raise InputError(
        f"{folder.name} is an MLflow model of the flavors {listing(flavours)}, and Evenhand reads "
        f"{listing(_FILE_KEYS)}. Load it with mlflow.pyfunc.load_model and pass it to "
        "evenhand.audit, or audit its recorded decisions."
    )
