"""A seeded simulation of how often an alternative is confirmed that is not truly better."""

import io
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.measuring import print_table
from evenhand.analyses.alternatives.analysis import ALTERNATIVES
from evenhand.analyses.alternatives.candidate import fit_candidate
from evenhand.analyses.alternatives.results import parity
from evenhand.analyses.context import AuditContext
from evenhand.analyses.stored import AnalysisResults
from evenhand.definition import Definition
from evenhand.runtime.execution import Executor
from evenhand.stats.auroc import binary_auroc
from evenhand.subject.inputs import load_inputs

AUDITS = 100
ROWS = 3000
FRESH_ROWS = 200_000
FEATURES = ["skill", "tenure", "noise"]
# By world: how far the group lags in tenure, how much that counts, and the allowed loss.
WORLDS = {
    "Equal groups": (0, 1, 0.01),
    "A gap that cannot narrow for free": (1, 1, 0),
    "A gap that can narrow at a cost": (1, 1, 0.01),
}


def people(rows, lag, effect, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, len(FEATURES))), columns=FEATURES)
    is_behind = rng.random(rows) < 0.4
    frame["tenure"] -= lag * is_behind
    is_good = 1.5 * frame.skill + effect * frame.tenure + rng.logistic(size=rows) > 0
    return frame.assign(group=np.where(is_behind, "behind", "ahead"), good=is_good.astype(int))


def true_figures(model, fresh, share):
    """A model's AUROC and its nearness to equal rates, on so many people that they are known."""
    scores = model.predict_proba(fresh[model.feature_names_in_])[:, 1]
    rates = pd.Series(scores > np.quantile(scores, 1 - share)).groupby(fresh.group).mean()
    return binary_auroc(fresh.good.to_numpy(bool), scores), parity(rates.behind / rates.ahead)


def one_audit(lag, effect, max_loss, fresh, seed):
    """Whether a model was confirmed, and whether its file is truly no fairer or loses too much."""
    frame = people(ROWS, lag, effect, seed)
    model = LogisticRegression().fit(frame[FEATURES], frame.good)
    # A named group is tested without adjustment, which is the harder case.
    settings = {
        "candidates": 12,
        "max_loss": max_loss,
        "train_with_groups": True,
        "group": "behind",
    }
    groups = [{"column": "group", "reference": "ahead"}]
    definition = Definition(label="good", favourable=1, groups=groups, alternatives=settings)
    inputs = load_inputs(definition, Path(), model, frame)
    context = AuditContext(definition, inputs, Executor(jobs=1))
    search = ALTERNATIVES.run(context, AnalysisResults()).alternatives
    if not search.is_confirmed:
        return False, False
    candidate = fit_candidate(context, search.trials[search.chosen].variant, search.aim)
    auroc, nearness = true_figures(model, fresh, search.approval_rate)
    other = joblib.load(io.BytesIO(candidate.content))
    new_auroc, new_nearness = true_figures(other, fresh, search.approval_rate)
    return True, new_nearness <= nearness or auroc - new_auroc > max_loss


def main():
    rows = []
    for name, (lag, effect, max_loss) in WORLDS.items():
        fresh = people(FRESH_ROWS, lag, effect, seed=AUDITS)
        audits = [one_audit(lag, effect, max_loss, fresh, seed) for seed in range(AUDITS)]
        rows.append([name, max_loss, AUDITS, *np.sum(audits, axis=0)])
    print_table(["World", "Allowed loss", "Audits", "Confirmed", "Of which not truly better"], rows)


if __name__ == "__main__":
    main()
