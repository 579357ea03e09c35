"""Saved remarks, as the report prints them."""

import pytest

from evenhand.text.retelling import retold
from evenhand.text.vocabulary import TERMS, Words

WORDS = Words(
    terms=TERMS["lending"],
    names={"ltv": "Loan to value", "score": "Bureau score"},
    features=("ltv", "score", "marital-status", "debt_ratio", "rows"),
)


@pytest.mark.parametrize(
    ("saved", "printed"),
    [
        ("A higher score never lowers the score.", "A higher Bureau score never lowers the score."),
        ("'ltv' and debt_ratio have no values", "Loan to value and debt ratio have no values"),
        ("marital-status is 'never_married'", "marital status is never married"),
        ("job is one of 'none or other', 'ltv cap'", "job is one of (none or other), ltv cap"),
        ("the model's answer isn't 'd'Ivoire'", "the model's answer isn't d'Ivoire"),
        ("rows is over 3 in a row", "rows is over 3 in an applicant"),
        ("in steps of 1e-05 up to 4.05e+04", "in steps of 0.00001 up to 40500"),
        ("MLPClassifier failed (TypeError: no)", "MLP classifier failed (no)"),
    ],
)
def test_a_remark_is_retold(saved, printed):
    assert retold(saved, WORDS) == printed


def test_people_and_decisions_follow_the_use():
    printed = retold("1 row of 20 rows is approved", Words(TERMS["hiring"]))
    assert printed == "1 candidate of 20 candidates is selected"


def test_a_printed_name_is_not_renamed_again():
    once = retold("a higher score, and 'ltv'", WORDS)
    assert retold(once, WORDS) == once == "a higher Bureau score, and Loan to value"
