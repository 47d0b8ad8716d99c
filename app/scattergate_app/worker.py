"""The other process, in which long jobs run. It outlives a tab, and keeps the libraries loaded between jobs."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from scattergate.errors import InputError
from scattergate_app.jobs import AnyJob
from scattergate_app.wording import message_of

_DIED = (
    "The job stopped without a word, perhaps for want of memory. Nothing was lost. Close other programs, and try again."
)
CANCELLED = "Cancelled. Nothing was saved."


@dataclass(frozen=True)
class Activity:
    """The latest job. `failure` says why it ended without a result."""

    job: AnyJob
    label: str = "Starting"
    done: int = 0
    total: int = 0
    is_running: bool = True
    failure: str = ""


class Worker:
    """One job at a time."""

    def __init__(self) -> None:
        self.activity: Activity | None = None
        self._process: BaseProcess | None = None
        self._connection: Connection | None = None

    @property
    def is_busy(self) -> bool:
        return self.activity is not None and self.activity.is_running

    def warm_up(self) -> None:
        """Starts the process, so that torch is loaded by the time that someone trains."""
        if self._process is not None and self._process.is_alive():
            return
        # A fork would copy the server's threads and its socket.
        context = multiprocessing.get_context("spawn")
        self._connection, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=[far_end], daemon=True)
        self._process.start()
        far_end.close()

    def start(self, job: AnyJob, home: Path) -> None:
        if self.is_busy:
            raise InputError("Another job is still running. Wait for it, or cancel it.")
        self.warm_up()
        assert self._connection is not None
        self.activity = Activity(job)
        self._connection.send((job, home))
        threading.Thread(target=self._listen, args=[job, self._connection], daemon=True).start()

    def _listen(self, job: AnyJob, connection: Connection) -> None:
        activity = Activity(job)
        while activity.is_running:
            try:
                activity = connection.recv()
            except (EOFError, OSError):
                activity = Activity(job, is_running=False, failure=_DIED)
            # After a cancel, this process's last words are of no interest.
            if connection is not self._connection:
                return
            self.activity = activity

    def cancel(self) -> None:
        """At once. An output folder is safe against that, as it is against a power cut."""
        if self.activity is None or not self.activity.is_running:
            return
        self.stop()
        self.activity = replace(self.activity, is_running=False, failure=CANCELLED)
        self.warm_up()

    def stop(self) -> None:
        self._connection = None
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process = None


def _work(connection: Connection) -> None:
    # Ctrl-C reaches the whole terminal's processes, and the server stops this one itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import_module("scattergate.workflows.train")
    # The libraries' objects are never garbage, so no job need search them.
    gc.freeze()
    with suppress(EOFError, BrokenPipeError):
        while True:
            job, home = connection.recv()
            connection.send(Activity(job, is_running=False, failure=_attempt(job, home, connection)))


def _attempt(job: AnyJob, home: Path, connection: Connection) -> str:
    """Why the job failed, or ""."""

    def progress(steps: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        for done, step in enumerate(steps):
            connection.send(Activity(job, label, done, total))
            yield step
        connection.send(Activity(job, "Working"))

    try:
        os.chdir(home)
        job.run(progress).save()
    except Exception as error:
        return message_of(error)
    return ""
