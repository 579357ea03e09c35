"""A model that can be kept from answering, so that a test decides how long a job lasts."""

import time

import cloudpickle

from tests.browser.driving import PATIENCE_MS


class Gate:
    def __init__(self, folder):
        self._shut = folder / "gate is shut"
        self._waiting = folder / "model is waiting"

    def save(self, model, path, from_rows=0):
        """Save a copy of a classifier that waits at this gate when asked about so many rows."""
        shut = self._shut
        waiting = self._waiting

        # Nested, so that it travels whole to a process that cannot import the tests.
        class Gated:
            classes_ = model.classes_
            feature_names_in_ = model.feature_names_in_

            def predict_proba(self, frame):
                while len(frame) >= from_rows and shut.exists():
                    waiting.touch()
                    time.sleep(0.02)
                return model.predict_proba(frame)

            def predict(self, frame):
                return self.classes_[self.predict_proba(frame).argmax(axis=1)]

        path.write_bytes(cloudpickle.dumps(Gated()))

    def shut(self):
        self._waiting.unlink(missing_ok=True)
        self._shut.touch()

    def open(self):
        self._shut.unlink(missing_ok=True)

    def wait_for_model(self):
        """Return once the model has been asked something, and stands at the gate."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not self._waiting.exists():
            assert time.monotonic() < deadline, "The model was never asked."
            time.sleep(0.02)
