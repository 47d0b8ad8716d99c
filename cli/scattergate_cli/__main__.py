"""The program. It has the process to itself, so it alone may change the process's settings."""

import gc
import os
import signal
import sys

_LARGE_BLOCK = 16 * 2**20
_OBJECTS_BETWEEN_SEARCHES = 30_000


def run() -> int:
    # Our matrices are tiny. OpenBLAS's own threads would only spin, from numpy's import on, on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A scheduler's SIGTERM gets the same clean stop as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # glibc keeps freed memory for reuse only up to twice the largest block that it has seen freed. Without this one,
    # which is never touched, each block of events is faulted in afresh, which slows apply by about a fifth.
    bytes(_LARGE_BLOCK)
    # Imports leave next to no garbage. Searching their objects for it, as they load and again at exit, would take a
    # tenth of the time of a small job.
    gc.disable()
    from scattergate_cli.main import main

    gc.freeze()
    # Each command loads its own libraries later. At the usual threshold, that would take a third longer.
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    gc.enable()
    exit_code = main()
    gc.freeze()
    return exit_code


if __name__ == "__main__":
    sys.exit(run())
