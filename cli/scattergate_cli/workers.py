"""Where apply's files are processed: in this process, on every core, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from scattergate.errors import InputError
from scattergate.extras import require
from scattergate.model.runtime import cores

# Below this, threads are done before processes have started.
_FILES_A_PROCESS = 8


@contextmanager
def executor_for(files: int, scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler:
        yield from _cluster(scheduler)
    elif (workers := min(cores(), files // _FILES_A_PROCESS)) > 1:
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(workers, initializer=_follow_parent) as pool:
            try:
                yield pool
            except BrokenExecutor as error:
                raise InputError(
                    "A worker was killed, perhaps for lack of memory. Run the command again to go on."
                ) from error
    else:
        yield None


def _follow_parent() -> None:
    """A worker finishes its file on Ctrl-C, and does not outlive a parent that is killed."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()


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
