"""The sample audits. Pickles break between library versions, so models are fitted on demand."""

import io
import lzma
import runpy
from dataclasses import dataclass
from pathlib import Path

import joblib
from threadpoolctl import threadpool_limits

from evenhand.definition import read_definition
from evenhand.storage.bundle import ROOT
from evenhand.storage.files import write_files

FOLDER = ROOT / "sample_models"
DEFINITION = "audit.yaml"
_RECIPE = "recipe.py"
_FIRST = "german_credit"
# The first sample's saved audit, which `tests.pinned.pins` writes.
FINISHED = FOLDER / _FIRST / "finished.json.xz"
_SHIPPED = (".yaml", ".json", ".csv")


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    summary: str


def list_samples() -> list[Sample]:
    """The samples by name, but for the one that shows the most, which comes first."""
    folders = [recipe.parent for recipe in FOLDER.glob(f"*/{_RECIPE}")]
    folders.sort(key=lambda folder: (folder.name != _FIRST, folder))
    definitions = {folder.name: read_definition(folder / DEFINITION) for folder in folders}
    return [
        Sample(name, definition.title, definition.notes.split("\n\n")[0])
        for name, definition in definitions.items()
    ]


def finished_sample() -> bytes:
    """A sample's saved audit, which opens with no run."""
    return lzma.decompress(FINISHED.read_bytes())


def write_sample(name: str, folder: Path) -> Path:
    """Write one sample into a folder of Evenhand's own, and return the definition's path."""
    write_files(folder, sample_files(name))
    return folder / DEFINITION


def sample_files(name: str) -> dict[str, bytes]:
    """One sample's data, models and definition, by the names of their files."""
    source = FOLDER / name
    recipe = runpy.run_path(str(source / _RECIPE))
    frame = recipe["load_data"]()
    files = {path.name: path.read_bytes() for path in source.iterdir() if path.suffix in _SHIPPED}
    data_name = str(read_definition(source / DEFINITION).data)
    files[data_name] = frame.to_csv(index=False).encode()
    with threadpool_limits(1):
        for file_name, model in recipe["fit_models"](frame).items():
            content = io.BytesIO()
            joblib.dump(model, content)
            files[file_name] = content.getvalue()
    if "further_files" in recipe:
        files |= recipe["further_files"](files)
    return files
