"""One visitor's jobs, which their worker does in the order that they were asked for."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from threading import RLock, Thread
from typing import Any

from evenhand.errors import InputError
from evenhand.worker.client import Job, Worker
from pages.work.queue import AUDITS
from pages.work.uploads import Uploads

# For each kind of question.
_KEPT_ANSWERS = 30


class Jobs:
    """Starts jobs, and remembers the answers to questions. `files` are hashes by their names."""

    def __init__(self, folder: Path, uploads: Uploads) -> None:
        self._worker = Worker(folder)
        self._uploads = uploads
        self._lock = RLock()
        self._started: list[Job] = []
        # By task, the job for each question, the latest last.
        self._answers: defaultdict[str, dict[str, Job]] = defaultdict(dict)
        self._imported_modules: set[str] = set()
        self._ended_news = 0
        self._last_used = time.monotonic()

    @property
    def unfinished(self) -> list[Job]:
        """The job in progress, and then those that wait for it."""
        return [job for job in self._started if not job.ended.is_set()]

    @property
    def news(self) -> int:
        """A number that rises whenever a job sends a result or ends."""
        with self._lock:
            return self._ended_news + sum(map(_news_of, self._started))

    def start(self, task: str, files: Mapping[str, str], **arguments: Any) -> Job:
        """Start a method of the worker's `Tasks`, once the jobs before it have ended."""
        job = Job(task)
        with self._lock:
            earlier = self.unfinished
            ended = [other for other in self._started if other not in earlier]
            self._ended_news += sum(map(_news_of, ended))
            self._started = [*earlier, job]
        Thread(target=self._run, args=(job, earlier, files, arguments), daemon=True).start()
        return job

    def ask(self, task: str, files: Mapping[str, str], **arguments: Any) -> Job:
        """Return the job that answers exactly this question, and start it if there is none."""
        question = _question(files, arguments)
        with self._lock:
            answers = self._answers[task]
            job = answers.pop(question, None)
            if job is None:
                self._withdraw_waiting(task)
                job = self.start(task, files, **arguments)
            answers[question] = job
            for old_question in list(answers)[:-_KEPT_ANSWERS]:
                del answers[old_question]
        return job

    def forget(self, *tasks: str) -> None:
        """Forget the answers of these tasks, so that their questions are asked again."""
        with self._lock:
            for task in tasks:
                self._answers.pop(task, None)

    def cancel(self, job: Job) -> None:
        self._worker.cancel(job)

    def wake(self) -> None:
        """Start the worker ahead of need, since that takes seconds."""
        self._last_used = time.monotonic()
        self._worker.wake()

    def end_if_idle(self, seconds: float) -> None:
        """End a worker that has had nothing to do for this long. The next job starts another."""
        with self._lock:
            if not self.unfinished and time.monotonic() - self._last_used > seconds:
                self._worker.stop()

    def close(self) -> None:
        """Cancel every job and end the worker."""
        for job in reversed(self.unfinished):
            self.cancel(job)
        for job in self.unfinished:
            job.ended.wait(10)
        self._worker.stop()

    def _withdraw_waiting(self, task: str) -> None:
        """Drop this task's questions that have not begun, since a newer one replaces them."""
        waiting = self.unfinished[1:]
        for question, job in list(self._answers[task].items()):
            if job in waiting:
                self.cancel(job)
                del self._answers[task][question]

    def _run(
        self, job: Job, earlier: list[Job], files: Mapping[str, str], arguments: dict[str, Any]
    ) -> None:
        try:
            for other in earlier:
                other.ended.wait()
            with AUDITS.turn_of(job) if job.task == "audit" else nullcontext():
                if not job.is_cancelled:
                    self._prepare_worker(files)
                    self._worker.run(job, arguments)
        except OSError as error:
            job.error = InputError(f"The server could not start the work: {error.strerror}.")
        finally:
            self._last_used = time.monotonic()
            job.ended.set()

    def _prepare_worker(self, files: Mapping[str, str]) -> None:
        modules = {digest for name, digest in files.items() if name.endswith(".py")}
        if self._imported_modules - modules:
            # Python would go on using the version that it has imported.
            self._worker.stop()
        self._imported_modules = modules
        self._uploads.lay_out(files)


def _question(files: Mapping[str, str], arguments: dict[str, Any]) -> str:
    return json.dumps([dict(files), arguments], sort_keys=True)


def _news_of(job: Job) -> int:
    return job.result_count + job.ended.is_set()
