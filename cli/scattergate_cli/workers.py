"""Where apply's files are processed: in this process, on every core, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from scattergate.errors import InputError
from scattergate.extras import require
from scattergate.model.runtime import cores

# Below this, threads are done before processes have started.
_FILES_A_PROCESS = 8


def executor_for(file_count: int, scheduler: str | None) -> AbstractContextManager[Executor | None]:
    """None leaves the work to the workflow's own threads."""
    if scheduler:
        return _cluster(scheduler)
    workers = min(cores(), file_count // _FILES_A_PROCESS)
    if workers > 1:
        return _processes(workers)
    return nullcontext()


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers, initializer=_follow_parent) as pool:
        try:
            yield pool
        except BrokenExecutor as error:
            raise InputError(
                "A worker was killed, perhaps for lack of memory. Run the command again to go on."
            ) from error


def _follow_parent() -> None:
    """A worker finishes its files on Ctrl-C, and does not outlive a parent that is killed."""
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        parent = parent_process()
        if parent:
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    require("dask", "--scheduler")
    import distributed

    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address, and that it runs.") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker as error:
            raise InputError(f"Workers keep dying on one file ({error}). Run the command again to go on.") from error
