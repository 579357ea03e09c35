"""A category that the model knows and the data lacks is either covered, or said not to be."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from evenhand.analyses.counterfactuals.section import search_in_words
from evenhand.definition import definition_from
from evenhand.models.formats.onnx_files import OnnxModel
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from evenhand.worker.case import examine
from tests.helpers import audit
from tests.models.exporting import to_onnx
from tests.rules.helpers import write_rules

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

# Only the last kind of home is approved with much debt, and the audited rows have none of it.
HOMES = ["flat", "house", "villa"]
TRAINING = pd.DataFrame({"debt": np.tile(np.arange(10.0), 30), "home": np.repeat(HOMES, 100)})
GOOD = ((TRAINING.debt < 4) | (TRAINING.home == "villa")).astype(int)
ONLY_THE_DATA = "For home, only the data's categories"


def audited(model, folder, rows=TRAINING):
    specs = folder / "specs.json"
    write_rules(specs, "1", "debt < 8")
    return audit(model, rows[:200:3], "counterfactuals", favourable=1, specs=specs)


def check_covered(result, villa="villa"):
    (rule,) = result.verification.results
    assert rule.verdict == "violated"
    assert rule.counterexample["home"] == villa
    assert {"home": villa} in [entry.changes for entry in result.counterfactuals]
    assert ONLY_THE_DATA not in result.verification.domain + search_in_words(result, result.search)


def exported(encoder, rows):
    steps = make_column_transformer(("passthrough", ["debt"]), (encoder, ["home"]))
    model = make_pipeline(steps, LogisticRegression(C=100)).fit(rows, GOOD)
    return to_onnx(model, rows[:1].astype({"debt": "float32"})).SerializeToString()


@pytest.mark.parametrize(
    ("encoder", "homes"),
    [
        (OneHotEncoder(drop="first"), HOMES),
        (OneHotEncoder(), [1, 2, 7]),
        (OrdinalEncoder(), HOMES),
    ],
)
def test_an_onnx_graph_lists_its_categories(tmp_path, encoder, homes):
    rows = TRAINING.assign(home=np.repeat(homes, 100))
    (tmp_path / "model.onnx").write_bytes(exported(encoder, rows))
    check_covered(audited(tmp_path / "model.onnx", tmp_path, rows), homes[-1])


def test_an_imputers_mark_in_an_onnx_graph_is_no_category():
    imputer = SimpleImputer(missing_values="?", strategy="most_frequent")
    content = exported(make_pipeline(imputer, OneHotEncoder()), TRAINING)
    assert OnnxModel(content, "model.onnx").categories == {1: HOMES}


def test_a_scorecard_lists_its_categories(tmp_path):
    optbinning = pytest.importorskip("optbinning", exc_type=ImportError)
    process = optbinning.BinningProcess(["debt", "home"], categorical_variables=["home"])
    # No bin may be all good or all bad.
    noisy = GOOD ^ (np.arange(300) % 23 == 0)
    card = optbinning.Scorecard(process, LogisticRegression(C=100)).fit(TRAINING, noisy)
    check_covered(audited(card, tmp_path))


def test_an_explainable_boosting_machine_lists_its_categories(tmp_path):
    glassbox = pytest.importorskip("interpret.glassbox")
    quick = {"interactions": 0, "outer_bags": 1, "max_rounds": 200, "n_jobs": 1}
    model = glassbox.ExplainableBoostingClassifier(**quick, learning_rate=0.2).fit(TRAINING, GOOD)
    check_covered(audited(model, tmp_path))


def test_catboost_cannot_list_its_categories_and_the_audit_says_so(tmp_path):
    catboost = pytest.importorskip("catboost")
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostClassifier(20, cat_features=["home"], one_hot_max_size=5, **quiet)
    result = audited(model.fit(TRAINING, GOOD), tmp_path)
    assert ONLY_THE_DATA in result.verification.domain
    assert ONLY_THE_DATA in search_in_words(result, result.search)
    definition = definition_from({"favourable": 1})
    subject = prepare(definition, load_inputs(definition, tmp_path, model, TRAINING[:200:3]))
    assert next(examine(subject, 0, {}, Executor(1))).unlisted_categories == ("home",)
