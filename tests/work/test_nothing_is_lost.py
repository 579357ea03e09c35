"""Random runs of uploads, removals, edits, audits, cancels and undos, against a plain record."""

import os
import random

import joblib
import pytest
from sklearn.dummy import DummyClassifier

from evenhand import InputError
from evenhand.result import definition_of
from pages.work import actions
from tests.work.driving import field, finish, upload, wait_until

# By the start of a field's label, what may be typed there. Some of it is wrong.
TYPINGS = {
    "Bands of age": ["30, 50", "40", "4o"],
    "Reference for sex": ["female", "male"],
    "What really happened": ["outcome", None],
    "Screen": ["0.9", "0.75", "2"],
    "Title of the report": ["First", "Second"],
    "Random seed": ["1", "2"],
}


class Analyst:
    """Acts on a workspace, and keeps a record of its own of what has been typed."""

    def __init__(self, workspace, files, seed):
        self.workspace = workspace
        self.files = files
        self.random = random.Random(seed)
        # What had been typed, by label, after each step that can be undone.
        self.steps = [{}]
        self.complete_audit = None

    def changing(self, change, **typed):
        before = self.workspace.history._position
        change()
        for _ in range(self.workspace.history._position - before):
            self.steps.append(self.steps[-1] | typed)

    def upload(self):
        role = self.random.choice(["data", "model"])
        right = {"data": "applicants.csv", "model": "model.joblib"}[role]
        name = self.random.choice([right, right, f"wrong-{right}", f"broken-{right}"])
        self.changing(lambda: upload(self.workspace, role, self.files / name))

    def remove(self):
        role = self.random.choice(["data", "model"])
        self.changing(lambda: actions.remove(self.workspace, (role,), role))

    def edit(self):
        if labels := self.labels_in_form(TYPINGS):
            label = self.random.choice(labels)
            value = self.random.choice(TYPINGS[label])
            question = field(self.workspace, label).question
            self.changing(lambda: actions.answer(self.workspace, question, value), **{label: value})

    def respond(self):
        kept = self.workspace.shown
        if kept is not None and kept.audit.findings:
            text = f"Response {self.random.random()}"
            finding = kept.audit.findings[0]
            typed = {f"response/{finding.id}": text}
            seen = definition_of(kept.audit).responses.get(finding.id, "")
            self.changing(lambda: actions.respond(self.workspace, finding, text, seen), **typed)

    def run(self):
        if self.start_audit():
            finish(self.workspace)
            if self.workspace.last_run.job.is_complete:
                self.complete_audit = self.workspace.shown.audit
                assert self.workspace.is_current(self.workspace.shown)

    def cancel(self):
        may_audit = self.workspace.jobs._worker.may_audit
        may_audit.clear()
        if self.start_audit():
            job = self.workspace.last_run.job
            wait_until(lambda: job.result or job.ended.is_set())
            self.workspace.refresh()
            self.workspace.cancel()
        may_audit.set()

    def undo(self):
        if len(self.steps) > 1:
            self.workspace.history.undo()
            self.steps.pop()

    def start_audit(self):
        try:
            self.workspace.run_audit()
        except InputError:
            assert self.workspace.preview is None or self.workspace.form.problems
            return False
        return True

    def labels_in_form(self, labels):
        shown = [entry.question.label for entry in self.workspace.form.fields]
        return [label for label in labels if any(text.startswith(label) for text in shown)]

    def check(self):
        finish(self.workspace)
        typed = self.steps[-1]
        for label in self.labels_in_form(typed):
            assert field(self.workspace, label).value == typed[label]
        if self.complete_audit is not None:
            audit = self.workspace.shown.audit
            assert audit.groups == self.complete_audit.groups
            responses = definition_of(audit).responses
            assert {f"response/{name}": text for name, text in responses.items()} == {
                name: text for name, text in typed.items() if name.startswith("response/")
            }


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3 * int(os.environ.get("SEEDS", 1))))
def test_nothing_typed_is_ever_lost(workspace, files, frame, seed):
    wrong = frame.rename(columns={"outcome": "target", "sex": "gender", "age": "years"})
    wrong.to_csv(files / "wrong-applicants.csv", index=False)
    other_classes = DummyClassifier().fit(frame[["income"]], frame["sex"])
    joblib.dump(other_classes, files / "wrong-model.joblib")
    (files / "broken-applicants.csv").write_bytes(b"")
    (files / "broken-model.joblib").write_bytes(b"not a model")

    analyst = Analyst(workspace, files, seed)
    moves = ["upload"] * 4 + ["edit"] * 4 + ["run", "run", "cancel", "respond", "remove", "undo"]
    for move in ["run", "respond", *analyst.random.choices(moves, k=60)]:
        getattr(analyst, move)()
        analyst.check()

    # With the right files back, every field is there again, with what was typed into it.
    analyst.changing(lambda: upload(workspace, "data", files / "applicants.csv"))
    analyst.changing(lambda: upload(workspace, "model", files / "model.joblib"))
    assert analyst.labels_in_form(TYPINGS) == list(TYPINGS)
    analyst.check()
