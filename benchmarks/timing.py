"""Timing in this process, and of whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

Task = Callable[[], object]
SCATTERGATE = (sys.executable, "-m", "scattergate_cli")
# A child's peak memory starts from its parent's, so a small launcher stands between this large process and the job.
_LAUNCHER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def seconds(task: Task) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def process(*command: str | Path) -> Task:
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(*command: str | Path) -> float:
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], check=True, capture_output=True)
    return int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def side_by_side(ours: Task, theirs: Task, rounds: int) -> tuple[list[float], list[float]]:
    """In turns, so that both meet the same machine, after a run of each to warm up."""
    pairs = []
    for _ in range(rounds + 1):
        pair = []
        for task in ours, theirs:
            # Idle threads of the library before keep spinning for a moment, and unwritten pages are flushed late.
            os.sync()
            time.sleep(0.2)
            pair.append(seconds(task))
        pairs.append(pair)
    return [pair[0] for pair in pairs[1:]], [pair[1] for pair in pairs[1:]]


def ratio_line(job: str, ours: list[float], theirs: list[float], target: float | None, unit: str = "s") -> str:
    """A baseline that ran once stands for every round."""
    every_round = theirs * (len(ours) // len(theirs))
    ratios = [baseline / own for own, baseline in zip(ours, every_round, strict=True)]
    middle = statistics.median(ratios)
    cells = [job, f"{statistics.median(ours):.3g} {unit}", f"{statistics.median(theirs):.3g} {unit}"]
    cells.append(f"{middle:.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
    if target is None:
        cells.append("")
    elif middle >= target:
        cells.append(f"{target:.3g}")
    else:
        cells.append(f"{target:.3g}, missed")
    return f"| {' | '.join(cells)} |"
