"""Runs in the model's own interpreter, which may be old: one JSON request and answer a line."""

import json
import os
import platform
import sys
from datetime import date
from decimal import Decimal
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
    return [(place, levels) for place, levels in found if all(map(is_plain, levels))]


def is_plain(value: Any) -> bool:
    """Whether JSON gives the value back as it is."""
    return value is None or isinstance(value, (str, int, float))


def first_step(model: Any) -> Any:
    """The step or model that gets the columns first."""
    if hasattr(model, "steps"):
        return first_step(model.steps[0][1])
    if hasattr(model, "calibrated_classifiers_"):
        return first_step(getattr(model.calibrated_classifiers_[0], "estimator", None))
    return first_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def unknown_categories_of(model: Any) -> Any:
    """The positions of an XGBoost model's categorical columns."""
    first = first_step(model)
    if not hasattr(first, "get_booster") or first.get_booster().feature_names is None:
        return []
    return [at for at, kind in enumerate(first.get_booster().feature_types or ()) if kind == "c"]


def names_by_position(model: Any) -> Any:
    """The columns of a model that takes them by position, and has no `feature_names_in_`."""
    library = type(model).__module__.split(".")[0]
    if library == "statsmodels" and getattr(model.model, "formula", None) is None:
        columns = getattr(getattr(model.model.data, "orig_exog", None), "columns", ())
        return [str(name) for name in columns]
    return []


def use_pandas_output_if_fitted_so(model: Any) -> None:
    """scikit-learn's global setting is not saved, but shows in the names that later steps got."""
    import sklearn

    steps = [step for _, step in model.steps]
    for step, following in zip(steps, steps[1:]):  # noqa: B905, RUF007
        is_library_step = type(step).__module__.startswith("sklearn.")
        hands_frames_on = type(step).__name__ in ("FunctionTransformer", "Pipeline")
        has_own_setting = hasattr(step, "_sklearn_output_config")
        gives_arrays = is_library_step and not hands_frames_on and not has_own_setting
        is_named = type(following).__module__.startswith("sklearn.") and hasattr(
            following, "feature_names_in_"
        )
        if gives_arrays and is_named:
            sklearn.set_config(transform_output="pandas")


def facts_of(model: Any) -> Any:
    import numpy as np

    names = ("classes_", "feature_names_in_", "n_features_in_")
    attributes = {
        name: np.asarray(getattr(model, name)).tolist() for name in names if hasattr(model, name)
    }
    if names_by_position(model):
        attributes["feature_names_in_"] = names_by_position(model)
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
        "unknown_categories": unknown_categories_of(model),
        "methods": [
            name for name in ("predict_proba", "decision_function") if hasattr(model, name)
        ],
    }


def untagged(entry: Any) -> Any:
    """A cell that was sent as its type's name and the arguments that make it."""
    import pandas as pd

    if len(entry) > 1:
        return entry
    ((kind, arguments),) = entry.items()
    makers = {
        "Decimal": Decimal,
        "date": date,
        "Interval": pd.Interval,
        "Timedelta": pd.Timedelta,
        "Timestamp": pd.Timestamp,
    }
    return makers[kind](*arguments)


def column_of(described: Any) -> Any:
    import pandas as pd

    dtype = described["dtype"]
    values = described["values"]
    if "levels" in described:
        return pd.Categorical(values, described["levels"], ordered=described["ordered"])
    if dtype.startswith("datetime64"):
        zone = dtype.rstrip("]").partition(", ")[2]
        times = pd.to_datetime(pd.Series(values, dtype=object), utc=bool(zone))
        return times.dt.tz_convert(zone) if zone else times
    if dtype.startswith("timedelta64"):
        return pd.to_timedelta(pd.Series(values, dtype=object))
    is_number = dtype.lower().startswith(("int", "uint", "float", "bool"))
    return pd.Series(values, dtype=dtype if is_number else object)


def answer(model: Any, method: str, has_names: bool, columns: Any) -> Any:
    import numpy as np
    import pandas as pd

    frame = pd.DataFrame({column["name"]: column_of(column) for column in columns})
    return np.asarray(getattr(model, method)(frame if has_names else frame.values)).tolist()


def main() -> None:
    # A private copy of the pipe, so that a model which prints cannot disturb it.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Likewise for the requests. On Windows, importing NumPy hangs while a thread reads stdin.
    source = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # For a module that lies beside the model.
    sys.path.append(os.path.dirname(sys.argv[1]))  # noqa: PTH120
    loaded = []

    def load() -> Any:
        import joblib

        loaded.append(joblib.load(sys.argv[1]))
        if hasattr(loaded[0], "steps"):
            use_pandas_output_if_fitted_so(loaded[0])
        return facts_of(loaded[0])

    def send(work: Any, *arguments: Any) -> None:
        try:
            reply = [None, work(*arguments)]
        except Exception as error:
            reply = [f"{type(error).__name__}: {error}", None]
        print(json.dumps(reply), file=channel, flush=True)

    def listen() -> None:
        for line in source:
            requests.put(line)
        # Evenhand is gone. End at once, even if the model hangs.
        os._exit(0)

    requests: Any = Queue()
    Thread(target=listen, daemon=True).start()
    send(load)
    while True:
        send(answer, loaded[0], *json.loads(requests.get(), object_hook=untagged))


if __name__ == "__main__":
    main()
