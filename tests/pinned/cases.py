"""The audits whose results are pinned: every sample, and awkward ones that reach the corners.

Each case is a function that takes an empty folder and returns an audit.
"""

from functools import partial

import joblib
import numpy as np
import yaml
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import evenhand
from evenhand.data.samples import write_sample
from evenhand.definition import read_definition
from tests.helpers import INPUTS, applicants, audit, fitted

GROUPS = ["sex", {"column": "age", "bands": [20, 30, 60]}, {"cross": ["sex", "age"]}]
NAMED_GROUPS = [{"column": "sex", "reference": "female"}, {"column": "region", "reference": "east"}]
SUITE = [
    ("statistical_parity", {"protected": "sex"}),
    ("statistical_parity", {"protected": "region", "min_n": 30}),
    ("equal_opportunity", {"protected": "region"}),
    ("equalized_odds", {"protected": "sex"}),
    ("no_flagged_group", {}),
    ("no_flagged_group", {"protected": "age", "bands": [40]}),
    ("proxy_auroc", {"protected": "region", "max_auroc": 0.7}),
    ("excluded_no_effect", {"columns": ["sex", "housing"]}),
    ("burden_fairness", {"protected": "region", "min_score": 50}),
    ("robustness_score", {"min_score": 50}),
    ("explainability_score", {"min_score": 50}),
    ("minimum_accuracy", {"metric": "roc_auc", "threshold": 0.8}),
    ("group_performance", {"group": "sex", "metric": "roc_auc", "threshold": 0.8}),
    ("feature_dominance", {}),
]


def people(rows=500, seed=1):
    """Applicants with a region that has a small group and gaps, and with a salary."""
    rng = np.random.default_rng(seed + 100)
    frame = applicants(rows, seed)
    regions = ["north", "south", "east", "island", None]
    frame["region"] = rng.choice(regions, rows, p=[0.4, 0.3, 0.2, 0.03, 0.07])
    frame["salary"] = (frame.income - 2 * frame.debt + rng.normal(0, 4, rows)).round(1)
    return frame


def saved(model, path):
    joblib.dump(model, path)
    return str(path)


def recorded_decisions(folder):
    frame = people().assign(approved=lambda rows: np.where(rows.salary > 38, "good", "bad"))
    return audit(None, frame, decision="approved", groups=[*GROUPS, "region"], inputs=INPUTS)


def recorded_scores_and_named_references(folder):
    frame = people()
    frame["risk"] = fitted(frame).predict_proba(frame[INPUTS])[:, 0].round(3)
    return audit(None, frame, score="risk", decline_above=0.4, groups=NAMED_GROUPS)


def everyone_approved(folder):
    return audit(None, people(), score="income", approve_from=0, groups=GROUPS)


def outcomes_of_the_approved_only(folder):
    frame = people(900)
    model = fitted(frame)
    other = saved(fitted(frame, inputs=["debt", "housing"]), folder / "other.joblib")
    frame["outcome"] = frame.outcome.where(model.predict(frame[INPUTS]) == "good")
    return audit(model, frame, groups=["sex", "region"], compare=[other], alternatives=True)


def direct_use_of_sex(folder):
    frame = people()
    frame.loc[(frame.sex == "female") & (frame.debt > 2), "outcome"] = "bad"
    model = fitted(frame, inputs=[*INPUTS, "sex", "age"])
    return audit(model, frame, groups=["sex"], excluded=["age"], score_bands=[0.3, 0.7])


def a_number_with_no_cut_off(folder):
    frame = people()
    model = fitted(frame, LinearRegression(), label="salary")
    trees = GradientBoostingRegressor(n_estimators=15, random_state=0)
    other = saved(fitted(frame, trees, label="salary"), folder / "other.joblib")
    keys = {"label": "salary", "favourable": "higher", "compare": [other]}
    return audit(model, frame, groups=["sex", "region"], **keys)


def a_number_with_a_cut_off(folder):
    frame = people()
    model = fitted(frame, LinearRegression(), label="salary")
    return audit(model, frame, label="salary", favourable=[], approve_from=40, groups=NAMED_GROUPS)


def ordered_classes(folder):
    frame = people()
    frame["grade"] = np.array(["low", "mid", "high"])[np.digitize(frame.salary, [35, 45])]
    model = fitted(frame, DecisionTreeClassifier(max_depth=4, random_state=0), label="grade")
    other = saved(fitted(frame, label="grade"), folder / "other.joblib")
    keys = {"label": "grade", "favourable": "high", "order": ["low", "mid", "high"]}
    return audit(model, frame, groups=["sex", "region"], compare=[other], **keys)


def classes_with_no_approval(folder):
    frame = people()
    model = fitted(frame, inputs=["income", "debt"], label="housing")
    return audit(model, frame, label="housing", favourable=[], groups=["sex", "region"])


def overridden_decisions(folder):
    frame = people()
    model = fitted(frame)
    frame["final"] = model.predict(frame[INPUTS])
    frame.loc[(frame.region == "south") & (frame.debt > 2), "final"] = "bad"
    return audit(model, frame, decision="final", groups=["sex", "region"])


def a_black_box(folder):
    frame = people(200)
    model = fitted(frame, KNeighborsClassifier(15))
    search = {"rows": 40, "count": 2}
    return audit(model, frame, groups=["sex"], counterfactuals=search, drivers={"rows": 60})


def alternatives_out_of_fold(folder):
    frame = people(900)
    forest = RandomForestClassifier(8, max_depth=4, random_state=0)
    other = saved(fitted(frame, forest), folder / "forest.joblib")
    search = {"candidates": 6, "max_loss": 0.3}
    keys = {"out_of_fold": 3, "alternatives": search, "compare": [other]}
    return audit(fitted(frame), frame, groups=["sex", "region"], **keys)


def many_rows(folder):
    frame = people(12_000)
    other = saved(fitted(frame, inputs=["debt", "housing"]), folder / "other.joblib")
    keys = {"counterfactuals": {"rows": 300}, "compare": [other], "costs": {"false_negative": 3}}
    return audit(fitted(frame), frame, groups=["sex"], **keys)


def policy_tests(folder):
    frame = people()
    tests = [{"type": kind, "params": params} for kind, params in SUITE]
    suite = folder / "suite.yaml"
    suite.write_text(yaml.safe_dump({"suite": {"tests": tests}}))
    return audit(fitted(frame), frame, "groups", groups=["sex"], suite=str(suite))


def sample(name, folder):
    keys = read_definition(write_sample(name, folder)).as_keys()
    for key in keys.keys() & {"model", "data", "suite", "specs", "previous", "previous_model"}:
        keys[key] = str(folder / keys[key])
    model = keys.pop("model", None)
    data = keys.pop("data")
    return evenhand.audit(model, data, jobs=1, **keys)


AWKWARD = [
    recorded_decisions,
    recorded_scores_and_named_references,
    everyone_approved,
    outcomes_of_the_approved_only,
    direct_use_of_sex,
    a_number_with_no_cut_off,
    a_number_with_a_cut_off,
    ordered_classes,
    classes_with_no_approval,
    overridden_decisions,
    a_black_box,
    alternatives_out_of_fold,
    many_rows,
    policy_tests,
]
SAMPLES = ["german_credit", "risk_grades", "salary_offers", "adult", "second_quarter"]
CASES = {case.__name__: case for case in AWKWARD} | {one: partial(sample, one) for one in SAMPLES}
