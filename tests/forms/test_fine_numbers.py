"""With numbers of any sign and precision, each form agrees with its model and needs no grid."""

import catboost
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler

from tests.forms.checks import pickled
from tests.models.exporting import to_onnx
from tests.rules.helpers import context_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def by_catboost(rows, target, folder):
    model = catboost.CatBoostClassifier(20, depth=3, verbose=0, allow_writing_files=False)
    return pickled(model.fit(rows, target), folder)


def by_ebm(rows, target, folder):
    glassbox = pytest.importorskip("interpret.glassbox")
    rounds = {"max_rounds": 20, "smoothing_rounds": 5, "interaction_smoothing_rounds": 5}
    model = glassbox.ExplainableBoostingClassifier(outer_bags=1, interactions=1, n_jobs=1, **rounds)
    return pickled(model.fit(rows, target), folder)


def by_optbinning(rows, target, folder):
    optbinning = pytest.importorskip("optbinning", exc_type=ImportError)
    process = optbinning.BinningProcess(list(rows), 6, special_codes=[-1, 0.25])
    return pickled(make_pipeline(process, LogisticRegression()).fit(rows, target), folder)


def exported(*steps):
    def export(rows, target, folder):
        table = rows.to_numpy(np.float32)
        graph = to_onnx(make_pipeline(SimpleImputer(), *steps).fit(table, target), table[:1])
        (folder / "model.onnx").write_bytes(graph.SerializeToString())
        return folder / "model.onnx"

    return export


SAVERS = {
    "catboost": by_catboost,
    "ebm": by_ebm,
    "optbinning": by_optbinning,
    "onnx bins": exported(KBinsDiscretizer(encode="onehot-dense"), LogisticRegression()),
    "onnx trees": exported(StandardScaler(), GradientBoostingClassifier(n_estimators=10)),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_the_form_holds_between_the_values_of_the_data(tmp_path, kind):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(300, 2)) * [1, 1e7], columns=["change", "balance"])
    target = (rows.change + rows.balance / 1e7 + rng.normal(size=300) > 0).astype(int)
    rows.loc[:30, "change"] = np.nan
    context = context_of(SAVERS[kind](rows, target, tmp_path), rows, inputs=list(rows))
    lowered = context.lowered
    assert not isinstance(lowered, str), lowered
    assert not any(cells.is_grid_only for cells in lowered.cells)

    others = rng.uniform(rows.min(), rows.max(), (20_000, 2))
    real = context.model.probabilities(context.schema.decode(others))
    assert np.allclose(lowered.head.output(lowered.raw(others)), real, rtol=0, atol=1e-6)
