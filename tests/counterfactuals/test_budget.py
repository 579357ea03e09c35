"""Large models: what the budget leaves out, and that the report says so."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import evenhand
from evenhand.analyses.counterfactuals import budget, searcher
from evenhand.analyses.counterfactuals.budget import DEFAULT_ROWS, FEWEST_ROWS, MEAN_WORK, Budget
from evenhand.analyses.counterfactuals.section import search_in_words
from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.exact import tree_building
from evenhand.exact.form import Cells, passing_table
from evenhand.exact.size import ModelSize
from evenhand.exact.tree_building import TreeBuilder, cell_set
from tests.helpers import audit, finding


def budget_of(leaf_counts, features, **settings):
    size = ModelSize(is_readable=True, leaf_counts=leaf_counts)
    return Budget(size, CounterfactualSettings(**settings), features, first_brood=18 * features)


@pytest.fixture(scope="module")
def book():
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdef"))
    outcome = np.where(inputs.sum(axis=1) + rng.normal(size=400) > 0, "good", "bad")
    model = RandomForestClassifier(15, random_state=0).fit(inputs, outcome)
    return model, inputs.assign(outcome=outcome, sex=rng.choice(["f", "m"], 400))


def search(book, **settings):
    return audit(*book, "counterfactuals", groups=["sex"], counterfactuals=settings)


def test_rows_fall_as_models_grow_and_ordinary_ones_keep_all():
    rows = [budget_of((31,) * trees, 50).rows for trees in (100, 1000, 3000, 100_000)]
    assert rows[0] == DEFAULT_ROWS > rows[1] > rows[2] > rows[3] == FEWEST_ROWS
    assert budget_of((), 500).rows == DEFAULT_ROWS


def test_a_wide_chunk_fits_in_memory_and_is_the_same_for_either_search():
    wide = budget_of((31,) * 1000, 200)
    assert 8 * wide.chunk_goals * wide.first_brood * 200 < 250e6
    assert wide.chunk_goals == budget_of((31,) * 1000, 200, method="search").chunk_goals


def test_one_case_and_the_exact_method_get_the_whole_budget():
    forest = budget_of((2500,) * 100, 30)
    assert forest.mean_work(forest.rows) < MEAN_WORK == forest.mean_work(1)
    assert budget_of((2500,) * 100, 30, method="exact").mean_work(2000) == MEAN_WORK


@pytest.mark.parametrize("passes", [(3000, 6000), (15_000, 20_000)])
def test_an_unproved_row_is_never_farther_than_under_the_genetic_search(book, monkeypatch, passes):
    monkeypatch.setattr(searcher, "PASSES", passes)
    hurried = search(book, rows=30)
    evolved = search(book, rows=30, method="search")
    assert {"found", "optimal"} == set(hurried.search.statuses)
    for entry, rival in zip(hurried.counterfactuals, evolved.counterfactuals, strict=True):
        assert entry.row == rival.row
        assert entry.lower_bound <= entry.distance <= rival.distance * (1 + 1e-8)


def test_the_report_states_the_smaller_sample_the_share_proved_and_the_gap(book, monkeypatch):
    monkeypatch.setattr(searcher, "PASSES", (3000,))
    monkeypatch.setattr(budget, "SEARCH_STEPS", 1)
    monkeypatch.setattr(budget, "FEWEST_ROWS", 40)
    result = search(book)
    found = [entry for entry in result.counterfactuals if entry.status == "found"]
    gap = 1 - sum(entry.lower_bound for entry in found) / sum(entry.distance for entry in found)
    assert result.search.rows == 40
    for text in (search_in_words(result, result.search), finding(result, "scores").detail):
        assert "smaller sample than usual" in text
        assert f"{1 - len(found) / 40:.1%} of the searches ended in a proof" in text
        assert f"up to {gap:.1%} smaller" in text


def test_trees_too_large_to_lower_are_searched_by_trial_and_error(book, monkeypatch):
    monkeypatch.setattr(tree_building, "MAX_LEAVES", 100)
    summary = search(book, rows=3).search
    assert (summary.method, summary.statuses) == ("search", {"found": 3})
    assert "too large" in summary.reason


def test_tests_hold_any_set_of_cells_and_runs_take_no_words_of_their_own():
    rng = np.random.default_rng(0)
    cells = np.arange(201)
    ends = np.sort(rng.integers(1, 201, (300, 2)))
    runs = (ends[:, :1] <= cells) & (cells <= ends[:, 1:])
    runs[::2, 0] = True
    members = np.vstack([runs, rng.random((5, 201)) < 0.5, cells == 0])
    sets = [sum(1 << cell for cell in np.flatnonzero(row).tolist()) for row in members]

    builder = TreeBuilder([Cells(cells[1:], cells[1:], has_missing=True)])
    tests = [builder.test(0, one) for one in sets]
    builder.add_node(0, 0, 0)
    builder.make_leaf(0, builder.anything)
    trees = builder.finish()
    assert [builder.cells_of(test) for test in tests] == sets
    assert [cell_set(trees, test) for test in tests] == sets
    assert (passing_table(trees, np.array(tests), cells) == members).all()
    assert len(trees.mask_words) == 4 * (2 + 5 + 1)


def test_threads_that_share_the_hard_rows_change_no_answer(book, monkeypatch):
    monkeypatch.setattr(searcher, "PASSES", (100, 3000, 20_000, 30_000))
    model, frame = book
    keys = {"sections": "counterfactuals", "counterfactuals": {"rows": 30}, "groups": "sex"}
    alone, shared = (
        evenhand.audit(model, frame, label="outcome", favourable="good", jobs=jobs, **keys)
        for jobs in (1, 3)
    )
    assert {"found", "optimal"} == set(alone.search.statuses)
    assert shared.counterfactuals == alone.counterfactuals
