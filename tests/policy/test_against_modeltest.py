"""The same suites through Evenhand and through modeltest 0.2.1."""

import re
from xml.etree import ElementTree

import joblib
import modeltest.cli
import numpy as np
import pandas as pd
import pytest
import yaml
from modeltest import TestContext, scenarios
from sklearn.linear_model import LogisticRegression

import evenhand


def random_data(rng, rows, shift=0.0):
    frame = pd.DataFrame(
        {
            "x": rng.normal(shift, 1, rows).round(3),
            "n": rng.integers(0, 9, rows),
            "gap": np.where(rng.random(rows) < rng.choice([0, 0.04]), np.nan, 1.0),
            "gender": rng.choice(["male", "female", "X"], rows, p=[0.5, 0.35, 0.15]),
            "band": rng.choice([2, 10], rows),
            "flag": rng.random(rows) < 0.5,
        }
    )
    frame["x"] += rng.uniform(0, 0.6) * (frame.gender == "male")
    return frame.assign(target=(frame.x + frame.n / 8 + rng.normal(0, 0.7, rows) > 0.7).astype(int))


def random_suite(rng):
    """A suite's tests, and how many of the first must match modeltest's details too."""

    def limit(low, high):
        return round(float(rng.uniform(low, high)), 3)

    def metric():
        return str(rng.choice(["accuracy", "precision", "recall", "f1"]))

    tests = [
        *(
            ("equal_opportunity", {"protected": name, "max_diff": limit(0, 0.25)})
            for name in ("gender", "band", "flag")
        ),
        *(
            (
                "statistical_parity",
                {"protected_col": name, "max_diff": limit(0, 0.4), "min_ratio": limit(0.6, 1)},
            )
            for name in ("gender", "band", "flag")
        ),
        ("statistical_parity", {"protected": "gender", "max_diff": 0}),
        ("equal_opportunity", {"protected": "gender"}),
        ("minimum_accuracy", {"threshold": limit(0.7, 0.9), "metric": metric()}),
        ("minimum_accuracy", {}),
        ("group_performance", {"threshold": limit(0.65, 0.85), "metric": metric()}),
        (
            "confidence_threshold",
            {
                "threshold": limit(0.7, 0.85),
                "n_boot": 60,
                "bound": str(rng.choice(["lower", "upper"])),
            },
        ),
        ("robustness", {"noise_std": 0.5, "max_drop": limit(0, 0.08), "metric": metric()}),
        (
            "data_invariant",
            {"expected_columns": ["x", str(rng.choice(["n", "absent"]))], "max_null_ratio": 1},
        ),
        ("no_null", {}),
        ("ks", {"features": ["x", "n"]}),
    ]
    verdict_only = [("data_invariant", {}), ("data_drift", {"columns": ["x"], "max_psi": 0.6})]
    return [{"type": kind, "params": params} for kind, params in tests + verdict_only], len(tests)


def outcomes(path):
    """Each JUnit case's name, kind of problem and message. A pass has None for the last two."""
    return [outcome(case) for case in ElementTree.parse(path).findall("testsuite/testcase")]


def outcome(case):
    # modeltest gives every test of a type the same name.
    name = re.match(r"\w+", case.get("name"))[0]
    for part in case:
        if part.tag in ("failure", "error"):
            message = part.get("message").replace("np.str_(", "").replace("'):", "':")
            return name, part.tag, message
    return name, None, None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_random_suite_gives_the_same_verdicts_and_details(run, tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.chdir(tmp_path)
    training = random_data(rng, 401, shift=2.0 * (seed % 2))
    (tests, detailed) = random_suite(rng)
    data = random_data(rng, 307)
    joblib.dump(LogisticRegression().fit(data[["x", "n"]], data.target), "model.pkl")
    training.to_csv("train.csv", index=False)
    data.to_csv("data.csv", index=False)
    (tmp_path / "suite.yaml").write_text(
        yaml.safe_dump({"suite": {"name": "both", "tests": tests}})
    )
    flags = ["validate", "--suite", "suite.yaml", "--model", "model.pkl", "--data", "data.csv"]
    flags += ["--train-data", "train.csv", "--output"]
    assert run(*flags, "reports/ours.xml")[0] == modeltest.cli.main([*flags, "theirs.xml"])
    ours = outcomes("reports/ours.xml")
    theirs = outcomes("theirs.xml")
    assert ours[:detailed] == theirs[:detailed]
    assert [entry[:2] for entry in ours] == [entry[:2] for entry in theirs]
    assert {None, "failure"} == {entry[1] for entry in ours}


@pytest.mark.parametrize("name", ["EqualOpportunityTest", "StatisticalParityTest"])
def test_the_classes_take_modeltests_arguments_and_context(name):
    data = random_data(np.random.default_rng(0), 300)
    model = LogisticRegression().fit(data[["x", "n"]], data.target)
    features = data.drop(columns="target")
    context = TestContext(model, features, data.target)
    theirs = getattr(scenarios, name)("gender", 0.001).run(context)
    ours = getattr(evenhand, name)("gender", 0.001)
    assert ours.run(context).detail == theirs.detail
    assert ours.run(model, features, data.target).detail == theirs.detail
    with pytest.raises(AssertionError, match="max_diff"):
        ours.test(model, features, data.target)
