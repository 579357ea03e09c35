"""Runs in the model's own interpreter, which may be old: one JSON request and answer a line."""

import json
import os
import platform
import sys
from typing import Any


def facts_of(model: Any) -> Any:
    import numpy as np

    names = ("classes_", "feature_names_in_", "n_features_in_")
    attributes = {
        name: np.asarray(getattr(model, name)).tolist() for name in names if hasattr(model, name)
    }
    sklearn = sys.modules.get("sklearn")
    is_estimator = sklearn is not None and isinstance(model, sklearn.base.BaseEstimator)
    attributes["is_regressor"] = bool(sklearn and is_estimator and sklearn.base.is_regressor(model))
    return {
        "kind": type(model.steps[-1][1] if hasattr(model, "steps") else model).__name__,
        "python": platform.python_version(),
        "sklearn": getattr(sklearn, "__version__", "absent"),
        "attributes": attributes,
        "methods": [
            name for name in ("predict_proba", "decision_function") if hasattr(model, name)
        ],
    }


def answer(model: Any, method: str, has_names: bool, columns: Any) -> Any:
    import numpy as np
    import pandas as pd

    def column(dtype: str, values: Any, levels: Any) -> Any:
        if levels is not None:
            return pd.Categorical(values, levels)
        return pd.Series(
            values, dtype=dtype if dtype.startswith(("int", "float", "bool")) else object
        )

    frame = pd.DataFrame({name: column(*rest) for name, *rest in columns})
    return np.asarray(getattr(model, method)(frame if has_names else frame.values)).tolist()


def main() -> None:
    # A private copy of the pipe, so that a model which prints cannot disturb it.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    loaded = []

    def load() -> Any:
        import joblib

        loaded.append(joblib.load(sys.argv[1]))
        return facts_of(loaded[0])

    def send(work: Any, *arguments: Any) -> None:
        try:
            reply = [None, work(*arguments)]
        except Exception as error:
            reply = [f"{type(error).__name__}: {error}", None]
        print(json.dumps(reply), file=channel, flush=True)

    send(load)
    for line in sys.stdin:
        send(answer, loaded[0], *json.loads(line))


if __name__ == "__main__":
    main()
