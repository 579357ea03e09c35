"""Running policy tests on objects, as `evenhand validate` does on files."""

from dataclasses import replace
from pathlib import Path

import yaml

from evenhand.analyses.policy.standalone import standalone_context
from evenhand.analyses.policy.suite_files import read_suite
from evenhand.definition import definition_from
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs


class Echo:
    """Answers with the column `decision`."""

    calls = 0

    def predict(self, frame):
        self.calls += 1
        return frame["decision"].to_numpy()


def suite_of(*tests):
    return yaml.safe_dump([{"type": kind, "params": params} for kind, params in tests]).encode()


def results(model, frame, *tests, label="target", training=None, **keys):
    definition = definition_from({"label": label} | keys)
    inputs = replace(load_inputs(definition, Path(), model, frame), training=training)
    context = standalone_context(definition, inputs, Executor(1))
    return read_suite(suite_of(*tests), "suite.yaml").run(context).results


def judged(kind, frame, **params):
    """Everyone is truly positive unless the frame says otherwise."""
    frame = frame if "target" in frame else frame.assign(target="yes")
    return results(Echo(), frame, (kind, {"protected": "group", "pos_label": "yes"} | params))[0]
