"""Several columns as one reason, against Shapley values taken over every ordering."""

from itertools import islice, permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier

from evenhand import InputError
from evenhand.analyses.reasons.section import reasons_in_words, reasons_section
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from evenhand.worker.case import examine
from tests.helpers import audit, fitted

COLUMNS = ["debt_ratio", "housing_ratio", "net_income", "years_in_job"]
DEBT = "Debt-to-income too high"
TEXTS = {DEBT: ["debt_ratio", "housing_ratio"]}


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 4)).round(2), columns=COLUMNS)
    merit = frame @ [-1, -1, 1.3, 0.6] + frame.debt_ratio * frame.net_income
    return frame.assign(outcome=np.where(merit > 0, "good", "bad"), sex=["f", "m"] * 60)


@pytest.fixture(scope="module")
def trees(loans):
    boosted = GradientBoostingClassifier(n_estimators=15, max_depth=2, random_state=0)
    return boosted.fit(loans[COLUMNS], loans.outcome)


@pytest.fixture(scope="module")
def subject(trees, loans, tmp_path_factory):
    definition = definition_from({"favourable": "good", "reason_texts": TEXTS})
    folder = tmp_path_factory.mktemp("reasons")
    return prepare(definition, load_inputs(definition, folder, trees, loans))


@pytest.fixture(scope="module")
def combined(trees, loans):
    return audit(trees, loans, "reasons", groups=["sex"], reason_texts=TEXTS)


def shapley_values(model, row, background):
    totals = dict.fromkeys(COLUMNS, 0.0)
    orders = list(permutations(COLUMNS))
    for order in orders:
        mixed = background.copy()
        before = model.decision_function(mixed).mean()
        for column in order:
            mixed[column] = row[column]
            after = model.decision_function(mixed).mean()
            totals[column] += (after - before) / len(orders)
            before = after
    return totals


def test_contributions_are_added_before_they_are_ranked(combined, trees, loans):
    background = loans[COLUMNS]
    offset = 0
    for entry in combined.reasons[:12]:
        values = shapley_values(trees, loans.loc[entry.row], background)
        parts = [values.pop(column) for column in TEXTS[DEBT]]
        values[DEBT] = sum(parts)
        offset += min(parts) < 0 < max(parts)
        expected = sorted((name for name in values if values[name] < 0), key=values.get)
        assert [reason.feature for reason in entry.reasons] == expected
        given = [reason.attribution for reason in entry.reasons]
        assert given == pytest.approx([values[name] for name in expected], abs=1e-6)
    assert offset


def test_shares_count_the_text_once_and_print_it_as_written(combined):
    named = [[reason.feature for reason in entry.reasons] for entry in combined.reasons]
    shares = combined.reason_summary.shares
    assert shares.keys() == {DEBT, "net_income", "years_in_job"}
    assert shares[DEBT].value == pytest.approx(np.mean([DEBT in names for names in named]))
    chart = next(block for block in reasons_section(combined).blocks if block.kind == "chart")
    assert {point.label for point in chart.points} == {DEBT, "Net income", "Years in job"}


def test_one_case_gets_the_same_reasons(combined, subject, loans):
    entry = next(
        entry
        for entry in combined.reasons
        if {DEBT, "net_income"} == {reason.feature for reason in entry.reasons}
    )
    _, case = islice(examine(subject, entry.row, {}, Executor(1, None)), 2)
    lines = reasons_in_words(combined, case.reasons)
    assert lines == reasons_in_words(combined, entry.reasons)
    assert set(lines) == {DEBT, f"Net income is {loans.net_income[entry.row]}"}


def test_a_column_that_the_model_does_not_read_changes_nothing(trees, loans):
    plain = audit(trees, loans, "reasons")
    assert audit(trees, loans, "reasons", reason_texts={"Sex": "sex"}).reasons == plain.reasons


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"reason_texts": {"A": ["debt"], "B": ["debt"]}}, "listed twice, under 'A' and 'B'"),
        ({"reason_texts": {"A": ["debt", "debt"]}}, "'debt' is listed twice"),
        ({"reason_texts": {"A": []}}, "needs a text and its columns"),
        ({"reason_texts": {"A": ["dept"]}}, "no column 'dept'. Did you mean 'debt'?"),
        ({"reason_texts": {"income": ["debt"]}}, "also the name of an input"),
        ({"names": {"incom": "Pay"}}, "no column or grouping 'incom'. Did you mean 'income'?"),
    ],
)
def test_a_mistake_is_refused(model, frame, keys, message):
    with pytest.raises(InputError) as refusal:
        audit(model, frame, "groups", **keys)
    assert message in str(refusal.value)


def test_a_one_hot_set_is_listed_whole(frame):
    wide = pd.get_dummies(frame, columns=["housing"], dtype=int)
    model = fitted(wide, inputs=["income", "housing_free", "housing_own", "housing_rent"])
    with pytest.raises(InputError, match="List 'housing' instead"):
        audit(model, wide, "reasons", reason_texts={"Home": "housing_own"})
    result = audit(model, wide, "reasons", reason_texts={"Home": "housing"})
    assert result.reason_summary.shares.keys() == {"Home", "income"}
