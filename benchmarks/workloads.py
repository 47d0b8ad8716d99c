"""Simulated inputs of any size. Speed does not depend on what the events mean."""

from pathlib import Path

import flowkit
import numpy as np

from scattergate.files.fcs.write import write_fcs
from scattergate.simulate import CHANNELS, DYE_LEVEL, simulated_events
from scattergate_flowkit.demo import drawn_gates

DYE = f"FL1-A>{DYE_LEVEL}"


def wide_file(path: Path, count: int, seed: int = 0) -> Path:
    """A file of 20 channels."""
    rng = np.random.default_rng([seed, count])
    events = np.hstack(
        [simulated_events(rng, count, rng.uniform(0.2, 0.9)), 1000 * rng.random((count, 12), np.float32)]
    )
    write_fcs(path, events, [*CHANNELS, *(f"FL{number}-A" for number in range(2, 14))], {"$CYT": "Simulated cytometer"})
    return path


def plate(folder: Path, files: int, count: int) -> Path:
    for seed in range(files):
        wide_file(folder / f"{seed:05d}.fcs", count, seed)
    return folder


def hierarchy(gates: int) -> flowkit.GatingStrategy:
    """Cells and Singlets, with this many gates under them."""
    strategy = drawn_gates()
    for number in range(gates - 1):
        gate = flowkit.gates.RectangleGate(
            f"G{number}", [flowkit.Dimension(f"FL{2 + number % 12}-A", range_min=number)]
        )
        strategy.add_gate(gate, ("root", "Cells", "Singlets"))
    return strategy
