"""The program. It has the process to itself, so it alone may change the process's settings."""

import os
import signal
import sys


def run() -> int:
    # Our matrices are tiny. OpenBLAS's own threads would only spin, from numpy's import on, on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A scheduler's SIGTERM gets the same clean stop as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from scattergate_cli.main import main

    return main()


if __name__ == "__main__":
    sys.exit(run())
