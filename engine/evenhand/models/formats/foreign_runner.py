"""Runs in the model's own interpreter, which may be old: one JSON request and answer a line."""

import hashlib
import json
import os
import platform
import sys
import sysconfig
from datetime import date
from decimal import Decimal
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any


def categories_of(step: Any, positions: Any, names: Any) -> Any:
    """Pairs of a column's position and the categories that its encoder knows.

    The columns at `positions` are followed through imputers and branches to the first encoder.
    """
    if hasattr(step, "steps"):
        not_imputers = (part for _, part in step.steps if not hasattr(part, "statistics_"))
        return categories_of(next(not_imputers, None), positions, names)
    pairs = []
    for _, branch, selection in getattr(step, "transformers_", ()):
        pairs += categories_of(branch, selected_positions(selection, positions, names), names)
    known = getattr(step, "categories_", ())
    if len(known) == len(positions):
        pairs += [(positions[index], levels.tolist()) for index, levels in enumerate(known)]
    return [(position, levels) for position, levels in pairs if all(map(is_plain, levels))]


def selected_positions(selection: Any, positions: Any, names: Any) -> Any:
    """The positions that a ColumnTransformer's branch takes, by slice, number, mask or name."""
    import numpy as np

    keys = selection if isinstance(selection, slice) else np.atleast_1d(selection)
    if isinstance(keys, slice) or keys.dtype.kind in "iub":
        return np.asarray(positions)[keys].tolist()
    return [names.index(key) for key in keys]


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
    kinds = first.get_booster().feature_types or ()
    return [position for position, kind in enumerate(kinds) if kind == "c"]


def names_by_position(model: Any) -> Any:
    """The columns of a model that takes them by position, and has no `feature_names_in_`."""
    library = type(model).__module__.split(".")[0]
    if library == "statsmodels" and getattr(model.model, "formula", None) is None:
        columns = getattr(getattr(model.model.data, "orig_exog", None), "columns", ())
        return [str(name) for name in columns]
    return []


def is_sklearn(step: Any) -> bool:
    return type(step).__module__.startswith("sklearn.")


def gives_arrays(step: Any) -> bool:
    """Whether a step gives arrays unless scikit-learn's global setting says otherwise."""
    hands_frames_on = type(step).__name__ in ("FunctionTransformer", "Pipeline")
    has_own_setting = hasattr(step, "_sklearn_output_config")
    return is_sklearn(step) and not hands_frames_on and not has_own_setting


def use_pandas_output_if_fitted_so(model: Any) -> None:
    """Switch on scikit-learn's global pandas output if the pipeline was fitted with it.

    The setting is not saved, but shows in the names that later steps got.
    """
    import sklearn

    steps = [step for _, step in model.steps]
    for step, following in zip(steps, steps[1:]):  # noqa: B905, RUF007
        got_names = is_sklearn(following) and hasattr(following, "feature_names_in_")
        if gives_arrays(step) and got_names:
            sklearn.set_config(transform_output="pandas")


def is_regressor(model: Any) -> bool:
    sklearn = sys.modules.get("sklearn")
    if sklearn is None or not isinstance(model, sklearn.base.BaseEstimator):
        return False
    return bool(sklearn.base.is_regressor(model))


def attributes_of(model: Any) -> Any:
    """The attributes that the model's stand-in in Evenhand takes on."""
    import numpy as np

    attributes = {
        name: np.asarray(getattr(model, name)).tolist()
        for name in ("classes_", "feature_names_in_", "n_features_in_")
        if hasattr(model, name)
    }
    names = names_by_position(model)
    if names:
        attributes["feature_names_in_"] = names
    attributes["is_regressor"] = is_regressor(model)
    return attributes


def facts_of(model: Any) -> Any:
    """What Evenhand needs to know of the model before it asks anything."""
    attributes = attributes_of(model)
    positions = list(range(attributes.get("n_features_in_", 0)))
    names = attributes.get("feature_names_in_", [])
    last_step = model.steps[-1][1] if hasattr(model, "steps") else model
    methods = [name for name in ("predict_proba", "decision_function") if hasattr(model, name)]
    return {
        "kind": type(last_step).__name__,
        "python": platform.python_version(),
        "sklearn": getattr(sys.modules.get("sklearn"), "__version__", "absent"),
        "attributes": attributes,
        "categories": categories_of(model, positions, names),
        "unknown_categories": unknown_categories_of(model),
        "methods": methods,
    }


def requirements_since(earlier: Any) -> Any:
    """The libraries and own modules that were imported since the `earlier` names were listed."""
    standard = Path(sysconfig.get_paths()["stdlib"]).resolve()
    found = []
    for name, module in list(sys.modules.items()):
        facts = getattr(module, "__dict__", {})
        # Compiled parts of libraries also enter themselves under second names.
        if name in earlier or facts.get("__name__") != name or not facts.get("__file__"):
            continue
        file = Path(facts["__file__"]).resolve()
        if {"site-packages", "dist-packages"}.intersection(file.parts):
            is_top = "." not in name and name in (file.parent.name, file.stem)
            if is_top:
                found.append({"name": name, "version": str(facts.get("__version__", "unknown"))})
        elif standard not in file.parents and file.is_file():
            found.append({"name": name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()})
    return found


def untagged(entry: Any) -> Any:
    """A cell that was sent as its type's name and the arguments that make it."""
    import pandas as pd

    if len(entry) > 1:
        # A column's description, and no cell.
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
    """A column rebuilt from its values and the name of its type."""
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
    rows = frame if has_names else frame.values
    return np.asarray(getattr(model, method)(rows)).tolist()


def load(path: str) -> Any:
    import joblib

    # For a module that lies beside the model.
    sys.path.append(os.path.dirname(path))  # noqa: PTH120
    model = joblib.load(path)
    if hasattr(model, "steps"):
        use_pandas_output_if_fitted_so(model)
    return model


def listen(source: Any, requests: Any) -> None:
    """Queue each line of `source`, and end the process when it closes."""
    for line in source:
        requests.put(line)
    # Evenhand is gone. End at once, even if the model hangs.
    os._exit(0)


def reply(channel: Any, content: Any = None, error: Any = None) -> None:
    problem = None if error is None else f"{type(error).__name__}: {error}"
    print(json.dumps([problem, content]), file=channel, flush=True)


def main() -> None:
    # A private copy of the pipe, so that a model which prints cannot disturb it.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Likewise for the requests. On Windows, importing NumPy hangs while a thread reads stdin.
    source = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    requests: Any = Queue()
    Thread(target=listen, args=(source, requests), daemon=True).start()
    try:
        earlier = set(sys.modules)
        model = load(sys.argv[1])
        facts = facts_of(model)
        facts["requirements"] = requirements_since(earlier)
    except Exception as error:
        reply(channel, error=error)
        # A normal exit would wait for any thread that the model's code has started.
        os._exit(1)
    reply(channel, facts)

    while True:
        method, has_names, columns = json.loads(requests.get(), object_hook=untagged)
        try:
            answers = answer(model, method, has_names, columns)
        except Exception as error:
            reply(channel, error=error)
        else:
            reply(channel, answers)


if __name__ == "__main__":
    main()
