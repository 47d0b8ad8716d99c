"""The scattergate command: parse, call, print."""

import os

# Our matrices are tiny. OpenBLAS's own threads would only spin, from numpy's import on, on the cores that we need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
