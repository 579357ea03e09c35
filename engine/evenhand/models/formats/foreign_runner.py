"""Runs in the model's own interpreter, which may be old: one JSON request and answer a line."""

import json
import os
import platform
import sys
from queue import Queue
from threading import Thread
from typing import Any


def categories_of(step: Any, places: Any, names: Any) -> Any:
    """Follows the columns at `places` through imputers and branches to the first encoder."""
    import numpy as np

    if hasattr(step, "steps"):
        first = next((part for _, part in step.steps if not hasattr(part, "statistics_")), None)
        return categories_of(first, places, names)
    found = []
    for _, branch, chosen in getattr(step, "transformers_", ()):
        keys = chosen if isinstance(chosen, slice) else np.atleast_1d(chosen)
        if isinstance(keys, slice) or keys.dtype.kind in "iub":
            found += categories_of(branch, np.asarray(places)[keys].tolist(), names)
        else:
            found += categories_of(branch, [names.index(key) for key in keys], names)
    known = getattr(step, "categories_", ())
    if len(known) == len(places):
        found += [(places[at], levels.tolist()) for at, levels in enumerate(known)]
    return found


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
        "categories": categories_of(
            model,
            list(range(attributes.get("n_features_in_", 0))),
            attributes.get("feature_names_in_", []),
        ),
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

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        # Evenhand is gone. End at once, even if the model hangs.
        os._exit(0)

    requests: Any = Queue()
    Thread(target=listen, daemon=True).start()
    send(load)
    while True:
        send(answer, loaded[0], *json.loads(requests.get()))


if __name__ == "__main__":
    main()
