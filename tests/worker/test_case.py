"""One case of a model that gives grades."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from evenhand.analyses.counterfactuals.section import option_in_words
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from evenhand.text.vocabulary import Words
from evenhand.worker.case import examine

GRADES = ["decline", "review", "accept"]


def options_at(income, grades=GRADES, **keys):
    """The options, where an income of 30 gives the second of `grades`, and 60 the third."""
    frame = pd.DataFrame({"income": range(90)})
    model = DecisionTreeClassifier().fit(frame, [grades[value // 30] for value in frame.income])
    definition = definition_from({"order": GRADES} | keys)
    subject = prepare(definition, load_inputs(definition, Path(), model, frame))
    *_, case = examine(subject, income, {}, Executor(1))
    return case.options


def aims(options):
    return [(option.direction, option.changes.get("income")) for option in options]


@pytest.mark.parametrize("method", ["exact", "search"])
def test_two_grades_from_approval_there_is_a_way_to_it_too(method):
    options = options_at(10, counterfactuals={"method": method})
    assert aims(options) == [("approval", 60), ("better", 30)]
    words = option_in_words(options[0], Words(), has_approval=True)
    assert words.startswith("Approved as accept if income were 60, not 10.")


def test_no_way_is_added_where_the_next_grade_approves():
    assert aims(options_at(40)) == [("better", 60), ("worse", 29)]
    assert aims(options_at(70)) == [("worse", 59)]
    assert aims(options_at(10, favourable=["review", "accept"])) == [("better", 30)]


def test_a_change_that_skips_a_grade_is_listed_once():
    assert aims(options_at(10, grades=["decline", "accept", "review"])) == [("approval", 30)]


def test_approval_out_of_reach_is_said():
    approval, better = options_at(10, features={"income": {"max": 50}})
    assert better.changes == {"income": 30}
    words = option_in_words(approval, Words(), has_approval=True)
    assert words == "No permitted change gives approval; this is proved."
