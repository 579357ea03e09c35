"""The search for a less discriminatory model."""

import io
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from evenhand.analyses.alternatives.candidate import fit_candidate
from evenhand.analyses.alternatives.findings import alternative_finding, variant_in_words
from evenhand.analyses.alternatives.proposals import propose
from evenhand.analyses.alternatives.results import Aim, Trial, Variant
from evenhand.analyses.alternatives.section import trial_table, variant_title
from evenhand.analyses.alternatives.variants import build
from evenhand.analyses.context import AuditContext
from evenhand.definition import Definition
from evenhand.report.csv_tables import table_rows
from evenhand.report.pdf import render_pdf
from evenhand.result import Audit, words_of
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.text.vocabulary import Words
from tests.helpers import Rules, audit, finding, fitted, pdf_pages
from tests.planted import FEATURES, planted


def searched(frame, model=None, **settings):
    model = model or fitted(frame, inputs=FEATURES)
    return audit(
        model,
        frame,
        "groups",
        groups=["age"],
        alternatives={"candidates": 10, "max_loss": 0.03} | settings,
    )


@pytest.mark.slow
def test_a_planted_better_model_is_found_saved_and_really_better(run, tmp_path):
    frame = planted(3000)
    fresh = planted(5000, seed=1)
    frame.to_csv(tmp_path / "data.csv", index=False)
    model = fitted(frame, inputs=[*FEATURES, "age"])
    joblib.dump(model, tmp_path / "model.joblib")
    keys = (
        "data: data.csv\nmodel: model.joblib\nlabel: outcome\nfavourable: good\ngroups: "
        "[age]\nsections: groups\n"
    )
    (tmp_path / "audit.yaml").write_text(keys + "alternatives: {candidates: 10, max_loss: 0.04}")
    _, text = run("audit", tmp_path / "audit.yaml", "--out", tmp_path, "--jobs", 1)
    assert "Another model moves the ratio" in " ".join(text.split())
    assert "alternative.joblib approves the same share with approve_from: 0." in text
    pages = pdf_pages((tmp_path / "report.pdf").read_bytes())
    assert "A less discriminatory model was found" in " ".join(pages)
    assert "Performance against the impact ratio" in " ".join(pages)
    assert b"evenhand" not in (tmp_path / "alternative.joblib").read_bytes()
    candidate = joblib.load(tmp_path / "alternative.joblib")
    assert not {"age", "tenure"} & set(candidate.feature_names_in_)

    def impact_ratio(scores):
        is_approved = pd.Series(scores > np.quantile(scores, 0.6))
        rates = is_approved.groupby(fresh.age).mean()
        return rates.young / rates.old

    before = model.predict_proba(fresh[model.feature_names_in_])[:, 1]
    after = candidate.predict_proba(fresh[candidate.feature_names_in_])[:, 1]
    assert impact_ratio(after) > impact_ratio(before) + 0.1
    assert roc_auc_score(fresh.outcome, before) - roc_auc_score(fresh.outcome, after) < 0.04


def test_a_fairer_model_whose_loss_may_pass_the_limit_is_neither_confirmed_nor_denied():
    frame = planted(3000)
    result = searched(frame, fitted(frame, inputs=[*FEATURES, "age"]))
    change = result.alternatives.changes[0].difference
    assert change.low < -0.03 < change.value
    assert not result.alternatives.is_confirmed
    said = finding(result, "alternatives")
    assert said.level == "caution"
    assert said.headline.startswith("Another model narrowed the gap")
    assert "could not confirm it" in result.summary[0].model_dump_json()

    unchosen = result.alternatives.model_copy(update={"chosen": None, "changes": ()})
    said = alternative_finding(unchosen, words_of(result))
    assert said.headline.startswith("Another model narrowed the gap")
    assert "not the model chosen for the test" in said.detail


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_none_is_found_where_the_driver_is_needed(seed):
    result = searched(planted(1000, seed, is_needless=False), max_loss=0.002)
    assert not result.alternatives.is_confirmed
    assert len(result.alternatives.trials) == 10
    said = finding(result, "alternatives")
    assert "No less discriminatory model was found" in said.headline
    assert "without training with the groups" in said.headline
    assert "neither reweighting nor a penalty" in said.detail
    assert not any(trial.variant.trains_with_groups for trial in result.alternatives.trials)
    assert "reweighting and penalties were not tried" in result.summary[0].model_dump_json()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pipeline", "native categories", "array"])
def test_every_variant_fits_and_ignores_what_it_drops(kind):
    frame = planted(200).astype({"colour": "category"} if kind == "native categories" else {})
    columns = FEATURES[:3] if kind == "array" else FEATURES
    if kind == "pipeline":
        model = fitted(frame, inputs=FEATURES)
    else:
        inputs = frame[columns].to_numpy() if kind == "array" else frame[columns]
        model = HistGradientBoostingClassifier(max_iter=3).fit(inputs, frame.outcome)
    keys = {"label": "outcome", "favourable": "good", "groups": ["age"], "excluded": ["decoy"]}
    definition = Definition(inputs=columns, **keys)
    context = AuditContext(definition, load_inputs(definition, Path(), model, frame), Executor(1))
    subject = context.subject
    drivers = [name for name in columns[::-1] if name != "decoy"]
    variants = propose(subject, drivers, [], train_with_groups=True)[:18]
    for way in ("coarsened", "capped", "banded", "reweighting", "settings"):
        assert any(getattr(variant, way) for variant in variants)
    aim = Aim(grouping="age", group="young", reference="old", approval_rate=0.4)
    for variant in variants:
        content = fit_candidate(context, variant, aim).content
        assert b"evenhand" not in content
        candidate = joblib.load(io.BytesIO(content))
        assert set(candidate.feature_names_in_) == set(columns) - {"decoy", *variant.dropped}
        assert len(candidate.predict(frame[list(build(subject, variant).inputs)])) == 200


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("labels", "the data has no outcomes"),
        ("scores", "gives no scores"),
        ("rows", "too few known outcomes to choose on one half and confirm on the other"),
    ],
)
def test_what_is_missing_is_said_and_the_rest_still_runs(change, reason):
    frame = planted(400)
    if change == "labels":
        model = fitted(frame, inputs=FEATURES)
        frame = frame.drop(columns="outcome")
    elif change == "scores":
        model = Rules(lambda rows: rows.tenure > 0)
    else:
        model = fitted(frame, inputs=FEATURES)
        frame = frame.assign(outcome=frame.outcome.where(frame.index < 45))
    small_n = {"rows": 5, "per_outcome": 1}
    result = audit(model, frame, "groups", groups=["age"], alternatives=True, small_n=small_n)
    assert result.alternatives is None
    assert result.groups
    assert any(reason in gap.text for gap in result.not_assessed if gap.id == "alternatives")


@pytest.mark.slow
def test_a_reference_that_is_behind_is_helped_too_and_the_protected_input_is_named():
    frame = planted(1500)
    frame.loc[(frame.age == "young") & (frame.decoy > 3.5), "outcome"] = "bad"
    keys = {
        "groups": [{"column": "age", "reference": "young"}],
        "alternatives": {"candidates": 4, "max_loss": 0.2},
    }
    result = audit(fitted(frame, inputs=["skill", "colour", "age"]), frame, "drivers", **keys)
    assert result.alternatives.is_confirmed
    assert "without age" in finding(result, "alternatives").detail
    assert result.drivers[0].group == "young"
    assert result.drivers[0].feature == "age"


def test_variants_that_differ_anywhere_have_different_names():
    variants = [
        Variant(dropped=("rent", "rates")),
        Variant(dropped=("rent and rates",)),
        Variant(dropped=("rent",), coarsened=("rates",)),
        Variant(dropped=("rent, with rates coarsened",)),
        Variant(capped=("rent",)),
        Variant(banded=("rent",)),
        Variant(reweighting=0.5),
        Variant(reweighting=1),
        Variant(penalty=1),
        Variant(settings={"vote__first__C": 0.1}),
        Variant(settings={"vote__second__C": 0.1}),
    ]
    assert len(set(map(variant_in_words, variants))) == len(variants)
    assert len({variant_title(variant, Words()) for variant in variants}) == len(variants)


def test_every_dropped_column_is_named_in_the_table_the_csv_and_the_pdf():
    saved = Audit.from_json((Path(__file__).parents[1] / "report" / "format_2.json").read_bytes())
    shared = tuple(f"protected_column_{number}" for number in range(12))
    lasts = ["savings", "tenure", "arrears"]
    trials = [Trial(variant=Variant(dropped=(*shared, last)), auroc=0.7, ratio=1) for last in lasts]
    alternatives = saved.alternatives.model_copy(update={"trials": tuple(trials), "chosen": None})
    result = saved.model_copy(update={"alternatives": alternatives})
    names = [f"the same model without {', '.join(shared)} and {last}" for last in lasts]
    titles = [name.replace("_", " ").capitalize() for name in names]
    assert [row[0].text for row in trial_table(alternatives, Words()).rows[1:]] == titles
    assert [row["model"] for row in table_rows(result)["alternatives.csv"][1:]] == names
    printed = " ".join(pdf_pages(render_pdf(result)))
    assert all(title in printed for title in titles)
