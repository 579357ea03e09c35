import numpy as np

from tests.work.driving import answer, field, run, upload


def test_weights_are_guessed_from_a_plain_name_alone_and_can_be_refused(workspace, files, frame):
    weights = np.arange(len(frame)) % 3 + 1
    frame.assign(weight=weights).to_csv(files / "bodies.csv", index=False)
    upload(workspace, "data", files / "bodies.csv")
    assert field(workspace, "Sample weights").value is None

    frame.assign(sample_weight=weights).to_csv(files / "survey.csv", index=False)
    upload(workspace, "data", files / "survey.csv")
    assert field(workspace, "Sample weights").is_guess
    assert run(workspace).audit.scope.effective_rows < len(frame)
    answer(workspace, "Sample weights", None)
    assert run(workspace).audit.scope.effective_rows is None
