import pandas as pd
import pytest

import evenhand


@pytest.mark.parametrize("kind", ["statistical_parity", "equal_opportunity", "equalized_odds"])
@pytest.mark.parametrize(("approved", "is_said"), [(80, True), (50, False)])
def test_a_failure_that_only_the_unknown_cause_says_so(tmp_path, kind, approved, is_said):
    frame = pd.DataFrame(
        {"race": race, "approved": int(row < approvals), "repaid": row % 2}
        for race, approvals in (("White", 80), ("Black", approved), (None, 40))
        for row in range(100)
    )
    suite = tmp_path / "suite.yaml"
    test = f"{{type: {kind}, params: {{protected: race}}}}"
    suite.write_text(f"suite: {{name: policy, tests: [{test}]}}")
    keys = {"decision": "approved", "label": "repaid", "favourable": 1, "groups": "race"}
    result = evenhand.audit(None, frame, suite=str(suite), sections=[], jobs=1, **keys)
    assert result.suite.results[0].status == "failed"
    finding = next(one for one in result.findings if one.id.startswith("policy/"))
    assert ("only because those of unknown group" in finding.detail) == is_said
