"""LightGBM splits at 1e-35 and -1e-35, and reads everything between them as 0."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier

from tests.helpers import audit


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_features_with_negative_values_keep_their_proofs(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "c"])
    frame = frame.mask(frame.abs() < 0.1, 0).astype(np.float32 if seed % 2 else float)
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    model.fit(frame, (frame >= 0).sum(axis=1) + rng.normal(0, 0.5, 400) > 1.5)
    assert "-1.0000000180025095e-35" in model.booster_.model_to_string()
    search = {"rows": 5, "method": "exact"}
    result = audit(model, frame, "counterfactuals", favourable=True, counterfactuals=search)
    assert result.search.statuses == {"optimal": 5}
