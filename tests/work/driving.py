"""Using a workspace as the pages do, with its real worker or with one in this process."""

import time
from threading import Event

from evenhand import InputError
from evenhand.worker.tasks import Tasks
from pages.work import actions
from pages.work.trust import untrusted


class WorkerInProcess:
    """Runs the real tasks without the seconds that a process takes. Audits wait for `may_audit`."""

    def __init__(self, folder):
        self.tasks = Tasks(folder, lambda *_: None)
        self.may_audit = Event()
        self.may_audit.set()

    def run(self, job, arguments):
        try:
            for result in getattr(self.tasks, job.task)(**arguments):
                job.result = result.model_dump_json().encode()
                job.result_count += 1
                while job.task == "audit" and not (job.is_cancelled or self.may_audit.wait(0.005)):
                    pass
                if job.is_cancelled:
                    return
            job.is_complete = True
        except InputError as error:
            job.error = error

    def cancel(self, job):
        job.is_cancelled = True

    def wake(self):
        pass

    def stop(self):
        pass


def finish(workspace):
    """Wait for every job, and for the reading of the files, which starts when it is looked for."""
    for _ in range(2):
        workspace.refresh()
        _ = workspace.reading
        for job in workspace.jobs.unfinished:
            assert job.ended.wait(240)
    workspace.refresh()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def trust(workspace):
    actions.trust(workspace, [risk.identity for risk in untrusted(workspace.draft)])


def upload(workspace, role, path):
    actions.upload(workspace, (role,), path.name, path.read_bytes())
    trust(workspace)
    finish(workspace)


def field(workspace, label):
    """The one field whose label starts with this."""
    [entry] = [entry for entry in workspace.form.fields if entry.question.label.startswith(label)]
    return entry


def answer(workspace, label, value):
    actions.answer(workspace, field(workspace, label).question, value)


def problem(workspace, label):
    return workspace.form.problems.get(field(workspace, label).question.path)


def run(workspace):
    workspace.run_audit()
    finish(workspace)
    return workspace.shown
