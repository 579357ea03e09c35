"""Print the oldest version of each library that pyproject.toml allows, as pip requirements."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    text = (Path(__file__).parent.parent / "pyproject.toml").read_text()
    project = tomllib.loads(text)["project"]
    for requirements in [project["dependencies"], *project["optional-dependencies"].values()]:
        for requirement in requirements:
            print(requirement.replace(">=", "=="))
