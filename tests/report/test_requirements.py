"""The record of the libraries and modules that a model needs."""

import hashlib
import io
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import pytest
import scipy.special
import sklearn
from sklearn.ensemble import GradientBoostingClassifier

from evenhand import Audit
from evenhand.models.imports import modules_in
from evenhand.report.methods import provenance_section
from evenhand.report.requirements import requirement_blocks
from tests.helpers import INPUTS, audit, audit_counts, counted, fitted

OWN_MODULES = {
    "lender_card": """
import numpy as np
from lender_parts.limits import INCOME

class Card:
    def predict(self, rows):
        import yaml
        return np.where(rows["income"] > INCOME, "good", "bad")
""",
    "lender_parts": "",
    "lender_parts.limits": "from . import base\nINCOME = base.INCOME",
    "lender_parts.base": "INCOME = 45",
}


def needs(result):
    return {entry.name: entry.version or entry.sha256 for entry in result.scope.requirements}


def test_it_finds_every_module_that_loading_the_pickle_imports(frame):
    model = fitted(frame, GradientBoostingClassifier(n_estimators=3))
    imported = set()

    class Watching(pickle._Unpickler):
        def find_class(self, module, name):
            imported.add(module)
            return super().find_class(module, name)

    Watching(io.BytesIO(pickle.dumps(model, pickle.HIGHEST_PROTOCOL))).load()
    assert "sklearn.tree._tree" in imported
    assert imported <= modules_in(model)


def test_libraries_are_named_with_their_versions_and_no_others(model, frame):
    result = audit(model, frame, "groups")
    assert needs(result) == {"numpy": np.__version__, "scikit-learn": sklearn.__version__}
    rows = [[cell.text for cell in row] for row in provenance_section(result).blocks[-1].rows]
    assert ["library", "scikit-learn", sklearn.__version__] in rows


@pytest.mark.parametrize("python", [None, pytest.param(sys.executable, marks=pytest.mark.slow)])
def test_own_modules_are_hashed_with_all_that_they_import(frame, tmp_path, python):
    (tmp_path / "lender_parts").mkdir()
    for name, source in OWN_MODULES.items():
        path = name.replace(".", "/") if source else f"{name}/__init__"
        (tmp_path / f"{path}.py").write_bytes(source.encode())
    (tmp_path / "lender_parts" / "unused.py").write_text("import scipy")
    saving = "import lender_card, pickle; pickle.dump(lender_card.Card(), open('card.pkl', 'wb'))"
    subprocess.run([sys.executable, "-c", saving], cwd=tmp_path, check=True)

    found = needs(audit(tmp_path / "card.pkl", frame, "groups", inputs=INPUTS, python=python))
    own = {name: digest for name, digest in found.items() if len(digest) == 64}
    assert own == {
        name: hashlib.sha256(source.encode()).hexdigest() for name, source in OWN_MODULES.items()
    }
    assert found["numpy"] == np.__version__
    assert ("joblib" if python else "PyYAML") in found


def test_code_with_no_file_is_listed_with_what_it_uses(frame, tmp_path):
    notebook = {"__name__": "__main__", "np": np, "special": scipy.special, "joblib": joblib}
    source = """
class Card:
    def predict(self, rows):
        return np.where(special.expit(rows["income"] - 45) > 0.5, "good", "bad")
"""
    exec(source, notebook)
    (tmp_path / "card.pkl").write_bytes(cloudpickle.dumps(notebook["Card"]()))
    found = needs(audit(tmp_path / "card.pkl", frame, "groups", inputs=INPUTS))
    assert found == {"__main__": None, "numpy": np.__version__, "scipy": scipy.__version__}


def test_a_part_that_cannot_be_pickled_hides_no_other(model):
    parts = {"lock": threading.Lock(), "step": lambda rows: rows, "model": model}
    parts["itself"] = parts
    assert {"sklearn.pipeline", __name__} <= modules_in(parts)


def test_an_older_audit_says_unknown_and_one_without_a_model_says_nothing():
    older = Audit.from_json(Path(__file__).with_name("format_2.json").read_bytes())
    assert "not known" in requirement_blocks(older)[0].text
    assert requirement_blocks(audit_counts(counted(a=(20, 40), b=(30, 40)))) == []
