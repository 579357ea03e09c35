"""The audit definition: what the command line reads and the dashboard's form edits."""

from pathlib import Path
from typing import Any

import yaml

from evenhand.analyses.stored import AnalysisSettings
from evenhand.errors import InputError
from evenhand.settings.model_options import is_address, without_secrets
from evenhand.settings.subject import SubjectSettings
from evenhand.storage.files import read_file
from evenhand.storage.yaml_files import parse_yaml, validated

# Keys that change the report and no result, so that they need no new run.
REPORT_KEYS = (
    "owner",
    "purpose",
    "data_period",
    "conclusion",
    "responses",
    "answered",
    "attach_rows",
)


class Definition(AnalysisSettings, SubjectSettings):
    """What an audit examines, and which analyses it runs."""

    def as_keys(self) -> dict[str, Any]:
        """Return the keys that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def as_resolved_keys(self) -> dict[str, Any]:
        """Return every key that bears on the results, with its default filled in."""
        return self.model_dump(mode="json", exclude=set(REPORT_KEYS))

    def without_secrets(self) -> "Definition":
        """Return a copy that can be handed on, with no password or query in an address."""
        public = {
            "model": self.model and without_secrets(self.model),
            "previous_model": self.previous_model and without_secrets(self.previous_model),
            "compare": tuple(map(without_secrets, self.compare)),
        }
        return self.model_copy(update=public)

    def file_names(self) -> list[str]:
        """List the files that this definition names."""
        names = [
            self.data,
            self.model,
            self.train_data,
            self.specs,
            self.suite,
            self.counterfactuals.explain,
            *self.compare,
            self.previous,
            self.previous_model,
            *self.earlier_audits,
        ]
        return [name for name in dict.fromkeys(names) if name and not is_address(name)]

    def to_yaml(self) -> str:
        keys = self.as_keys()
        if len(self.favourable) == 1:
            keys["favourable"] = self.favourable[0]
        return yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, width=100)


def definition_from(keys: object, name: str = "The definition") -> Definition:
    """Check the keys, and name any problem after `name`."""
    return validated(Definition, keys, name)


def read_definition(path: Path) -> Definition:
    definition = definition_from(parse_yaml(read_file(path), path.name), path.name)
    if definition.data is None:
        raise InputError(f"{path.name} names no data. Add a line such as 'data: applicants.csv'.")
    return definition
