"""Training with the groups, challengers, and the frontier."""

import io
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from xgboost import XGBClassifier

from evenhand.analyses.alternatives.candidate import fit_candidate
from evenhand.analyses.alternatives.frontier import choose, explore, frontier
from evenhand.analyses.alternatives.results import Aim, Trial, Variant
from evenhand.analyses.alternatives.training import TrialRows, balancing_weights
from evenhand.analyses.alternatives.trials import error_of_ratios
from evenhand.analyses.context import AuditContext
from evenhand.definition import Definition
from evenhand.report.csv_tables import table_rows
from evenhand.report.pdf import render_pdf
from evenhand.result import Audit
from evenhand.runtime.execution import Executor
from evenhand.stats.intervals import normal
from evenhand.subject.inputs import load_inputs
from tests.helpers import audit, finding, fitted, pdf_pages
from tests.planted import FEATURES, planted

ORIGINAL = Trial(variant=Variant(), auroc=0.9, ratio=0.5)
AIM = Aim(grouping="age", group="young", reference="old", approval_rate=0.4)


def trial(loss, ratio, variant=None, error=0.001):
    return Trial(
        variant=variant or Variant(),
        auroc=0.9 - loss,
        ratio=ratio,
        auroc_change=normal(-loss, error),
        ratio_change=normal(ratio - 0.5, 0.01),
    )


def rows_of(frame):
    is_young = (frame.age == "young").to_numpy()
    return TrialRows(
        frame, frame.outcome, (frame.outcome == "good").to_numpy(), is_young, ~is_young
    )


def ratio_of(approved, frame):
    rates = pd.Series(approved).groupby(frame.age).mean()
    return rates.young / rates.old


def searched(model, frame, groups=("age",), **settings):
    settings = {"candidates": 6, "max_loss": 0.05, "train_with_groups": True} | settings
    return audit(model, frame, "groups", groups=list(groups), alternatives=settings)


def test_the_frontier_is_what_nothing_beats():
    rng = np.random.default_rng(0)
    trials = [trial(rng.uniform(-0.01, 0.05), rng.uniform(0.3, 1.6)) for _ in range(80)]
    figures = [(one.auroc, min(one.ratio, 1 / one.ratio)) for one in trials]
    unbeaten = {
        index
        for index, (auroc, nearness) in enumerate(figures)
        if nearness > 0.5 and not any(a > auroc and n > nearness for a, n in figures)
    }
    assert set(frontier(ORIGINAL, trials)) == unbeaten


def test_the_choice_leaves_room_to_be_confirmed():
    trials = [trial(0.001, 0.6), trial(0.005, 0.7), trial(0.0099, 0.8), trial(0.02, 0.9)]
    assert choose(ORIGINAL, trials, 0.01) == 1
    assert choose(ORIGINAL, trials[2:], 0.01) == 0
    assert choose(ORIGINAL, trials[3:], 0.01) is None


def test_later_rounds_tune_and_mix_what_is_on_the_frontier():
    def outcome(variant):
        useless = len(set(variant.dropped) - {"helpful"})
        gain = 0.2 * variant.reweighting + 0.05 * ("helpful" in variant.dropped)
        return trial(0.01 * variant.reweighting**2 + 0.03 * useless, 0.5 + gain, variant)

    useless = [Variant(dropped=(f"other {number}",)) for number in range(40)]
    openings = [Variant(reweighting=1), Variant(dropped=("helpful",)), *useless]
    trials = explore(openings, lambda some: list(map(outcome, some)), ORIGINAL, 24, 0.01)
    variants = [one.variant for one in trials]
    assert len(set(map(repr, variants))) == len(variants) == 24
    assert Variant(dropped=("helpful",), reweighting=1) in variants
    assert len({variant.reweighting for variant in variants}) > 3


def test_a_lucky_trial_does_not_stop_the_weights_from_being_tuned():
    def outcome(variant):
        if variant == Variant(family="logistic"):
            return trial(-0.02, 0.95, variant)
        return trial(0.001 * variant.reweighting, 0.5 + 0.02 * variant.reweighting, variant)

    openings = [Variant(reweighting=1), Variant(family="logistic")]
    trials = explore(openings, lambda some: list(map(outcome, some)), ORIGINAL, 24, 0.01)
    assert max(one.variant.reweighting for one in trials) >= 4
    assert Variant(family="logistic", reweighting=1) in [one.variant for one in trials]


def test_weights_of_strength_one_make_group_and_outcome_independent():
    frame = planted(500, is_needless=False)
    rows = rows_of(frame)
    weights = balancing_weights(rows, 1)
    for side in (rows.members, rows.reference):
        assert np.average(rows.good, weights=weights * side) == pytest.approx(rows.good.mean())


def test_the_error_of_a_change_in_ratio_is_its_spread_over_samples():
    changes, errors = [], []
    for seed in range(300):
        frame = planted(800, seed)
        approvals = [(frame.skill + slope * frame.tenure > 0).to_numpy() for slope in (1, 0.3)]
        changes.append(ratio_of(approvals[1], frame) - ratio_of(approvals[0], frame))
        errors.append(error_of_ratios(approvals, (-1, 1), rows_of(frame)))
    assert np.mean(errors) == pytest.approx(np.std(changes), rel=0.12)


@pytest.mark.parametrize("favourable", [1, 0])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_penalised_booster_is_fairer_and_an_ordinary_model_without_the_group(library, favourable):
    frame = planted(1500, is_needless=False)
    frame["outcome"] = np.where(frame.outcome == "good", favourable, 1 - favourable)
    booster = XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1)
    if library == "lightgbm":
        booster = LGBMClassifier(n_estimators=40, num_leaves=8, n_jobs=1, verbose=-1)
    model = fitted(frame, booster, inputs=[*FEATURES, "age"])
    definition = Definition(label="outcome", favourable=favourable, groups=["age"])
    context = AuditContext(definition, load_inputs(definition, Path(), model, frame), Executor(1))
    fresh = planted(3000, seed=1)[[*FEATURES, "age"]]

    ratios = []
    for penalty in (0, 1.6):
        candidate = fit_candidate(context, Variant(dropped=("age",), penalty=penalty), AIM)
        loaded = joblib.load(io.BytesIO(candidate.content))
        chances = loaded.predict_proba(fresh[FEATURES])
        approved = chances[:, favourable] >= candidate.cut_off["approve_from"]
        assert approved.mean() == pytest.approx(0.4, abs=0.04)
        ratios.append(ratio_of(approved, fresh))
    assert ratios[1] > ratios[0] + 0.15
    assert b"evenhand" not in candidate.content
    raw = {"raw_score": True} if library == "lightgbm" else {"output_margin": True}
    assert chances[:, 1] == pytest.approx(expit(loaded.predict(fresh[FEATURES], **raw)), abs=1e-5)
    assert audit(loaded, frame, "groups", groups=["age"], favourable=favourable).groups


def test_a_model_that_helps_one_group_and_harms_another_says_so():
    frame = planted(4000, is_needless=False)
    # The people whom a fairer model is the first to decline.
    is_exposed = (frame.age == "old") & (frame.skill + frame.tenure).between(-1.5, 0.2)
    frame["region"] = np.where(is_exposed, "north", "south")
    groups = ["age", {"column": "region", "reference": "south"}]
    result = searched(fitted(frame, inputs=FEATURES), frame, groups, group="young")
    search = result.alternatives
    assert search.is_confirmed
    assert search.trials[search.chosen].variant.reweighting
    detail = finding(result, "alternatives").detail
    assert "It lowers the ratio for" in detail
    assert "Training with the groups was chosen" in detail
    assert "A penalty on the gap was not tried" in detail

    for point in search.frontier:
        by_age = [movement for movement in point.movements if movement.grouping == "age"]
        assert sum(one.n for one in by_age) == search.confirming_rows
        assert sum(one.gain for one in by_age) == sum(one.lose for one in by_age) > 0
    rows = table_rows(result)["alternatives.csv"]
    assert list(rows[0])[:4] == ["model", "auroc", "ratio", "problem"]
    assert len(rows) == len(search.trials) + 1
    assert rows[search.chosen + 1]["confirming_ratio"] == search.changes[1].after
    assert Audit.from_json(result.to_json()) == result
    printed = " ".join(pdf_pages(render_pdf(result)))
    assert "trained with the groups, and decides without them. It lowers the ratio" in printed
    assert "Who gains and who loses" in printed


def test_a_model_that_cannot_be_refitted_gets_challengers():
    class Sealed:
        classes_ = ("bad", "good")
        feature_names_in_ = ("skill", "tenure")

        def predict_proba(self, rows):
            chance = expit(3 * rows.skill + 3 * rows.tenure)
            return np.column_stack([1 - chance, chance])

        def predict(self, rows):
            return np.where(self.predict_proba(rows)[:, 1] > 0.5, "good", "bad")

    result = searched(Sealed(), planted(1500), candidates=3, train_with_groups=False)
    search = result.alternatives
    assert search.is_confirmed
    assert all(one.variant.family != "same" for one in search.trials)
    assert "the others are challengers" in finding(result, "alternatives").detail
    rows = table_rows(result)["alternatives.csv"]
    assert [row["is_challenger"] for row in rows] == [False, True, True, True]
    assert rows[0]["model"] == "the original"


def test_a_model_that_takes_no_weights_has_a_challenger_reweighted():
    frame = planted(400)
    result = searched(fitted(frame, KNeighborsClassifier(), FEATURES), frame, candidates=1)
    assert result.alternatives.trials[0].variant == Variant(family="challenger", reweighting=1)
    assert result.alternatives.trials[0].problem is None


def test_a_number_for_which_lower_is_better_is_reweighted_towards_equal_rates():
    frame = planted(1500)
    frame["outcome"] = -(frame.skill + frame.tenure + planted(1500, seed=1).skill)
    model = fitted(frame, LinearRegression(), FEATURES)
    keys = {"favourable": "lower", "decline_above": 0, "groups": ["age"]}
    settings = {"candidates": 1, "train_with_groups": True}
    search = audit(model, frame, "groups", alternatives=settings, **keys).alternatives
    assert search.original.auroc > 0.8
    assert search.trials[0].ratio > search.original.ratio
