"""Two audits in a row, from counts or from applicants."""

import numpy as np
import pandas as pd
import yaml

from tests.helpers import audit_counts, counted


def saved(audit, path):
    path.write_text(audit.to_json())
    return path


def two_quarters(folder, before, now, reference="A", earlier_keys=None, **keys):
    """Audit decisions from (approved, rows) for each group, against an earlier such audit."""
    earlier = audit_counts(counted(**before), reference, **earlier_keys or {})
    previous = saved(earlier, folder / "last.json")
    return audit_counts(counted(**now), reference, previous=previous, **keys)


def changes(audit):
    return {change.group: change for change in audit.since.groups}


def finding_statuses(audit):
    return {change.id: change.status for change in audit.since.findings}


def gate(folder, **params):
    path = folder / "gate.yaml"
    path.write_text(yaml.safe_dump([{"type": "no_group_worse", "params": params}]))
    return path


def borrowers(rows=4000, seed=0, debt_shift=0.0):
    """Women mostly rent. `debt_shift` adds to their debt."""
    rng = np.random.default_rng(seed)
    is_female = rng.random(rows) < 0.5
    return pd.DataFrame(
        {
            "income": rng.normal(50, 10, rows).round(2),
            "debt": (rng.normal(3, 1, rows) + debt_shift * is_female).round(2),
            "housing": np.where(rng.random(rows) < 0.2 + 0.6 * is_female, "rent", "own"),
            "sex": np.where(is_female, "female", "male"),
        }
    )


class Lender:
    """A scoring model that may hold renting against an applicant."""

    classes_ = np.array(["bad", "good"])
    feature_names_in_ = np.array(["income", "debt", "housing"])

    def __init__(self, rent_penalty=0.0):
        self.rent_penalty = rent_penalty

    def predict_proba(self, frame):
        merit = (frame.income - 48) / 10 - (frame.debt - 3)
        merit -= self.rent_penalty * (frame.housing == "rent")
        good = 1 / (1 + np.exp(-merit.to_numpy(float)))
        return np.column_stack([1 - good, good])

    def predict(self, frame):
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]
