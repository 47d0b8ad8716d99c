"""Whole commands beside each other, and beside stock FlowKit, on simulated files."""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import scattergate
from benchmarks.app import retraining_seconds
from benchmarks.timing import SCATTERGATE, Task, process, ratio_line, side_by_side
from benchmarks.workloads import DYE, experiment, flowjo_workspace, plate

_WORKSPACE_SCRIPT = "import sys, flowkit; flowkit.Workspace(sys.argv[1], sys.argv[2]).analyze_samples()"
_ROUNDS = 3
_MOST_SECONDS_FOR_POLYGONS = 3


def commands(folder: Path) -> Iterator[str]:
    def command(name: str, *arguments: str | Path) -> Task:
        return process(*SCATTERGATE, name, *arguments, "--out", folder / "out", "--force")

    usual = experiment(folder / "usual", days=3)
    tenfold = experiment(folder / "tenfold", days=30)
    larger, smaller = side_by_side(command("train", tenfold), command("train", usual), _ROUNDS)
    yield ratio_line("`train` on 240 tubes of 30 days, against 24 tubes of 3", larger, smaller, 1 / 3)
    again = retraining_seconds(usual.parent, _ROUNDS)
    yield ratio_line("Training those 24 again in the app, against the command", again, smaller, 3)

    few = plate(folder / "few", 8, 30_000, least_live=0.7)
    times = side_by_side(command("propose", few), command("train", few, "--dye", DYE), _ROUNDS)
    yield ratio_line("`propose`, 8 tubes, against `train --dye`", *times, 1)

    trained = folder / "trained"
    scattergate.train(usual, out=trained)
    exact = ("add-gate", trained / "gate.onnx", trained / "gates.xml", few, "--parent", "Singlets")
    for form in ("--portable",), ("--polygons", "3"):
        as_polygons, as_exact = side_by_side(command(*exact, *form), command(*exact), _ROUNDS)
        exact_seconds = statistics.median(as_exact)
        target = exact_seconds / (exact_seconds + _MOST_SECONDS_FOR_POLYGONS)
        yield ratio_line(f"`add-gate {' '.join(form)}`, 8 files, against the exact form", as_polygons, as_exact, target)

    files = plate(folder / "plate", 200, 20_000)
    workspace = flowjo_workspace(folder / "plate.wsp", files)
    options = ("--parent", "Singlets", "--replace", "Dye-negative")
    ours = command("add-gate", trained / "gate.onnx", workspace, files, *options)
    stock = process(sys.executable, "-c", _WORKSPACE_SCRIPT, workspace, files)
    job = "`add-gate`, a workspace of 200 samples and 13 gates, against analysing it in FlowKit"
    yield ratio_line(job, *side_by_side(ours, stock, _ROUNDS), 2)
