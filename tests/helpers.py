"""Small data sets and models with known behaviour."""

import io

import numpy as np
import pandas as pd
import pypdf
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evenhand

INPUTS = ["income", "debt", "housing"]


def applicants(rows=300, seed=0):
    """Women earn less here, so a model that reads income approves them less often."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["female", "male"], rows)
    frame = pd.DataFrame(
        {
            "income": (rng.normal(50, 10, rows) - 10 * (sex == "female")).round().astype(int),
            "debt": rng.uniform(0, 5, rows).round(1),
            "housing": rng.choice(["own", "rent", "free"], rows),
            "sex": sex,
            "age": rng.integers(18, 75, rows),
        }
    )
    banded_score = (frame.income - 45) / 8 - (frame.debt - 2.5) / 2 + 0.5 * (frame.housing == "own")
    return frame.assign(outcome=np.where(banded_score + rng.normal(0, 1, rows) > 0, "good", "bad"))


def fitted(frame, estimator=None, inputs=INPUTS, label="outcome", unknown="error"):
    prepare = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown=unknown, sparse_output=False),
    )
    estimator = LogisticRegression() if estimator is None else estimator
    return make_pipeline(prepare, estimator).fit(frame[inputs], frame[label])


def audit(model, frame, *sections, **keys):
    """An audit in this process, of the named sections, with the usual keys for `applicants`."""
    usual = {"favourable": "good", "label": "outcome" if "outcome" in frame else None}
    if sections:
        usual["sections"] = sections
    return evenhand.audit(model, frame, jobs=1, **usual | keys)


def counted(**groups):
    """Decisions from (approved, rows) for each group."""
    return pd.DataFrame(
        [
            {"group": name, "decision": "yes" if row < approved else "no"}
            for name, (approved, rows) in groups.items()
            for row in range(rows)
        ]
    )


def audit_counts(frame, reference=None, **keys):
    groups = [{"column": "group", "reference": reference}]
    keys = {"decision": "decision", "favourable": "yes", "groups": groups} | keys
    return evenhand.audit(None, frame, sections=["groups"], **keys)


def by_name(result):
    return {group.group: group for group in result.groups}


def finding(result, identity):
    return next((entry for entry in result.findings if entry.id == identity), None)


def pdf_pages(content):
    return [
        " ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(content)).pages
    ]


def replayed(frame, entries):
    """The rows exactly as the counterfactuals show them."""
    rows = [frame.iloc[[entry.row]].to_dict("records")[0] | entry.changes for entry in entries]
    return pd.DataFrame(rows).astype(frame.dtypes.to_dict())


class Rules:
    """A model with nothing but `predict`, which applies a function to the rows."""

    def __init__(self, function):
        self.function = function
        self.calls = 0

    def predict(self, frame):
        self.calls += 1
        return np.where(self.function(frame), "good", "bad")
