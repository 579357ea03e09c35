"""Proofs that say less than they seem to, and rules over dates and infinite values."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from evenhand import InputError
from evenhand.analyses.rules.binding import bind_rules
from evenhand.analyses.rules.verifier import verify
from evenhand.runtime.execution import Executor
from tests.helpers import Rules, fitted, pdf_pages
from tests.rules.helpers import (
    change,
    context_of,
    rules_from,
    typed,
    verdicts,
    write_rules,
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["age >= 18", "income > 0", "age < 18 => debt > 3", "age + debt > 17", "true"]
)
def test_a_rule_that_the_domain_makes_true_is_marked(model, frame, text):
    black_box = Rules(lambda rows: rows.income > 45)
    for any_model in (model, black_box):
        (result,) = verdicts(any_model, frame, typed(text), uses_rows=True)
        assert result.verdict == "proved"
        assert result.is_true_of_domain


def test_a_rule_that_the_model_makes_true_is_not_marked(model, frame):
    (result,) = verdicts(model, frame, typed("income > 30 or debt < 4.5"), uses_rows=True)
    assert result.verdict == "proved"
    assert not result.is_true_of_domain
    assert result.reason is None


def test_a_change_that_no_row_can_make_is_marked(model, frame):
    rich = typed("income > 500")[0]["constraint_formula"]
    rules = [change("income", "raises_score", "good")[0] | {"entering": rich}]
    rules += change("debt", "changes_score", "good")
    for result in verdicts(model, frame.assign(debt=2.0), rules, uses_rows=True):
        assert result.is_true_of_domain
        assert result.is_vacuous


TIED_TO_AGE = {
    "age_and_more": lambda f: f.age * f.debt / f.income,
    "product": lambda f: f.age * f.debt / 100,
    "rounded_ratio": lambda f: (f.income / f.age).round(2),
    "birth_year": lambda f: 2005 - f.age - f.index % 2,
}


@pytest.mark.slow
@pytest.mark.parametrize("tied", TIED_TO_AGE)
@pytest.mark.parametrize("reads_age", [False, True])
def test_a_proof_names_the_input_that_goes_with_its_feature(frame, tied, reads_age):
    frame = frame.assign(**{tied: TIED_TO_AGE[tied]})
    model = fitted(frame, inputs=["age", tied] if reads_age else [tied])
    model[-1].coef_[0] = 1
    (result,) = verdicts(model, frame, change("age", "lowers_score", "good"), uses_rows=True)
    assert result.verdict == "proved"
    assert f"the model reads {tied}, which the rule holds fixed" in result.reason
    assert "by construction" not in result.reason


def test_a_factor_of_an_unread_product_is_not_named(frame):
    frame = frame.assign(age_x_debt=frame.age * frame.debt)
    model = fitted(frame, inputs=["age", "debt", "income"])
    model[-1].coef_[0] = 1
    (result,) = verdicts(model, frame, change("age", "lowers_score", "good"), uses_rows=True)
    assert result.verdict == "proved"
    assert result.reason is None


def test_the_mark_and_the_range_reach_the_terminal_the_json_and_the_pdf(run, files, frame):
    rules = write_rules(files / "rules.json", "good", "age >= 18")
    span = f"age: {frame.age.min()} to {frame.age.max()}"
    data = ("--data", files / "applicants.csv")
    _, text = run("verify", files / "model.joblib", rules, *data, "--json", files / "out.json")
    assert f"true of the domain alone ({span}" in text
    (entry,) = json.loads((files / "out.json").read_text())
    assert entry["is_true_of_domain"]
    assert entry["is_vacuous"]

    settings = (files / "audit.yaml").read_text() + "sections: groups\nspecs: rules.json\n"
    (files / "audit.yaml").write_text(settings)
    run("audit", files / "audit.yaml", "--out", files / "out")
    printed = " ".join(pdf_pages((files / "out" / "report.pdf").read_bytes()))
    assert "holds, but that says little" in printed
    assert f"true of the domain alone ({span}" in printed


def test_a_proof_that_ran_out_of_time_is_tried_again(model, frame, tmp_path):
    rules = rules_from(typed("income > 30 or debt < 4.5"))
    bound = bind_rules(rules, context_of(model, frame, rules))
    executor = Executor(1, cache=tmp_path)

    def verdict_within(seconds):
        return verify(bound, executor, seconds).results[0].verdict

    assert verdict_within(0) == "unknown"
    assert verdict_within(60) == "proved"
    assert verdict_within(0) == "proved"


def test_a_column_that_custom_code_is_sent_is_not_unread_by_construction(frame):
    box = Rules(lambda rows: rows.income > 45)
    (result,) = verdicts(box, frame, change("sex", "changes_decision"), uses_rows=True)
    assert result.verdict == "unknown"


def test_a_column_read_through_others_is_not_proved_irrelevant(frame):
    frame = frame.assign(title=np.where(frame.sex == "male", "mr", "ms"))
    rule = change("sex", "changes_decision")
    with pytest.raises(InputError, match="reads 'sex' as 'title'"):
        verdicts(fitted(frame, inputs=["income", "title"]), frame, rule, uses_rows=True)

    model = fitted(frame, inputs=["income", "sex", "title"])
    model[-1].coef_[0, 1:] = [0, 0, 5, -5]
    (result,) = verdicts(model, frame, rule, uses_rows=True)
    assert result.verdict == "unknown"
    assert "also reads title" in result.reason


def test_a_proof_says_when_a_missing_value_has_the_effect_that_values_do_not():
    frame = pd.DataFrame({"x": [1, 2, 3, np.nan] * 10, "y": np.arange(40) % 3})
    model = DecisionTreeClassifier().fit(frame, frame.x.isna().astype(int))
    (result,) = verdicts(model, frame, change("x", "changes_decision"), uses_rows=True)
    assert result.verdict == "proved"
    assert "missing value, which it does not cover, has that effect on 40 rows" in result.reason


def ratios():
    """Rows whose cover is infinite where there is no debt to divide by."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"cover": rng.integers(1, 50, 200) / 10, "debt": rng.integers(9, size=200)}
    )
    frame.loc[:39, ["cover", "debt"]] = [np.inf, 0]
    return frame


def test_an_infinite_value_is_not_taken_for_the_number_that_stands_for_it():
    frame = ratios()
    model = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1)
    model.fit(frame, (frame.debt < 4).astype(int))
    texts = ["cover < 1000", "2 * cover + debt < 1000", "cover > 0", "debt < 4"]
    rules = [rule for text in texts for rule in typed(text, "1")]
    results = verdicts(model, frame, rules, uses_rows=True)
    assert [result.verdict for result in results] == ["violated", "violated", "unknown", "proved"]
    assert results[0].counterexample["cover"] == "inf"


def test_a_rule_that_only_an_infinite_value_breaks_is_not_proved():
    frame = ratios()
    steps = make_column_transformer((FunctionTransformer(np.isinf), ["cover"]))
    model = make_pipeline(steps, DecisionTreeClassifier())
    model.fit(frame, np.isinf(frame.cover).astype(int))
    assert model.predict(pd.DataFrame({"cover": [np.inf], "debt": [5]})) == [1]
    (result,) = verdicts(model, frame, typed("debt < 1", "1"), uses_rows=True)
    assert result.verdict != "proved"


def test_minus_infinity_in_a_list_is_not_read_as_infinity():
    frame = ratios()
    model = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1)
    model.fit(frame, (frame.debt < 4).astype(int))
    (result,) = verdicts(model, frame, typed("cover not in (-inf)", "1"), uses_rows=True)
    assert result.rows_breaking == 0


def as_days(frame):
    return pd.DataFrame({"days": (pd.to_datetime(frame.opened) - pd.Timestamp("2021")).dt.days})


@pytest.mark.parametrize("as_text", [False, True])
def test_rules_compare_dates_with_dates(as_text):
    dates = pd.Series(pd.date_range("2021-01-01", "2021-12-31", freq="7D"))
    frame = pd.DataFrame({"opened": dates.dt.strftime("%Y-%m-%d") if as_text else dates})
    model = make_pipeline(FunctionTransformer(as_days), LogisticRegression())
    model.fit(frame, np.where(dates < "2021-07-01", "good", "bad"))
    model[-1].coef_[:] = -1
    model[-1].intercept_[:] = 58.5
    texts = ['opened < "2021-03-01"', 'opened < "2021-02-28"', 'opened != "2021-03-01"']
    rules = [rule for text in texts for rule in typed(text)]
    rules += change("opened", "raises_score", "good")
    results = verdicts(model, frame, rules, uses_rows=True)
    assert [result.verdict for result in results] == ["proved", "violated", "proved", "proved"]
    assert results[1].counterexample == {"opened": "2021-02-28"}
    assert "opened is under 2021-03-01" in results[0].rule
    with pytest.raises(InputError, match="holds dates"):
        verdicts(model, frame, typed("opened > 2020"))


def test_verify_takes_the_cut_off_from_the_settings(run, files):
    rules = write_rules(files / "rules.json", "good", "income > 30 or debt < 4.5")
    (files / "lenient.yaml").write_text("favourable: good\napprove_from: 0.0001\n")
    command = ("verify", files / "model.joblib", rules, "--data", files / "applicants.csv")
    command += ("--settings", files / "lenient.yaml")
    _, text = run(*command)
    assert "violated" in text
    status, text = run(*command, "--decline-above", "0.5")
    assert status == 0, text


def test_verify_without_data_ignores_how_data_is_read(run, files):
    rules = write_rules(files / "rules.json", "good", "income > 0 or debt < 0")
    (files / "sheet.yaml").write_text("read: {sheet: loans, missing: [1, 2]}\n")
    status, text = run("verify", files / "model.joblib", rules, "--settings", files / "sheet.yaml")
    assert status == 0, text
