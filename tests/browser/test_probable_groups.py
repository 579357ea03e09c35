import pytest

from tests.groups.test_probable_groups import decided

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_probabilities_and_weights_go_from_an_upload_to_the_groups_page(visitor, tmp_path):
    frame = decided([0.7, 0.4, 0.7], rows=1500).round(3)
    frame.assign(sample_weight=1 + frame.index % 3).to_csv(tmp_path / "bisg.csv", index=False)
    visitor.open()
    visitor.upload("Evaluation data", tmp_path / "bisg.csv")
    visitor.sees("Name of the probable grouping")
    visitor.run_audit()
    visitor.sees("Black people are approved")
    visitor.go_to("Groups")
    visitor.sees("weighted by sample weight")
    visitor.sees("The intervals do not cover any error in the probabilities")
    visitor.unfold("Counts and intervals")
    visitor.sees("Beside the probability-weighted mean")
    assert "Nothing here is" not in visitor.main.inner_text()
    visitor.go_to("Data")
    visitor.sees("Nothing here is assessed by probable race")
