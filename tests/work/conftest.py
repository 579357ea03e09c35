import pytest

from pages.work import jobs
from pages.work.workspace import Workspace
from tests.work.driving import WorkerInProcess, answer, upload


@pytest.fixture
def new_workspace(monkeypatch):
    monkeypatch.setattr(jobs, "Worker", WorkerInProcess)
    made = []

    def make():
        made.append(Workspace())
        return made[-1]

    yield make
    for workspace in made:
        workspace.close()


@pytest.fixture
def workspace(new_workspace, files):
    """A workspace with a model and its data, set to run the groups alone."""
    workspace = new_workspace()
    upload(workspace, "model", files / "model.joblib")
    upload(workspace, "data", files / "applicants.csv")
    answer(workspace, "Analyses", ["groups"])
    return workspace
