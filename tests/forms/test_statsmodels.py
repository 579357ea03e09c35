"""Proofs about statsmodels results."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

from evenhand import InputError
from tests.counterfactuals.small_models import NUMBERS, small_data
from tests.forms.checks import SEEDS, check_proofs, generator, why_not_exact
from tests.helpers import audit
from tests.rules.helpers import change, verdicts

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

PLAIN = "target ~ count + rate + colour + grade"
SCALED = "target ~ I(count / 10 - 3) + standardize(Q('rate')) + C(colour, Sum) + grade - 1"
CURVED = "target ~ np.log1p(count) + C(np.digitize(count, [4, 7])) + I(rate ** 2) + colour + grade"


def binomial(link):
    return lambda formula, frame: smf.glm(formula, frame, family=sm.families.Binomial(link))


class Amounts:
    def __init__(self, result):
        self.result = result

    def predict(self, rows):
        return np.asarray(self.result.predict(rows))


class Classes(Amounts):
    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)

    def predict_proba(self, rows):
        shares = super().predict(rows)
        return np.c_[1 - shares, shares] if shares.ndim == 1 else shares


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("kind", "formula", "classes"),
    [
        (smf.logit, CURVED, 2),
        (smf.probit, SCALED, 2),
        (binomial(sm.families.links.CLogLog()), PLAIN, 2),
        (smf.mnlogit, PLAIN, 3),
        (smf.ols, SCALED, 0),
    ],
    ids=["logit", "probit", "binomial", "multinomial", "least squares"],
)
def test_formulas_against_brute_force(tmp_path, kind, formula, classes, seed):
    rng = generator(seed, formula, classes)
    frame = small_data(rng, classes, has_gaps=False, rows=200)
    frame["target"] = frame.target.mask(rng.random(200) < 0.3, rng.permutation(frame.target))
    result = kind(formula, frame).fit(disp=0)
    result.save(tmp_path / "model.pickle")
    model = Classes(result) if classes else Amounts(result)
    check_proofs(rng, frame, tmp_path / "model.pickle", model, classes)


@pytest.mark.parametrize("link", ["Logit", "Probit", "LogLog", "Cauchy"])
def test_columns_by_position_against_brute_force(tmp_path, link):
    frame = small_data(generator(0, link), 2, has_gaps=False)
    family = sm.families.Binomial(getattr(sm.families.links, link)())
    result = sm.GLM(frame.target, sm.add_constant(frame[NUMBERS], prepend=False), family).fit()
    grid = pd.MultiIndex.from_product([range(13), np.arange(11) / 10], names=NUMBERS).to_frame()
    is_approved = result.predict(grid.assign(const=1.0)) >= 0.3
    result.save(tmp_path / "model.pickle", remove_data=True)
    keys = {"favourable": 1, "approve_from": 0.3, "inputs": NUMBERS}
    search = {"method": "exact", "scale": "range", "sparsity": 0}
    found = audit(
        tmp_path / "model.pickle", frame, "counterfactuals", counterfactuals=search, **keys
    )
    assert len(found.counterfactuals) == len(frame)
    for entry in found.counterfactuals:
        own = frame.loc[entry.row, NUMBERS].astype(float)
        costs = ((grid - own).abs() / (frame[NUMBERS].max() - frame[NUMBERS].min())).sum(axis=1)
        assert entry.status == "optimal"
        assert entry.distance == pytest.approx(
            costs[is_approved == (entry.direction == "better")].min()
        )


def test_a_result_that_lost_its_names_with_its_data_asks_for_them(tmp_path):
    frame = small_data(generator(0), 2, has_gaps=False)
    result = sm.Logit(frame.target, sm.add_constant(frame[NUMBERS])).fit(disp=0)
    result.save(tmp_path / "model.pickle", remove_data=True)
    with pytest.raises(InputError, match="2 columns with no names"):
        audit(tmp_path / "model.pickle", frame, "groups", favourable=1)
    found = audit(tmp_path / "model.pickle", frame, "groups", favourable=1, inputs=NUMBERS)
    shares = result.predict(sm.add_constant(frame[NUMBERS]).to_numpy())
    assert found.scope.approved == (shares > 0.5).sum()


def test_a_saved_formula_that_needs_its_program_says_so(tmp_path):
    frame = small_data(generator(0), 2, has_gaps=False)
    result = smf.logit("target ~ pd.cut(count, [-1, 6, 12])", frame).fit(disp=0)
    result.save(tmp_path / "model.pickle")
    with pytest.raises(InputError, match=r"uses a name from the program that fitted it.*'pd'"):
        audit(tmp_path / "model.pickle", frame, "groups", favourable=1)


def test_a_scaled_amount_needs_no_grid(frame):
    frame["income"] = np.random.default_rng(0).uniform(0, 1e9, len(frame)).round(2)
    frame["target"] = (frame.income / 1e9 + frame.age / 50 > 1.4).astype(int)
    result = smf.logit("target ~ I(income / 1000000) + debt", frame).fit(disp=0)
    rules = change("income", "lowers_score") + change("income", "raises_score")
    assert [one.verdict for one in verdicts(result, frame, rules)] == ["proved", "violated"]


def test_a_formula_compiled_by_formulaic(monkeypatch):
    if not hasattr(statsmodels.formula, "options"):
        pytest.skip("This version of statsmodels has only patsy.")
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", "formulaic")
    rng = generator(0, "formulaic")
    frame = small_data(rng, 0, has_gaps=False)
    result = smf.ols("target ~ np.log1p(`count`) + rate + C(colour) + grade", frame).fit()
    check_proofs(rng, frame, result, Amounts(result), 0)


class OwnLogit(sm.Logit):
    pass


class Logit(sm.families.links.Logit):
    """A link of the user's own, under a known name."""


def doubled(values):
    return 2 * values


@pytest.mark.parametrize(
    ("kind", "formula", "reason"),
    [
        (smf.logit, "target ~ count * grade", "a term that combines 'count', 'grade'"),
        (smf.logit, "target ~ I(count * rate)", "a term that combines 'count', 'rate'"),
        (smf.logit, "target ~ count + doubled(rate)", "passes 'rate' through code"),
        (OwnLogit.from_formula, PLAIN, "OwnLogit is neither"),
        (binomial(Logit()), PLAIN, "Logit is neither"),
    ],
)
def test_what_is_not_a_known_sum_says_why(kind, formula, reason):
    frame = small_data(generator(0), 2, has_gaps=False, rows=200)
    result = kind(formula, frame).fit(disp=0)
    assert reason in why_not_exact(result, frame)
