import pytest

from tests.pinned.cases import CASES
from tests.pinned.pins import differences, library_versions, read_pin, results_of


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_an_audit_gives_its_pinned_results(name, tmp_path):
    pinned = read_pin(name)
    if pinned["libraries"] != library_versions():
        pytest.skip("The results were pinned with other versions of the libraries.")
    found = results_of(CASES[name](tmp_path), tmp_path)
    assert list(differences(pinned, found))[:10] == []


@pytest.mark.parametrize(
    "found", [{"a": [1.0, "x"]}, {"a": [1.001, "x"], "b": 1}, {"b": 1, "a": [1.0, "x"]}]
)
def test_a_lost_changed_or_moved_value_is_a_difference(found):
    assert list(differences({"a": [1.0, "x"], "b": 1}, found))
